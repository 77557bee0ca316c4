"""Dreamer, from "Dream to Control: Learning Behaviors by Latent Imagination". Equation numbers are the paper's."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces
from viewrl.learners.dreamer.card import DreamerSettings
from viewrl.learners.world_model import WorldModel
from viewrl.methods.representation import Metrics, Representation
from viewrl.nets.gaussian import Normal
from viewrl.nets.layers import masked_mean, trainable

_MEAN_LIMIT = 5.0


def lambda_returns(reward: Tensor, discount: Tensor, value: Tensor, trace: float) -> Tensor:
    """The lambda-returns (Eq. 6) of [time, batch] states but the last, from whose value they bootstrap."""
    returns = [value[-1]]
    for time in reversed(range(len(reward) - 1)):
        returns.append(reward[time] + discount[time] * torch.lerp(value[time + 1], returns[-1], trace))
    return torch.stack(returns[:0:-1])


class Dreamer(WorldModel):
    """The actor climbs the value of imagined trajectories, by their gradient through the model."""

    settings: DreamerSettings
    compilable = ("model_losses", "actor_losses", "value_losses")

    def __init__(self, settings: Settings, spaces: Spaces, representation: Representation) -> None:
        super().__init__(settings, spaces, representation)
        s = self.settings
        self.actor = self.new_head(s.actor_layers, 2 * spaces.action_dim).to(self.replay.device)
        self.critic = self.new_head(s.value_layers, 1).to(self.replay.device)
        self.make_adam("actor", trainable(self.actor), lr=s.actor_lr, eps=s.adam_eps)
        self.make_adam("value", trainable(self.critic), lr=s.value_lr, eps=s.adam_eps)

    def choose(self, state: Tensor, *, explore: bool = False) -> Tensor:
        """Sample from the tanh-Gaussian policy of Eq. 3, or without `explore` take the tanh of its mean."""
        mean, raw = self.actor(state.detach()).chunk(2, dim=-1)
        std = F.softplus(raw + math.log(math.expm1(self.settings.initial_std))) + 1e-4
        action = Normal(_MEAN_LIMIT * (mean / _MEAN_LIMIT).tanh(), std)
        return (action.sample() if explore else action.mean).tanh()

    def learn_behaviour(self, states: Tensor, alive: Tensor) -> Metrics:
        s = self.settings
        if s.starts:
            chosen = torch.randint(len(states), (s.starts,), device=states.device)
            states, alive = states[chosen], alive[chosen]
        loss, metrics, imagined, returns, weights = self.actor_losses(states, alive)
        self.descend("actor", loss, s.max_grad_norm)
        loss, terms = self.value_losses(imagined.detach(), returns.detach(), weights, alive)
        self.descend("value", loss, s.max_grad_norm)
        return metrics | terms

    def actor_losses(self, start: Tensor, alive: Tensor) -> tuple[Tensor, Metrics, Tensor, Tensor, Tensor]:
        """The actor's loss (Eq. 7); also the imagined states, their returns and their weights, for `value_losses`."""
        trajectory = [start]
        for _ in range(self.settings.horizon):
            trajectory.append(self.rssm.imagine(trajectory[-1], self.choose(trajectory[-1], explore=True)))
        states = torch.stack(trajectory[1:])
        reward, discount = self.outlook(states)
        returns = lambda_returns(reward, discount, self.critic(states)[..., 0], self.settings.trace)
        weights = F.pad(discount[:-2].detach(), (0, 0, 1, 0), value=1.0).cumprod(0)
        loss = -masked_mean((weights * returns).mean(0), alive)
        return loss, {"loss/actor": loss}, states[:-1], returns, weights

    def value_losses(self, states: Tensor, returns: Tensor, weights: Tensor, alive: Tensor) -> tuple[Tensor, Metrics]:
        """The value's loss (Eq. 8). There is no target network."""
        loss = masked_mean((0.5 * weights * (self.critic(states)[..., 0] - returns).square()).mean(0), alive)
        return loss, {"loss/value": loss, "value/target": masked_mean(returns[0], alive)}
