"""Soft actor-critic from pixels, in the form that SAC-AE, CURL and their successors share."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.core.learner_settings import ActorCriticSettings, SACSettings
from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Spaces, Transitions
from viewrl.learners.agent import Agent, Policy
from viewrl.methods.representation import Metrics, Representation, latent_spread
from viewrl.nets.encoder import Code, projection
from viewrl.nets.layers import frozen_copy, initialize, mlp, move_towards, trainable


def squash(mean: Tensor, log_std: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """The action tanh(mean + std * noise), and its log-probability."""
    raw = mean + log_std.exp() * noise
    gaussian = -0.5 * noise.square() - log_std - 0.5 * math.log(2 * math.pi)
    slope = 2 * (math.log(2) - raw - F.softplus(-2 * raw))  # log(1 - tanh^2), exact for large values too
    return raw.tanh(), (gaussian - slope).sum(-1)


def _own(settings: Settings) -> ActorCriticSettings:
    return settings.slac if settings.learner == "slac" else settings.sac


class Actor(nn.Module):
    """Reads the code's features, perhaps through a projection of its own, and sends no gradient back into them."""

    def __init__(self, settings: Settings, feature_dim: int, action_dim: int) -> None:
        super().__init__()
        s = self.settings = _own(settings)
        self.reads_state = isinstance(s, SACSettings) and not s.actor_projection
        projects = isinstance(s, SACSettings) and s.actor_projection and settings.env.observation == "pixels"
        self.projection = projection(settings.encoder, feature_dim) if projects else nn.Identity()
        width = settings.encoder.dim if projects else feature_dim
        self.net = initialize(mlp(width, s.hidden, s.hidden, 2 * action_dim), s.init)

    def forward(self, code: Code) -> tuple[Tensor, Tensor]:
        """The mean and log std before the tanh."""
        low, high = self.settings.log_std_min, self.settings.log_std_max
        inputs = self.projection((code.state if self.reads_state else code.features).detach())
        mean, raw = self.net(inputs).chunk(2, dim=-1)
        if self.settings.log_std_bound == "clip":
            return mean, raw.clamp(low, high)
        return mean, low + 0.5 * (high - low) * (raw.tanh() + 1)

    def sample(self, code: Code) -> tuple[Tensor, Tensor]:
        """An action and its log-probability."""
        mean, log_std = self(code)
        return squash(mean, log_std, torch.randn_like(mean))


class Critic(nn.Module):
    """Two Q functions."""

    def __init__(self, state_dim: int, action_dim: int, hidden: int, init: str = "orthogonal") -> None:
        super().__init__()
        self.heads = nn.ModuleList(mlp(state_dim + action_dim, hidden, hidden, 1) for _ in range(2))
        initialize(self, init)

    def forward(self, state: Tensor, action: Tensor) -> Tensor:
        """[batch, 2]."""
        pair = torch.cat([state, action], dim=-1)
        return torch.cat([head(pair) for head in self.heads], dim=-1)


class SoftActorCritic(Agent):
    """What SAC and SLAC share: the actor, the critics and the temperature, on codes that the subclass makes."""

    def __init__(self, settings: Settings, spaces: Spaces, representation: Representation) -> None:
        super().__init__(settings, spaces, representation)
        self.settings = _own(settings)
        self.action_dim, self.pretrained = spaces.action_dim, 0

    def _add_heads(self, settings: Settings, actor_dim: int, state_dim: int) -> None:
        """The last part of `__init__` before the subclass's own optimisers."""
        s = self.settings
        self.actor = Actor(settings, actor_dim, self.action_dim)
        self.critic = Critic(state_dim, self.action_dim, s.hidden, s.init)
        self.target_critic = frozen_copy(self.critic)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(s.temperature)))
        self.to(self.replay.device)
        temperature = {"params": [self.log_temperature], "lr": s.temperature_lr, "betas": (s.temperature_beta1, 0.999)}
        self._adam("actor", [{"params": trainable(self.actor)}, temperature], lr=s.lr)

    @property
    def _warming_up(self) -> bool:
        return self.replay.valid.stop < self.settings.random_steps

    @property
    def pretraining(self) -> bool:
        return not self._warming_up and self.pretrained < self.settings.pretraining

    def soft_value(self, acted_on: Code, state: Tensor) -> Tensor:
        """Of a next state, by the target critics."""
        action, log_probability = self.actor.sample(acted_on)
        value: Tensor = self.target_critic(state, action).amin(-1) - self.log_temperature.exp() * log_probability
        return value

    def actor_losses(self, code: Code) -> tuple[Tensor, Metrics]:
        """The actor's and the temperature's losses."""
        action, log_probability = self.actor.sample(code)
        temperature, entropy = self.log_temperature.exp(), -log_probability.mean()
        actor_loss = -temperature.detach() * entropy - self.critic(code.state.detach(), action).amin(-1).mean()
        temperature_loss = temperature * (entropy.detach() - self.settings.target_entropy * self.action_dim)
        return actor_loss + temperature_loss, {
            "loss/actor": actor_loss,
            "loss/temperature": temperature_loss,
            "policy/entropy": entropy,
            "policy/temperature": temperature,
        }

    def training_state(self) -> dict[str, Any]:
        return super().training_state() | {"pretrained": self.pretrained}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.pretrained = state.get("pretrained", 0)

    def _step_actor(self, count: int, code: Code) -> Metrics:
        """If update number `count` has such a step."""
        if count % self.settings.actor_period:
            return {}
        loss, terms = self.actor_losses(code)
        self._descend("actor", loss)
        return terms


class SAC(SoftActorCritic):
    """One update per agent step. The critic's and the auxiliary losses train the encoder; the actor's does not."""

    settings: SACSettings
    compilable = ("_critic_losses", "_auxiliary_losses", "actor_losses")

    def __init__(self, settings: Settings, spaces: Spaces, representation: Representation) -> None:
        super().__init__(settings, spaces, representation)
        s, features, state_dim = self.settings, representation.encoder.feature_dim, representation.encoder.state_dim
        representation.keep_target()
        self._add_heads(settings, features if s.actor_projection else state_dim, state_dim)
        encoder, others = trainable(representation.encoder), representation.own_parameters()
        if s.auxiliary_rate:
            groups = [(encoder, s.auxiliary_encoder_rate), (others, s.auxiliary_rate)]
            self._adam("auxiliary", [{"params": group, "lr": s.lr * rate} for group, rate in groups if group])
        self._adam("critic", encoder + ([] if s.auxiliary_rate else others) + trainable(self.critic), lr=s.lr)

    @torch.no_grad()
    def act(self, observation: Observation) -> Tensor:
        if self._warming_up:
            return 2 * torch.rand(self.replay.envs, self.action_dim, device=self.replay.device) - 1
        return self.actor.sample(self.representation.encode(observation))[0]

    def policy(self) -> Policy:
        return lambda observation: self.actor(self.representation.encode(observation))[0].tanh()

    @torch.no_grad()
    def value(self, observation: Observation) -> Tensor:
        """The estimate, in the units of the rewards that it learns from."""
        code = self.representation.encode(observation)
        values: Tensor = self.critic(code.state, self.actor(code)[0].tanh())
        return values.amin(-1)

    def pretrain(self) -> Metrics:
        """On the auxiliary loss alone."""
        terms = self._step_auxiliary(self.replay.sample(self.settings.batch))
        self.representation.stepped(0)
        self.pretrained += 1
        return terms

    def update(self, progress: float) -> Iterator[Metrics]:
        if self._warming_up or self.pretraining:
            return
        s, steps = self.settings, self.replay.valid.stop
        burst = s.first_updates if steps - self.replay.envs < s.random_steps else 0
        for count in range(steps - self.replay.envs - burst, steps):
            loss, metrics, code = self.critic_losses(numbers := self.replay.sample(s.batch, s.n_step))
            self._descend("critic", loss)
            if s.auxiliary_rate:
                metrics |= self._step_auxiliary(numbers)
            metrics |= self._step_actor(count, code)
            if count % s.target_period == 0:
                move_towards(self.target_critic, self.critic, s.critic_tau)
                self.representation.move_targets(s.encoder_tau)
            self.representation.stepped(progress)
            yield metrics

    def critic_losses(self, numbers: Tensor) -> tuple[Tensor, Metrics, Code]:
        """The critic's loss on these stored transitions, with an auxiliary loss that has no step of its own.

        With several views (DrQ), the target is their mean and the loss their sum. The code is the first view's.
        """
        s, numbers = self.settings, numbers.repeat(self.settings.views)
        batch = self.replay.transitions(numbers) if s.auxiliary_rate else self._read(numbers)
        reward, discount, last = self.replay.n_step(numbers, s.n_step, s.discount)
        after = batch.next if s.n_step == 1 else self.replay.after(last)
        return self._critic_losses(batch, reward, discount, after)

    def _critic_losses(
        self, batch: Transitions, reward: Tensor, discount: Tensor, after: Observation
    ) -> tuple[Tensor, Metrics, Code]:
        s, count = self.settings, len(reward) // self.settings.views
        with torch.no_grad():
            later = self.representation.encode_target(after)
            soft_value = self.soft_value(self.representation.encoder(later.images, after), later.state)
            target = (s.reward_scale * reward + discount * soft_value).view(s.views, count, 1).mean(0)
        code = self.representation.encode(batch.observation, augment=True)
        loss = (self.critic(code.state, batch.action).view(s.views, count, 2) - target).square().mean(1).sum()
        metrics = {"loss/critic": loss, "value/target": target.mean(), "latent/spread": latent_spread(code.latent)}
        if not s.auxiliary_rate:
            auxiliary, terms = self.representation.losses(batch, code, later if s.n_step == 1 else None)
            loss, metrics = loss + auxiliary, terms | metrics
        return loss, metrics, code.first(count)

    def _step_auxiliary(self, numbers: Tensor) -> Metrics:
        s = self.settings
        loss, terms = self._auxiliary_losses(
            self._read(self.replay.sample(s.auxiliary_batch) if s.auxiliary_batch else numbers)
        )
        self._descend("auxiliary", loss, s.auxiliary_grad_norm)
        return terms
