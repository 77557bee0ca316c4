"""Any Gymnasium environment, seen through what it renders."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from PIL import Image

from viewrl.core.env_settings import EnvSettings
from viewrl.core.errors import UserError
from viewrl.core.plugin_code import load_plugin
from viewrl.core.plugins import PluginSettings
from viewrl.envs.simulator import Outcome, Pixels, Simulator, Vector


def _make(name: str, plugin: PluginSettings | None) -> Any:
    if plugin and plugin.environment:
        return load_plugin(plugin.environment)(name, plugin.options)
    return gymnasium.make(name, render_mode="rgb_array")


class Gym(Simulator):
    """`render()` gives one RGB image, or a list of them for several views. `info["success"]` is recorded."""

    def __init__(self, name: str, settings: EnvSettings, plugin: PluginSettings | None = None) -> None:
        self.name, self.size = name, settings.size
        try:
            self.env = _make(name, plugin)
            self.reset(0)
            self.views = len(self.render()) if settings.observation == "pixels" else 0
        except gymnasium.error.Error as error:
            raise UserError(f"gym/{name}: {error}") from None
        space = self.space = self.env.action_space
        if isinstance(space, spaces.Discrete):
            self.discrete, self.action_dim = True, int(space.n)
        elif isinstance(space, spaces.Box) and space.is_bounded():
            self.action_dim = space.low.size
        else:
            raise UserError(f"gym/{name}: the actions must be Discrete or a bounded Box, not {space}.")

    def reset(self, seed: int, number: int | None = None) -> None:
        self.observation, _ = self.env.reset(seed=seed)

    def step(self, action: Vector) -> Outcome:
        space = self.space
        if self.discrete:
            chosen = int(space.start + action.argmax())
        else:
            chosen = (space.low + (action.reshape(space.shape) + 1) / 2 * (space.high - space.low)).astype(space.dtype)
        self.observation, reward, terminated, truncated, info = self.env.step(chosen)
        success = bool(info["success"]) if "success" in info else None
        return Outcome(float(reward), bool(terminated), success, truncated=bool(truncated))

    def render(self) -> Pixels:
        drawn = self.env.render()
        images = [np.asarray(image) for image in (drawn if isinstance(drawn, list | tuple) else [drawn])]
        if any(image.dtype != np.uint8 or image.shape[2:] != (3,) for image in images):
            raise UserError(
                f"gym/{self.name}: render() must return uint8 [height, width, 3]. Use render_mode rgb_array."
            )
        return np.array(
            [Image.fromarray(image).resize((self.size, self.size), Image.Resampling.BOX) for image in images]
        )

    def true_state(self) -> Vector:
        return np.asarray(spaces.flatten(self.env.observation_space, self.observation), np.float32)

    def renderer(self) -> str:
        return "gymnasium"


make = Gym
