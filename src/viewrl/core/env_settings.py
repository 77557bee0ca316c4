"""The settings of a task's protocol and of its evaluation. As in `settings.py`, a default never changes."""

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from viewrl.core.distraction_settings import Distraction
from viewrl.core.schema import Count, Fraction, Model, Natural


def _rising(ends: list[float]) -> list[float]:
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise ValueError(f"expected [low, high] with low below high, such as [0, 1], got {ends}.")
    return ends


ValueRange = Annotated[list[float], AfterValidator(_rising)]


class Camera(Model):
    """A camera that looks along its own -z axis, with y up. On Ant, `position` is relative to the torso's x and y."""

    position: Annotated[list[float], Field(min_length=3, max_length=3)]
    quaternion: Annotated[list[float], Field(min_length=4, max_length=4)]
    fov: Annotated[float, Field(gt=0, lt=180)]

    @property
    def rotation(self) -> list[list[float]]:
        """The matrix whose columns are the camera's right, up and back, from the quaternion (w, x, y, z)."""
        w, x, y, z = (part / math.hypot(*self.quaternion) for part in self.quaternion)
        return [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
        ]


class EnvSettings(Model):
    """The task protocol."""

    revision: Count = Field(1, description="raised for a task when a fix changes its results")
    parallel: Count = Field(1, description="training environments that step together")
    episode_steps: Count = Field(1000, description="simulator steps before the time limit")
    action_repeat: Count = Field(1, description="simulator steps per agent step")
    frame_stack: Count = Field(1, description="frames per observation")
    size: Count = Field(84, description="side of the rendered image, in pixels")
    color: Literal["rgb", "red", "grey"] = Field("rgb", description="the channels kept")
    rendering: Literal["stock", "fast"] = Field("stock", description="`fast` drops shadows, reflections and detail")
    cameras: list[Camera] = Field([], description="one for each view, as `{position, quaternion, fov}`")
    views: list[str] = Field(
        [], description="`gym/` tasks: the observation's image keys, one for each view; `render` names `render()`"
    )
    view_ranges: dict[str, ValueRange] = Field(
        {}, description="`gym/` tasks: a view's `[black, white]` values, if they are not the bounds of its space"
    )
    proprioception: list[str] = Field([], description="`gym/` tasks: the observation's vector keys that the agent gets")
    reward_version: Literal["v1", "v2"] = Field("v2", description="Meta-World's reward function")
    observation: Literal["pixels", "state"] = Field("pixels", description="`state` replaces images by the true state")
    extra: bool = Field(True, description="give the agent the gripper command, Ant's position, or `env.proprioception`")
    drop_view: Fraction = Field(0.0, description="chance that one view is missing from a training frame")
    clip_rewards: bool = Field(False, description="in training, keep only the sign of an agent step's reward")
    life_terminal: bool = Field(False, description="in training, a lost life is terminal, and the game goes on")
    distraction: Distraction = Distraction()


class EvaluationSettings(Model):
    """When the policy is scored, without exploration, on its own environments and seeds."""

    every: Count = Field(10_000, description="simulator steps between evaluations")
    episodes: Natural = Field(10, description="episodes per evaluation; with 0 there is only the last")
    final_episodes: Count = Field(10, description="episodes of the last evaluation, which gives the score")
    parallel: Count | None = Field(None, description="episodes played together, if not `env.parallel`")
    drop_view: Fraction = Field(0.0, description="chance that one view is missing from a frame")
