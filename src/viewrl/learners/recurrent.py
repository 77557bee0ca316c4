"""What the agents that learn from sequences share: a memory for acting, and the reconstruction error."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor, nn

from viewrl.data.batch import Observation
from viewrl.learners.agent import Policy

Perceive = Callable[[Tensor, Tensor, Observation], Tensor]  # the last state and action, and what came of them


class Memory(nn.Module):
    """Each training environment's last state and action. An episode starts from zeros."""

    state: Tensor
    action: Tensor

    def __init__(self, envs: int, state_dim: int, action_dim: int) -> None:
        super().__init__()
        self.register_buffer("state", torch.zeros(envs, state_dim))
        self.register_buffer("action", torch.zeros(envs, action_dim))

    @torch.no_grad()
    def act(self, observation: Observation, perceive: Perceive, choose: Callable[[Tensor], Tensor]) -> Tensor:
        """Move on to the state of this observation, and choose from it."""
        self.state = perceive(self.state, self.action, observation)
        self.action = choose(self.state)
        return self.action

    def forget(self, done: Tensor) -> None:
        """Zero the memory of each environment whose episode has ended."""
        self.state, self.action = self.state * ~done[:, None], self.action * ~done[:, None]

    def policy(self, perceive: Perceive, choose: Callable[[Tensor], Tensor]) -> Policy:
        """Return an evaluation policy with a memory of its own, which is sized by its first batch."""
        own: Memory | None = None

        def act(observation: Observation) -> Tensor:
            nonlocal own
            own = own or Memory(len(observation.extra), self.state.shape[1], self.action.shape[1]).to(self.state)
            return own.act(observation, perceive, choose)

        return act


@runtime_checkable
class Imaginative(Protocol):
    """An agent whose model decodes images."""

    def imagine_images(self, seen: Observation, actions: Tensor) -> Tensor:
        """For one episode, decode the observations `seen`, then those that the remaining actions lead to."""


def image_error(decoded: Tensor, images: Tensor) -> Tensor:
    """Half the squared error of each sample, summed over its views and pixels."""
    return 0.5 * (decoded - images.flatten(1, 2)).square().sum((1, 2, 3))
