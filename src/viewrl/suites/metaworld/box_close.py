"""The v1 reward of box-close.

Meta-World 3.1 has a port of it that pays nothing for closing the box: it reads the lid's resting height too
early, and forgets that the lid was lifted as soon as it is lowered.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Point = NDArray[Any]

_REST = 0.016  # the handle's height when the lid lies on the table; the lid starts in the air
_LIFT = 0.12  # how far above that the lid must be lifted


class BoxCloseReward:
    """Reach the lid, lift it, and then carry it to the box. One instance serves one episode."""

    def __init__(self, lid: Point, goal: Point, fingers: Point) -> None:
        self.goal, self.start_height = goal, fingers[2]
        self.height = _REST + _LIFT
        self.reference = np.linalg.norm([*lid[:2], self.height] - goal) + self.height
        self.lifted = False

    def __call__(self, lid: Point, fingers: Point, grip: float) -> float:
        """The reward for the positions of the lid's handle and the fingers after a step, and the gripper command."""
        gap, distance = np.linalg.norm(lid - fingers), np.linalg.norm(lid - self.goal)
        if gap < 0.05:
            reach = -gap + max(grip, 0) / 50
        elif (level_gap := np.linalg.norm((lid - fingers)[:2])) < 0.05:
            reach = -gap
        else:
            reach = -level_gap - 2 * abs(fingers[2] - self.start_height)
        self.lifted |= lid[2] >= self.height - 0.01
        raised, near = lid[2] > _REST + 0.005, gap < 0.1
        carried = self.lifted and (raised or distance <= 0.02 or gap <= 0.02)
        lift = place = 0.0
        if carried:
            lift = 100 * self.height
        elif raised and near:
            lift = 100 * min(lid[2], self.height)
        if carried and near:
            place = 1000 * (self.reference - distance + np.exp(-(distance**2) / 0.01) + np.exp(-(distance**2) / 0.001))
        return float(reach + lift + max(place, 0))
