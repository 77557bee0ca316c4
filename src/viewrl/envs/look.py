"""How a distraction asks a simulator to draw its scene."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.float32]  # [views, height, width]: the share of each pixel that shows the sky or the ground


class Pose(NamedTuple):
    """Where a camera is, and the unit vectors along which it looks and which it has upwards."""

    position: Floats
    forward: Floats
    up: Floats


class Orbit(NamedTuple):
    """A camera's move around the point that it looks at. The angles are in radians."""

    sideways: float
    upwards: float
    roll: float
    distance: float  # a factor

    def moved(self, pose: Pose, focus: Floats) -> Pose:
        """The camera turns around the point of its axis that is nearest to `focus`, and keeps looking at it."""
        position, forward, up = pose
        depth = float((focus - position) @ forward)
        pivot = position + depth * forward
        right = forward[[1, 2, 0]] * up[[2, 0, 1]] - forward[[2, 0, 1]] * up[[1, 2, 0]]  # np.cross is far slower
        forward, right = _turned(forward, right, self.sideways)
        up, forward = _turned(up, forward, self.upwards)
        up, right = _turned(up, right, self.roll)
        return Pose(pivot - self.distance * depth * forward, forward, up)


def _turned(first: Floats, second: Floats, angle: float) -> tuple[Floats, Floats]:
    """Rotate two perpendicular vectors in their plane, the first towards the second."""
    cos, sin = np.cos(angle), np.sin(angle)
    return cos * first + sin * second, cos * second - sin * first


class Tint(NamedTuple):
    """A change of colours."""

    offsets: Floats  # [rows, 3], added to colours in [0, 1]; a scene's materials take the rows in turn
    light: Floats  # [3], factors on the lights' colours

    def of(self, colors: NDArray[np.floating]) -> Floats:
        """The changed [materials, 3] colours."""
        return np.asarray((colors + self.offsets[np.arange(len(colors)) % len(self.offsets)]).clip(0, 1))


class Look(NamedTuple):
    """The changes to one frame's scene. With none, the images are those of `Simulator.render`."""

    orbits: list[Orbit] | None = None  # one for each view
    tint: Tint | None = None
    masked: bool = False  # whether the mask is wanted
