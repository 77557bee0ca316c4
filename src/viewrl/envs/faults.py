"""Camera faults, for training with missing views and for measuring robustness."""

from typing import NamedTuple

import numpy as np

from viewrl.envs.simulator import Pixels
from viewrl.runs.derived import FaultKind

NOISE_LEVELS = 32  # std of a noisy camera's pixels, out of 255


class Fault(NamedTuple):
    """A missing camera shows black, a noisy one adds Gaussian noise, and a frozen one repeats its first frame.

    With a camera alone, all the others are missing.
    """

    kind: FaultKind
    camera: int

    def apply(self, frame: Pixels, first: Pixels, rng: np.random.Generator) -> Pixels:
        """Return a copy of `frame`, [views, ...], with the fault in it. `first` is the episode's first frame."""
        view = frame[self.camera]
        if self.kind == "alone":
            return with_view(np.zeros_like(frame), self.camera, view)
        if self.kind == "noisy":
            shown = (view + rng.normal(0, NOISE_LEVELS, view.shape)).round().clip(0, 255).astype(np.uint8)
        else:
            shown = first[self.camera] if self.kind == "frozen" else np.zeros_like(view)
        return with_view(frame, self.camera, shown)


def with_view(frame: Pixels, camera: int, view: Pixels) -> Pixels:
    """A copy of a frame in which one camera shows another image."""
    frame = frame.copy()
    frame[camera] = view
    return frame
