"""The actor and the critic, which read the encoder's state."""

import torch
from torch import Tensor, nn

from viewrl.nets.layers import initialize, mlp


def make_actor(state_dim: int, action_dim: int, hidden: int) -> nn.Module:
    """A deterministic policy with actions in [-1, 1]."""
    return initialize(nn.Sequential(mlp(state_dim, hidden, hidden, action_dim), nn.Tanh()), "orthogonal")


class Critic(nn.Module):
    """One Q function."""

    def __init__(self, state_dim: int, action_dim: int, hidden: int) -> None:
        super().__init__()
        self.net = initialize(mlp(state_dim + action_dim, hidden, hidden, 1), "orthogonal")

    def forward(self, state: Tensor, action: Tensor) -> Tensor:
        """Return one value per sample."""
        values: Tensor = self.net(torch.cat([state, action], dim=-1))
        return values[:, 0]
