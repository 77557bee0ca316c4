"""The tensors that pass between the loop, the replay and the agents."""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor


class Observation(NamedTuple):
    """`pixels` is uint8 [batch, stack, views, channels, height, width], oldest frame first."""

    pixels: Tensor
    extra: Tensor


class Step(NamedTuple):
    """One real transition per environment.

    `after` is where the action led, also at an episode's end. `upcoming` is what the agent acts on
    next: the same, or a new episode's first observation. `ended` lists the rows where they differ.
    """

    action: Tensor
    reward: Tensor
    terminated: Tensor
    done: Tensor
    after: Observation
    upcoming: Observation
    ended: list[int]


class Transitions(NamedTuple):
    """A training batch. `next` always belongs to the episode of `observation`."""

    observation: Observation
    action: Tensor
    reward: Tensor
    next: Observation


@dataclass(frozen=True)
class Spaces:
    """What an agent is built from. `background` is one fixed frame, uint8 [views, channels, height, width]."""

    background: Tensor
    extra_dim: int
    action_dim: int
