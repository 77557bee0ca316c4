"""The DeepMind Control Suite, seen through camera 0."""

from functools import cache
from typing import Any

import numpy as np

from viewrl.core.env_settings import EnvSettings
from viewrl.envs.gl import import_with_gl
from viewrl.envs.renderer import Renderer
from viewrl.envs.simulator import Outcome, Pixels, Simulator, Vector

suite = import_with_gl("dm_control.suite")


def _load(name: str) -> Any:
    domain, _, task = name.partition("-")
    return suite.load(domain, task, task_kwargs={"time_limit": float("inf")})


@cache
def _renderer(name: str, size: int, fast: bool) -> Renderer:
    # Multisampling stays on: in a small image it is what shows a movement of less than a pixel.
    return Renderer(_load(name).physics.model.ptr, size, fast=fast, multisample=True)


class Control(Simulator):
    """Actions in [-1, 1] are mapped onto each actuator's range."""

    views = 1

    def __init__(self, name: str, settings: EnvSettings) -> None:
        self.name, self.settings, self.env = name, settings, _load(name)
        bounds = self.env.action_spec()
        self.action_dim = bounds.shape[0]
        self._middle, self._reach = (bounds.maximum + bounds.minimum) / 2, (bounds.maximum - bounds.minimum) / 2

    def reset(self, seed: int, number: int | None = None) -> None:
        self.env.task.random.seed(seed)
        self.env.reset()

    def step(self, action: Vector) -> Outcome:
        step = self.env.step(self._middle + self._reach * action)
        return Outcome(float(step.reward), terminated=step.last())

    def render(self) -> Pixels:
        return self._renderer().render(self.env.physics.model.ptr, self.env.physics.data.ptr, [0])

    def true_state(self) -> Vector:
        parts = self.env.task.get_observation(self.env.physics).values()
        return np.concatenate([np.ravel(part) for part in parts], dtype=np.float32)

    def renderer(self) -> str:
        return self._renderer().name

    def _renderer(self) -> Renderer:
        return _renderer(self.name, self.settings.size, self.settings.rendering == "fast")


make = Control
