"""The tensors that pass between the loop, the replay and the agents."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F


class Observation(NamedTuple):
    """`pixels` is uint8 [batch, stack, views, channels, height, width], oldest frame first.

    `extra` is the proprioceptive vector, [batch, size]. `memory` is a recurrent encoder's state from the earlier
    steps, or None at the start of an episode.
    """

    pixels: Tensor
    extra: Tensor
    memory: Tensor | None = None

    @property
    def missing(self) -> Tensor:
        """[batch, views]: a view is missing if its newest frame is all black."""
        return self.pixels[:, -1].flatten(2).amax(-1) == 0

    def first(self, count: int) -> "Observation":
        """The first `count` samples of the batch."""
        return Observation(
            self.pixels[:count], self.extra[:count], None if self.memory is None else self.memory[:count]
        )


class Step(NamedTuple):
    """One transition per environment.

    `after` is the observation that the action led to, even at an episode's end. `upcoming` is the one that the agent
    acts on next: `after` again, or a new episode's first observation. `ended` lists the rows where they differ.
    """

    action: Tensor
    reward: Tensor
    terminated: Tensor
    done: Tensor
    after: Observation
    upcoming: Observation
    ended: list[int]


class Window(NamedTuple):
    """The consecutive transitions that follow each observation of a batch.

    `after` holds steps x batch observations: the whole batch after the first step, then after the second, and so on.
    Where an episode or the stored data ends early, `inside` is false and the other fields are padding.
    """

    actions: Tensor  # [steps, batch, action]
    after: Observation
    inside: Tensor  # [steps, batch]


class Sequences(NamedTuple):
    """A batch of sequences of `steps` transitions. `observations` holds their steps + 1 observations, time first.

    Where an episode began later than its sequence, `inside` is false, the actions are zero and the rest is padding.
    """

    observations: Observation
    actions: Tensor  # [steps, batch, action]
    rewards: Tensor  # [steps, batch]
    terminated: Tensor  # [steps, batch]
    inside: Tensor  # [steps, batch]

    @property
    def present(self) -> Tensor:
        """[steps + 1, batch]: which observations are not padding."""
        return F.pad(self.inside, (0, 0, 0, 1), value=True)


class Transitions(NamedTuple):
    """A training batch. `next` always belongs to the episode of `observation`.

    `window(steps)` reads further ahead, and `window(steps, count)` does so for the first samples only.
    """

    observation: Observation
    action: Tensor
    reward: Tensor
    next: Observation
    window: Callable[..., Window]
    weight: Tensor | None = None  # the importance-sampling weights of prioritised replay
    later_rewards: Tensor | None = None  # [steps, batch], of the window that a representation asked for

    def mean(self, losses: Tensor) -> Tensor:
        """The weighted mean of one loss per sample."""
        return (losses if self.weight is None else losses * self.weight).mean()


@dataclass(frozen=True)
class Spaces:
    """What an agent is built from. `background` is one fixed frame, uint8 [views, channels, height, width]."""

    background: Tensor
    extra_dim: int
    action_dim: int
    capacity: int | None = None  # of the replay, in frames; None takes it from the settings
    home: torch.device | None = None  # where the replay is stored; None means the device of `background`
