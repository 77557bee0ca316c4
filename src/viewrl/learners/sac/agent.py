"""Soft actor-critic from pixels, in the form that SAC-AE, CURL and their successors share.

Equation numbers are those of "Soft Actor-Critic Algorithms and Applications".
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Spaces, Transitions
from viewrl.learners.agent import Agent, Policy
from viewrl.learners.sac.card import ActorCriticSettings, SACSettings
from viewrl.methods.representation import Metrics, Representation, latent_spread
from viewrl.nets.encoder import Code, projection
from viewrl.nets.layers import frozen_copy, initialize, mlp, move_towards, trainable


def squash(mean: Tensor, log_std: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """The action tanh(mean + std * noise), and its log-probability."""
    raw = mean + log_std.exp() * noise
    gaussian = -0.5 * noise.square() - log_std - 0.5 * math.log(2 * math.pi)
    slope = 2 * (math.log(2) - raw - F.softplus(-2 * raw))  # log(1 - tanh^2), exact for large values too
    return raw.tanh(), (gaussian - slope).sum(-1)


class Actor(nn.Module):
    """Reads the code's features, perhaps through a projection of its own, and sends no gradient back into them."""

    def __init__(self, settings: Settings, feature_dim: int, action_dim: int) -> None:
        super().__init__()
        self.settings: ActorCriticSettings = settings.learner_card.own(settings)
        s = self.settings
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
        """Return both Q values, as [batch, 2]."""
        pair = torch.cat([state, action], dim=-1)
        return torch.cat([head(pair) for head in self.heads], dim=-1)


class SoftActorCritic(Agent):
    """What SAC and SLAC share: the actor, the critics and the temperature, on codes that the subclass makes."""

    def __init__(self, settings: Settings, spaces: Spaces, representation: Representation) -> None:
        super().__init__(settings, spaces, representation)
        self.settings: ActorCriticSettings = settings.learner_card.own(settings)
        self.action_dim, self.pretrained = spaces.action_dim, 0

    def _add_heads(self, settings: Settings, actor_dim: int, state_dim: int) -> None:
        """Make the actor, the critics and the temperature, move the agent to its device, and make the actor's Adam."""
        s = self.settings
        self.actor = Actor(settings, actor_dim, self.action_dim)
        self.critic = Critic(state_dim, self.action_dim, s.hidden, s.init)
        self.target_critic = frozen_copy(self.critic)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(s.temperature)))
        self.to(self.replay.device)
        temperature = {"params": [self.log_temperature], "lr": s.temperature_lr, "betas": (s.temperature_beta1, 0.999)}
        self.make_adam("actor", [{"params": trainable(self.actor)}, temperature], lr=s.lr)

    @property
    def _warming_up(self) -> bool:
        return self.replay.valid.stop < self.settings.random_steps

    @property
    def pretraining(self) -> bool:
        return not self._warming_up and self.pretrained < self.settings.pretraining

    def soft_value(self, acted_on: Code, state: Tensor) -> Tensor:
        """The soft value of a next state by the target critics (Eq. 3). The actor reads the code `acted_on`."""
        action, log_probability = self.actor.sample(acted_on)
        value: Tensor = self.target_critic(state, action).amin(-1) - self.log_temperature.exp() * log_probability
        return value

    def actor_losses(self, code: Code) -> tuple[Tensor, Metrics]:
        """The sum of the actor's loss (Eq. 7) and the temperature's (Eq. 18), which share no parameter."""
        action, log_probability = self.actor.sample(code)
        temperature, entropy = self.log_temperature.exp(), -log_probability.mean()
        value = self.critic(code.state.detach(), action).amin(-1).mean()
        if (variants := self.representation.actor_variants(code)) is not None:
            action, log_probability = self.actor.sample(variants)
            states, share = (
                code.state.detach().repeat(len(action) // len(code.state), 1),
                self.representation.variant_share,
            )
            value = torch.lerp(value, self.critic(states, action).amin(-1).mean(), share)
            entropy = torch.lerp(entropy, -log_probability.mean(), share)
        actor_loss = -temperature.detach() * entropy - value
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

    def _train_actor(self, count: int, code: Code) -> Metrics:
        """Train the actor and the temperature, once in every `actor_period` updates. `count` numbers the update."""
        return {} if count % self.settings.actor_period else self.run_step(self._step_actor, code)

    def _step_actor(self, code: Code) -> Metrics:
        loss, terms = self.actor_losses(code)
        self.descend("actor", loss)
        return terms


class SAC(SoftActorCritic):
    """The critic's and the auxiliary losses train the encoder; the actor's does not."""

    settings: SACSettings
    compilable = ("_critic_losses", "_auxiliary_losses", "actor_losses")

    def __init__(self, settings: Settings, spaces: Spaces, representation: Representation) -> None:
        super().__init__(settings, spaces, representation)
        s, state_dim = self.settings, representation.encoder.state_dim
        self._has_plugin = settings.plugin.trains
        representation.keep_target()
        self._add_heads(settings, representation.encoder.feature_dim if s.actor_projection else state_dim, state_dim)
        encoder, others = trainable(representation.encoder), representation.own_parameters()
        if s.auxiliary_rate:
            groups = [(encoder, s.auxiliary_encoder_rate), (others, s.auxiliary_rate)]
            self._auxiliary_rates = [s.lr * rate for group, rate in groups if group]
            self.make_adam("auxiliary", [{"params": group} for group, _ in groups if group])
            self.set_rates("auxiliary", self._auxiliary_rates)
            self.make_adam("critic", encoder + trainable(self.critic), lr=s.lr)
        else:  # the auxiliary loss is added to the critic's
            self.make_adam("critic", encoder + others + trainable(self.critic), lr=s.lr)

    @torch.no_grad()
    def act(self, observation: Observation) -> Tensor:
        if self._warming_up:
            return 2 * torch.rand(self.replay.envs, self.action_dim, device=self.replay.device) - 1
        return self.actor.sample(self.representation.encode(observation))[0]

    def policy(self) -> Policy:
        return lambda observation: self.actor(self.representation.encode(observation))[0].tanh()

    @torch.no_grad()
    def value(self, observation: Observation) -> Tensor:
        """The estimated value, in the units of the rewards that it learns from."""
        code = self.representation.encode(observation)
        values: Tensor = self.critic(code.state, self.actor(code)[0].tanh())
        return values.amin(-1)

    def pretrain(self) -> Metrics:
        """Take one gradient step on the auxiliary loss alone."""
        terms = self._train_auxiliary(self.replay.sample(self.settings.batch))
        self.representation.stepped(0)
        self.pretrained += 1
        return terms

    def update(self, progress: float) -> Iterator[Metrics]:
        if self._warming_up or self.pretraining:
            return
        s, steps = self.settings, self.replay.valid.stop
        first = (steps - self.replay.envs) // s.update_period
        if steps - self.replay.envs < s.random_steps:  # the random steps have just ended
            first -= s.first_updates
        for count in range(first, steps // s.update_period):
            numbers = self.replay.sample(s.batch, s.n_step)
            metrics, code = self.run_step(self._step_critic, numbers)
            if s.auxiliary_rate:
                factor = self.representation.rate_factor(max(0, count - s.random_steps // s.update_period), progress)
                self.set_rates("auxiliary", [rate * factor for rate in self._auxiliary_rates])
                metrics |= self._train_auxiliary(numbers)
            metrics |= self._train_actor(count, code)
            if count % s.target_period == 0:
                move_towards(self.target_critic, self.critic, s.critic_tau)
                self.representation.move_targets(s.encoder_tau)
            self.representation.stepped(progress)
            yield metrics

    def critic_losses(self, numbers: Tensor) -> tuple[Tensor, Metrics, Code]:
        """The critic's loss (Eq. 5) on these stored transitions, plus an auxiliary loss that has no step of its own.

        With several augmentations of each sample (DrQ), the target is their mean and the loss is their sum. The
        returned code is that of the first augmentation.
        """
        s, numbers = self.settings, numbers.repeat(self.settings.views)
        batch = self.replay.transitions(numbers) if s.auxiliary_rate else self.read_transitions(numbers)
        reward, discount, last = self.replay.n_step(numbers, s.n_step, s.discount)
        after = batch.next if s.n_step == 1 else self.replay.after(last)
        return self._critic_losses(batch, reward, discount, after)

    def _critic_losses(
        self, batch: Transitions, reward: Tensor, discount: Tensor, after: Observation
    ) -> tuple[Tensor, Metrics, Code]:
        s, count = self.settings, len(reward) // self.settings.views
        with torch.no_grad():
            next_code = self.representation.encode_target(after)
            # The actor reads the online encoder's features, and the target critics the target encoder's.
            soft_value = self.soft_value(self.representation.encoder(next_code.images, after), next_code.state)
            target = (s.reward_scale * reward + discount * soft_value).view(s.views, count, 1).mean(0)
        code = self.representation.encode(batch.observation, augment=True)
        loss = (self.critic(code.state, batch.action).view(s.views, count, 2) - target).square().mean(1).sum()
        if (states := self.representation.critic_variants(batch.observation, code)) is not None:
            values = self.critic(states, batch.action.expand(len(states), -1, -1)).view(-1, s.views, count, 2)
            loss = torch.lerp(loss, (values - target).square().mean((0, 2)).sum(), self.representation.variant_share)
        metrics = {"loss/critic": loss, "value/target": target.mean(), "latent/spread": latent_spread(code.latent)}
        if not s.auxiliary_rate:
            auxiliary, terms = self.representation.losses(batch, code, next_code if s.n_step == 1 else None)
            loss, metrics = loss + auxiliary, terms | metrics
        code = code.first(count)
        if self.fast_path is not None and not self._has_plugin:
            # A fast path copies this code for the actor's step, in which only a plugin could read the images.
            code = replace(code, images=code.images.new_empty(0))
        return loss, metrics, code

    def _step_critic(self, numbers: Tensor) -> tuple[Metrics, Code]:
        loss, metrics, code = self.critic_losses(numbers)
        self.descend("critic", loss)
        return metrics, code

    def _train_auxiliary(self, numbers: Tensor) -> Metrics:
        """Train on the critic's transitions, unless the auxiliary loss has a batch of its own."""
        size = self.settings.auxiliary_batch
        return self.run_step(self._step_auxiliary, self.replay.sample(size) if size else numbers)

    def _step_auxiliary(self, numbers: Tensor) -> Metrics:
        loss, terms = self._auxiliary_losses(self.read_transitions(numbers))
        self.descend("auxiliary", loss, self.settings.auxiliary_grad_norm)
        return terms
