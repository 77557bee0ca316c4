"""Proportional prioritised sampling from a replay."""

import torch
from torch import Tensor, nn

from viewrl.data.replay import Replay


class Priorities(nn.Module):
    """One priority per transition.

    Sampling uses a cumulative sum instead of the usual sum tree, so it runs on the device without a Python loop.
    """

    values: Tensor
    largest: Tensor

    def __init__(self, replay: Replay, exponent: float) -> None:
        super().__init__()
        self.replay, self.exponent = replay, exponent
        self.register_buffer("values", torch.zeros(replay.actions.capacity, device=replay.home), persistent=False)
        self.register_buffer("largest", torch.ones((), device=replay.home), persistent=False)

    def admit(self, priority: float | None = None) -> None:
        """Give the newest step's transitions this priority, or else the largest so far."""
        stop = self.replay.valid.stop
        newest = torch.arange(stop - self.replay.envs, stop, device=self.values.device) % len(self.values)
        self.values[newest] = self.largest if priority is None else torch.full_like(self.largest, priority)

    def sample(self, count: int, n_step: int, importance: float) -> tuple[Tensor, Tensor]:
        """Draw transition numbers, one from each of `count` equal slices of the total priority.

        Also return their importance-sampling weights, scaled so that the largest is 1.
        """
        complete, device = self.replay.complete(n_step), self.values.device
        values = self.values.roll(-complete.start)[: len(complete)]
        total = values.double().cumsum(0)
        points = (torch.arange(count, device=device) + torch.rand(count, dtype=torch.float64, device=device)) / count
        chosen = torch.searchsorted(total, points * total[-1]).clamp(max=len(complete) - 1)
        weights = values[chosen] ** -importance
        return complete.start + chosen, self.replay.deliver(weights / weights.max())

    def update(self, numbers: Tensor, errors: Tensor) -> None:
        """Set the priorities from new errors. A transition that was drawn twice keeps the larger one."""
        values = errors.detach().to(self.values.device).clamp(min=1e-6) ** self.exponent
        self.values.scatter_reduce_(0, numbers % len(self.values), values, "amax", include_self=False)
        self.largest.copy_(torch.maximum(self.largest, values.max()))
