"""PlaNet, from "Learning Latent Dynamics for Planning from Pixels"."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from viewrl.learners.planet.card import PlaNetSettings
from viewrl.learners.world_model import WorldModel


def cross_entropy_method(score: Callable[[Tensor], Tensor], start: Tensor, settings: PlaNetSettings) -> Tensor:
    """Algorithm 2: the mean of the best plans in [-1, 1], for several problems at once.

    `start` is the first mean, [horizon, problems, 1, action]. `score` rates [horizon, problems, candidates, action].
    """
    s, mean, std = settings, start, torch.ones_like(start)
    for _ in range(s.iterations):
        plans = (mean + std * torch.randn_like(start.expand(-1, -1, s.candidates, -1))).clamp(-1, 1)
        best = score(plans).topk(s.elites, sorted=False).indices
        elites = plans.take_along_dim(best[None, :, :, None], dim=2)
        variance, mean = torch.var_mean(elites, dim=2, correction=0, keepdim=True)
        std = (variance + 1e-6).sqrt()
    return mean[:, :, 0]


class PlaNet(WorldModel):
    """Plans afresh at every step, and takes the plan's first action."""

    settings: PlaNetSettings
    compilable = ("model_losses", "returns")

    def choose(self, state: Tensor, *, explore: bool = False) -> Tensor:
        start = state.new_zeros(self.settings.horizon, len(state), 1, self.memory.action.shape[1])
        return cross_entropy_method(partial(self.run_step, self._rate_plans, state), start, self.settings)[0]

    def _rate_plans(self, state: Tensor, plans: Tensor) -> Tensor:
        return self.returns(state, plans)[0]

    def returns(self, state: Tensor, plans: Tensor) -> tuple[Tensor]:
        """[problems, candidates]: each plan's discounted rewards along one imagined trajectory."""
        advance = self.rssm.expect if self.settings.plan_with_means else self.rssm.imagine
        state = state.repeat_interleave(plans.shape[2], dim=0)
        total, weight = torch.zeros_like(state[:, 0]), torch.ones_like(state[:, 0])
        for action in plans.flatten(1, 2):
            reward, discount = self.outlook(state := advance(state, action))
            total, weight = total + weight * reward, weight * discount
        return (total.view(plans.shape[1:3]),)
