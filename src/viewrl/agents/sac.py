"""Soft actor-critic from pixels, in the form that SAC-AE, CURL and their successors share."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.agents.agent import Agent, Policy
from viewrl.agents.representation import Metrics, Representation, latent_spread
from viewrl.data.batch import Observation, Spaces
from viewrl.nets.encoder import Code, projection
from viewrl.nets.layers import frozen_copy, initialize, mlp, move_towards, trainable
from viewrl.spec.settings import Settings


def squash(mean: Tensor, log_std: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """The action tanh(mean + std * noise), and its log-probability."""
    raw = mean + log_std.exp() * noise
    gaussian = -0.5 * noise.square() - log_std - 0.5 * math.log(2 * math.pi)
    slope = 2 * (math.log(2) - raw - F.softplus(-2 * raw))  # log(1 - tanh^2), exact for large values too
    return raw.tanh(), (gaussian - slope).sum(-1)


class Actor(nn.Module):
    """Projects the encoder's features by itself, and sends no gradient back into them."""

    def __init__(self, settings: Settings, feature_dim: int, action_dim: int) -> None:
        super().__init__()
        s = self.settings = settings.sac
        pixels = settings.env.observation == "pixels"
        self.projection = projection(settings.encoder, feature_dim) if pixels else nn.Identity()
        width = settings.encoder.dim if pixels else feature_dim
        self.net = initialize(mlp(width, s.hidden, s.hidden, 2 * action_dim), "orthogonal")

    def forward(self, code: Code) -> tuple[Tensor, Tensor]:
        """The mean and log std before the tanh."""
        low, high = self.settings.log_std_min, self.settings.log_std_max
        mean, raw = self.net(self.projection(code.features.detach())).chunk(2, dim=-1)
        return mean, low + 0.5 * (high - low) * (raw.tanh() + 1)

    def sample(self, code: Code) -> tuple[Tensor, Tensor]:
        """An action and its log-probability."""
        mean, log_std = self(code)
        return squash(mean, log_std, torch.randn_like(mean))


class Critic(nn.Module):
    """Two Q functions."""

    def __init__(self, state_dim: int, action_dim: int, hidden: int) -> None:
        super().__init__()
        self.heads = nn.ModuleList(mlp(state_dim + action_dim, hidden, hidden, 1) for _ in range(2))
        initialize(self, "orthogonal")

    def forward(self, state: Tensor, action: Tensor) -> Tensor:
        """[batch, 2]."""
        pair = torch.cat([state, action], dim=-1)
        return torch.cat([head(pair) for head in self.heads], dim=-1)


class SAC(Agent):
    """One update per agent step. The critic's and the auxiliary losses train the encoder; the actor's does not."""

    def __init__(self, settings: Settings, spaces: Spaces, representation: Representation) -> None:
        super().__init__(settings, spaces, representation)
        s = self.settings = settings.sac
        self.action_dim = spaces.action_dim
        representation.keep_target()
        self.actor = Actor(settings, representation.encoder.feature_dim, spaces.action_dim)
        self.critic = Critic(representation.encoder.state_dim, spaces.action_dim, s.hidden)
        self.target_critic = frozen_copy(self.critic)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(s.temperature)))
        self.to(self.replay.device)
        encoder, others = trainable(representation.encoder), representation.own_parameters()
        if s.auxiliary_rate:
            groups = [(encoder, s.auxiliary_encoder_rate), (others, s.auxiliary_rate)]
            self._adam("auxiliary", [{"params": group, "lr": s.lr * rate} for group, rate in groups if group])
        self._adam("critic", encoder + ([] if s.auxiliary_rate else others) + trainable(self.critic), lr=s.lr)
        temperature = {"params": [self.log_temperature], "lr": s.temperature_lr, "betas": (s.temperature_beta1, 0.999)}
        self._adam("actor", [{"params": trainable(self.actor)}, temperature], lr=s.lr)

    @property
    def _warming_up(self) -> bool:
        return self.replay.valid.stop < self.settings.random_steps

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

    def update(self, progress: float) -> Iterator[Metrics]:
        if self._warming_up:
            return
        s, steps = self.settings, self.replay.valid.stop
        burst = s.first_updates if steps - self.replay.envs < s.random_steps else 0
        for count in range(steps - self.replay.envs - burst, steps):
            loss, metrics, code = self.critic_losses(numbers := self.replay.sample(s.batch, s.n_step))
            self._descend("critic", loss)
            if s.auxiliary_rate:
                numbers = self.replay.sample(s.auxiliary_batch) if s.auxiliary_batch else numbers
                loss, terms = self.representation.losses(self.replay.transitions(numbers))
                self._descend("auxiliary", loss, s.auxiliary_grad_norm)
                metrics |= terms
            if count % s.actor_period == 0:
                loss, terms = self.actor_losses(code)
                self._descend("actor", loss)
                metrics |= terms
            if count % s.target_period == 0:
                move_towards(self.target_critic, self.critic, s.critic_tau)
                self.representation.move_targets(s.encoder_tau)
            self.representation.stepped(progress)
            yield metrics

    def critic_losses(self, numbers: Tensor) -> tuple[Tensor, Metrics, Code]:
        """The critic's loss on these stored transitions, with an auxiliary loss that has no step of its own.

        With several views (DrQ), the target is their mean and the loss their sum. The code is the first view's.
        """
        s, count = self.settings, len(numbers)
        batch = self.replay.transitions(numbers := numbers.repeat(s.views))
        reward, discount, last = self.replay.n_step(numbers, s.n_step, s.discount)
        with torch.no_grad():
            later = self.representation.encode_target(after := batch.next if s.n_step == 1 else self.replay.after(last))
            action, log_probability = self.actor.sample(self.representation.encoder(later.images, after))
            soft_value = self.target_critic(later.state, action).amin(-1) - self.log_temperature.exp() * log_probability
            target = (s.reward_scale * reward + discount * soft_value).view(s.views, count, 1).mean(0)
        code = self.representation.encode(batch.observation, augment=True)
        loss = (self.critic(code.state, batch.action).view(s.views, count, 2) - target).square().mean(1).sum()
        metrics = {"loss/critic": loss, "value/target": target.mean(), "latent/spread": latent_spread(code.latent)}
        if not s.auxiliary_rate:
            auxiliary, terms = self.representation.losses(batch, code, later if s.n_step == 1 else None)
            loss, metrics = loss + auxiliary, terms | metrics
        return loss, metrics, code.first(count)

    def actor_losses(self, code: Code) -> tuple[Tensor, Metrics]:
        """The actor's and the temperature's losses; the entropy aimed at is minus the number of actuators."""
        action, log_probability = self.actor.sample(code)
        temperature, entropy = self.log_temperature.exp(), -log_probability.mean()
        actor_loss = -temperature.detach() * entropy - self.critic(code.state.detach(), action).amin(-1).mean()
        temperature_loss = temperature * (entropy.detach() + self.action_dim)
        return actor_loss + temperature_loss, {
            "loss/actor": actor_loss,
            "loss/temperature": temperature_loss,
            "policy/entropy": entropy,
            "policy/temperature": temperature,
        }
