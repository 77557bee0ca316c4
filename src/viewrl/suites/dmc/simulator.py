"""The DeepMind Control Suite, seen through one of the cameras in each task's model."""

import logging
from functools import cache
from typing import Any

import numpy as np

from viewrl.core.env_settings import EnvSettings
from viewrl.envs.gl import import_with_gl
from viewrl.envs.look import Look, Mask
from viewrl.envs.renderer import Renderer, planes
from viewrl.envs.simulator import Outcome, Pixels, Simulator, Vector

suite = import_with_gl("dm_control.suite")

_log = logging.getLogger(__name__)


def _sensor_names(physics: Any, *kinds: int) -> list[str]:
    model = physics.model
    return [model.id2name(sensor, "sensor") for sensor, kind in enumerate(model.sensor_type) if kind in kinds]


# dm_control 1.0.28's own version of this method calls `numpy.in1d`, which NumPy 2.4 removed.
suite.quadruped.Physics._get_sensor_names = _sensor_names


@cache
def _camera(name: str, revision: int) -> int:
    """The index of the camera that shows the task. The quadruped is conventionally seen by camera 2."""
    if not name.startswith("quadruped-"):
        return 0
    if revision >= 2:
        return 2
    _log.warning(
        "dmc/%s: env.revision 1 shows the quadruped from far away, through camera 0. "
        "For new runs, set env.revision=2, which uses camera 2.",
        name,
    )
    return 0


def _load(name: str) -> Any:
    domain, _, task = name.partition("-")
    return suite.load(domain, task, task_kwargs={"time_limit": float("inf")})


@cache
def _renderer(name: str, size: int, fast: bool) -> Renderer:
    model = _load(name).physics.model.ptr
    # Multisampling stays on, because a small image needs it to show a movement of less than a pixel.
    return Renderer(model, size, fast=fast, multisample=True, ground=planes(model))


class Control(Simulator):
    """Actions in [-1, 1] are mapped onto each actuator's range."""

    views = 1

    def __init__(self, name: str, settings: EnvSettings) -> None:
        self.name, self.settings, self.env = name, settings, _load(name)
        bounds = self.env.action_spec()
        self.action_dim = bounds.shape[0]
        self._middle = (bounds.maximum + bounds.minimum) / 2
        self._half_range = (bounds.maximum - bounds.minimum) / 2

    def reset(self, seed: int, number: int | None = None) -> None:
        self.env.task.random.seed(seed)
        self.env.reset()

    def step(self, action: Vector) -> Outcome:
        step = self.env.step(self._middle + self._half_range * action)
        return Outcome(float(step.reward), terminated=step.last())

    def render(self) -> Pixels:
        return self.render_as(Look())[0]

    def render_as(self, look: Look) -> tuple[Pixels, Mask | None]:
        model, data = self.env.physics.model.ptr, self.env.physics.data.ptr
        camera, centre_of_mass = _camera(self.name, self.settings.revision), data.subtree_com[0]
        return self._renderer().render_as(model, data, [camera], look, centre_of_mass)

    def true_state(self) -> Vector:
        parts = self.env.task.get_observation(self.env.physics).values()
        return np.concatenate([np.ravel(part) for part in parts], dtype=np.float32)

    def renderer(self) -> str:
        return self._renderer().name

    def _renderer(self) -> Renderer:
        return _renderer(self.name, self.settings.size, self.settings.rendering == "fast")


make = Control
