"""A Gymnasium environment with a camera in its observation."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from .card import ExamplePluginSettings

SIDE = 16
Observation = dict[str, NDArray[Any]]


class Homing(gymnasium.Env[Observation, NDArray[np.float32]]):
    """Move a dot to the middle of the image. A step pays 1 there, and less with the distance.

    An episode must depend on the seed of `reset` and on the actions alone, because viewrl resumes a run by playing
    the present episode again. So draw from `self.np_random` only.
    """

    def __init__(self, settings: ExamplePluginSettings) -> None:
        self.speed = settings.speed
        self.action_space = spaces.Box(-1, 1, (2,), np.float32)
        self.observation_space: spaces.Space[Any] = spaces.Dict(
            {"camera": spaces.Box(0, 255, (SIDE, SIDE, 3), np.uint8)}
        )

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observation, dict[str, Any]]:
        """Put the dot at a random place."""
        super().reset(seed=seed)
        self.position = self.np_random.uniform(-1, 1, 2)
        return self._observe(), {}

    def step(self, action: NDArray[np.float32]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """viewrl ends the episode after `env.episode_steps`, and records `info["success"]`."""
        self.position = np.clip(self.position + self.speed * action, -1, 1)
        distance = float(np.linalg.norm(self.position))
        return self._observe(), max(0.0, 1 - distance), False, False, {"success": distance < 0.2}

    def _observe(self) -> Observation:
        rows, columns = (np.exp(-np.square((np.linspace(-1.2, 1.2, SIDE) - at) / 0.3)) for at in self.position)
        return {"camera": np.repeat(255 * np.outer(rows, columns)[..., None], 3, axis=2).astype(np.uint8)}
