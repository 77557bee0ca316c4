"""An environment of your own: steer a dot onto a goal, with two cameras and a position sensor."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces


def spot(x: float, y: float, height: int, width: int) -> Any:
    """A grey image, from 0 to 1, of a bright spot. The image's edges are at -1.25 and 1.25."""
    rows, columns = np.linspace(-1.25, 1.25, height)[:, None], np.linspace(-1.25, 1.25, width)
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 0.1).astype(np.float32)


class Reach(gymnasium.Env[Any, Any]):
    """Each of the 8 steps pays 1 less the dot's distance from the goal. Only the cameras show the goal."""

    action_space = spaces.Box(-1, 1, (2,))
    observation_space = spaces.Dict(
        {
            "overhead": spaces.Box(0, 255, (48, 64, 3), np.uint8),
            "wrist": spaces.Box(0, 1, (1, 32, 32)),
            "position": spaces.Box(-1, 1, (2,)),
        }
    )

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)  # draw only from self.np_random, so that a run can be resumed exactly
        self.position, self.goal = self.np_random.uniform(-1, 1, (2, 2))
        self.steps = 0
        return self.observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.position = np.clip(self.position + 0.4 * action, -1, 1)
        self.steps += 1
        distance = float(np.linalg.norm(self.goal - self.position))
        return self.observe(), 1 - distance, False, self.steps == 8, {"success": distance < 0.2}

    def observe(self) -> dict[str, Any]:
        dot, goal = (spot(x, y, 48, 64) for x, y in (self.position, self.goal))
        x, y = (self.goal - self.position) / 2
        return {
            "overhead": (255 * np.stack([dot, goal, np.zeros_like(dot)], axis=-1)).astype(np.uint8),
            "wrist": spot(x, y, 32, 32)[None],
            "position": self.position.astype(np.float32),
        }


def make(name: str, options: dict[str, Any]) -> Reach:
    """viewrl calls this with the NAME of the task gym/NAME, and with the setting plugin.options."""
    return Reach()
