"""Diagonal Gaussians as plain tensors, which compile and never check a value on the host."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F


class Normal(NamedTuple):
    """A Gaussian that is independent along the last axis."""

    mean: Tensor
    std: Tensor

    @classmethod
    def of(cls, outputs: Tensor, min_std: float) -> "Normal":
        """Split a network's outputs into the means and the stds before a softplus."""
        mean, raw = outputs.chunk(2, dim=-1)
        return cls(mean, F.softplus(raw) + min_std)

    def sample(self) -> Tensor:
        """Draw a reparameterised sample, whose gradient reaches both parameters."""
        return torch.addcmul(self.mean, self.std, torch.randn_like(self.mean))

    def surprise(self, value: Tensor) -> Tensor:
        """The negative log density, without its constant."""
        return (0.5 * ((value - self.mean) / self.std).square() + self.std.log()).sum(-1)

    def divergence(self, other: "Normal") -> Tensor:
        """KL(self || other)."""
        ratio = self.std / other.std
        return (0.5 * (ratio.square() + ((self.mean - other.mean) / other.std).square() - 1) - ratio.log()).sum(-1)
