"""Cameras that fail."""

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
        """To a frame with the views on its first axis. `first` is the episode's."""
        frame, view = frame.copy(), frame[self.camera]
        if self.kind == "noisy":
            frame[self.camera] = (view + rng.normal(0, NOISE_LEVELS, view.shape)).round().clip(0, 255)
        else:
            frame[self.camera] = first[self.camera] if self.kind == "frozen" else 0
        return frame
