"""Periodic resets, and the horizon and the discount that are annealed after each.

They are from "Sample-Efficient Reinforcement Learning by Breaking the Replay Ratio Barrier" and "Bigger, Better,
Faster: Human-level Atari with human-level efficiency". All of it follows from the count of updates, so resuming
needs no state. That count includes the random steps, as if they had had updates too.
"""

from typing import NamedTuple

import torch
from torch import nn

from viewrl.learners.rainbow.card import RainbowSettings

_PARTLY_KEPT = ("encoder.", "dynamics.")


class Schedule(NamedTuple):
    """`total` is the count of updates at the end of the run."""

    settings: RainbowSettings
    total: int

    def last_reset(self, count: int) -> int:
        """The count at the latest reset, or 0. There is none once less than a period is left to recover in."""
        period = self.settings.reset_period
        return period * max(0, min(count // period, self.total // period - 1)) if period else 0

    def horizon(self, count: int) -> tuple[int, float]:
        """The rewards that are summed, and the discount. `n_step` and 1 - `discount` each change geometrically."""
        s = self.settings
        if not s.anneal_updates:
            return s.n_step, s.discount
        since = count - max(self.last_reset(count), s.random_steps * s.updates)
        share = min(1.0, max(0, since) / s.anneal_updates)
        gap = (1 - s.discount) * ((1 - s.final_discount) / (1 - s.discount)) ** share
        return round(s.n_step * (s.final_n_step / s.n_step) ** share), 1 - gap


@torch.no_grad()
def reset_weights(module: nn.Module, fresh: nn.Module, fresh_for_targets: nn.Module, keeps: float) -> None:
    """Shrink and perturb an encoder and a dynamics model, and replace all else. Target networks get their own draw."""
    for name, parameter in module.named_parameters():
        drawn = (fresh if parameter.requires_grad else fresh_for_targets).get_parameter(name)
        kept = keeps if name.removeprefix("target_").startswith(_PARTLY_KEPT) else 0.0
        parameter.lerp_(drawn.to(parameter.device), 1 - kept)
