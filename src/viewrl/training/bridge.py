"""Carry NumPy arrays from the environments to the agent's device, and actions back."""

import numpy as np
import torch
from torch import Tensor

from viewrl.data.batch import Observation, Spaces, Step
from viewrl.envs.env import EnvObservation
from viewrl.envs.simulator import Vector
from viewrl.envs.vector import AnyEnv, Stepped


class DivergedError(Exception):
    """Training has produced NaN or infinity. That counts as the run's result, so the run is not retried."""


def spaces_of(env: AnyEnv, device: torch.device) -> Spaces:
    """Reset `env` and read the shapes that an agent needs. The background is the same frame in every run of a task."""
    env.reset(seed=0, number=0)
    background = torch.tensor(env.clean_first_frame().copy(), device=device)
    return Spaces(background, len(env.observation.extra), env.action_dim)


def to_observation(arrays: EnvObservation, device: torch.device) -> Observation:
    """Move an observation to the device. The pixels stay uint8."""
    return Observation(torch.as_tensor(arrays.pixels, device=device), torch.as_tensor(arrays.extra, device=device))


def to_step(action: Tensor, stepped: Stepped, upcoming: EnvObservation) -> Step:
    """Move a step to the device of `action`. `upcoming` is moved only if an episode ended; else it equals `after`."""
    device, ended = action.device, np.flatnonzero(stepped.done).tolist()
    after = to_observation(stepped.after, device)
    reward, terminated, done = (torch.as_tensor(array, device=device) for array in stepped[:3])
    return Step(action, reward, terminated, done, after, to_observation(upcoming, device) if ended else after, ended)


def to_actions(action: Tensor) -> Vector:
    """Bring actions to the host, and raise `DivergedError` instead of giving a simulator NaN or infinity."""
    actions = action.cpu().numpy()
    if not np.isfinite(actions).all():
        raise DivergedError("the policy's action is not finite")
    return actions
