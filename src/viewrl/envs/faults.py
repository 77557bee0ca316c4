"""Camera faults, for training with missing views and for measuring robustness."""

from typing import NamedTuple

import numpy as np

from viewrl.envs.simulator import Pixels
from viewrl.runs.derived import FaultKind

NOISE_LEVELS = 32  # std of a noisy camera's pixels, out of 255


class Fault(NamedTuple):
    """A missing camera shows black, a noisy one adds Gaussian noise, and a frozen one repeats its first frame."""

    kind: FaultKind
    camera: int

    def apply(self, frame: Pixels, first: Pixels, rng: np.random.Generator) -> Pixels:
        """Return a copy of `frame`, [views, ...], with the fault in it. `first` is the episode's first frame."""
        frame, view = frame.copy(), frame[self.camera]
        if self.kind == "noisy":
            frame[self.camera] = (view + rng.normal(0, NOISE_LEVELS, view.shape)).round().clip(0, 255)
        elif self.kind == "frozen":
            frame[self.camera] = first[self.camera]
        else:
            frame[self.camera] = 0
        return frame
