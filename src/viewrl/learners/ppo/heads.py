"""PPO's policy and value heads."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.nets.layers import initialize, mlp
from viewrl.nets.linear import Linear


def head(widths: list[int], gain: float) -> nn.Module:
    """One linear layer, or an MLP with tanh between its layers. `gain` scales the last layer's orthogonal weights."""
    hidden = initialize(mlp(*widths[:-1], activation="tanh"), "orthogonal", 2**0.5)
    last = initialize(Linear(widths[-2], widths[-1]), "orthogonal", gain)
    return nn.Sequential(*hidden, nn.Tanh(), last) if hidden else last


class Heads(nn.Module):
    """A Gaussian policy with a state-independent spread, and a value."""

    def __init__(self, state_dim: int, action_dim: int, log_std: float, hidden: Sequence[int] = ()) -> None:
        super().__init__()
        self.mean = head([state_dim, *hidden, action_dim], 0.01)
        self.log_std = nn.Parameter(torch.full((action_dim,), log_std))
        self.value = head([state_dim, *hidden, 1], 1.0)

    def forward(self, state: Tensor) -> tuple[Tensor, Tensor]:
        """The mean action and the value."""
        return self.mean(state), self.value(state).squeeze(-1)

    def log_probability(self, mean: Tensor, action: Tensor) -> Tensor:
        """The log density of unclipped actions."""
        noise = (action - mean) / self.log_std.exp()
        return -(0.5 * noise.square() + self.log_std + 0.5 * math.log(2 * math.pi)).sum(-1)

    def sample(self, mean: Tensor) -> Tensor:
        """Draw exploring actions."""
        return mean + self.log_std.exp() * torch.randn_like(mean)

    def for_evaluation(self, mean: Tensor) -> Tensor:
        """The actions that are scored."""
        return mean

    def entropy(self, mean: Tensor | None = None) -> Tensor:
        """The policy's entropy, which is the same in every state."""
        return (self.log_std + 0.5 * math.log(2 * math.pi * math.e)).sum()


class CategoricalHeads(Heads):
    """A policy over one-hot actions, whose `mean` holds the logits, and a value."""

    def __init__(self, state_dim: int, action_dim: int, log_std: float, hidden: Sequence[int] = ()) -> None:
        super().__init__(state_dim, action_dim, log_std, hidden)
        del self.log_std

    def log_probability(self, mean: Tensor, action: Tensor) -> Tensor:
        return (mean.log_softmax(-1) * action).sum(-1)

    def sample(self, mean: Tensor) -> Tensor:
        drawn = (mean - torch.empty_like(mean).exponential_().log()).argmax(-1)  # the Gumbel-max trick
        return F.one_hot(drawn, mean.shape[-1]).float()

    def for_evaluation(self, mean: Tensor) -> Tensor:
        """Drawn too, since always taking the most likely action can stall a game."""
        return self.sample(mean)

    def entropy(self, mean: Tensor | None = None) -> Tensor:
        """The policy's mean entropy over a batch of logits."""
        assert mean is not None
        return -(mean.softmax(-1) * mean.log_softmax(-1)).sum(-1).mean()
