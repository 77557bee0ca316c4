"""Carry NumPy arrays from the environments to the agent's device, and actions back."""

import numpy as np
import torch
from torch import Tensor

from viewrl.data.batch import Observation, Spaces, Step
from viewrl.envs.env import View
from viewrl.envs.simulator import Vector
from viewrl.envs.vector import AnyEnv, Stepped


class DivergedError(Exception):
    """The numbers have stopped being finite. That is a result of the run, so it is not tried again."""


def spaces_of(env: AnyEnv, device: torch.device) -> Spaces:
    """Resets `env`. The background is the same frame in every run of a task."""
    env.reset(seed=0, number=0)
    return Spaces(torch.tensor(env.first_frame.copy(), device=device), len(env.view.extra), env.action_dim)


def to_observation(view: View, device: torch.device) -> Observation:
    """Frames stay uint8."""
    return Observation(torch.as_tensor(view.pixels, device=device), torch.as_tensor(view.extra, device=device))


def to_step(action: Tensor, stepped: Stepped, upcoming: View) -> Step:
    """Frames cross to the device twice only when an episode ended."""
    device, ended = action.device, np.flatnonzero(stepped.done).tolist()
    after = to_observation(stepped.after, device)
    reward, terminated, done = (torch.as_tensor(array, device=device) for array in stepped[:3])
    return Step(action, reward, terminated, done, after, to_observation(upcoming, device) if ended else after, ended)


def to_actions(action: Tensor) -> Vector:
    """A simulator never gets a NaN."""
    actions = action.cpu().numpy()
    if not np.isfinite(actions).all():
        raise DivergedError("the policy's action is not finite")
    return actions
