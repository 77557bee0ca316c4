"""DrQ-v2, from "Mastering Visual Continuous Control: Improved Data-Augmented Reinforcement Learning"."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Spaces, Transitions
from viewrl.learners.agent import Agent, Policy
from viewrl.learners.drq_v2.card import DrQv2Settings
from viewrl.methods.representation import Metrics, Representation, latent_spread
from viewrl.nets.layers import frozen_copy, initialize, mlp, move_towards, trainable
from viewrl.nets.linear import Linear

_ACTION_LIMIT = 1 - 1e-6


def with_noise(mean: Tensor, std: Tensor | float, clip: float | None = None) -> Tensor:
    """Add Gaussian noise and clamp to the action range. The gradient passes straight through the clamp."""
    noise = std * torch.randn_like(mean)
    action = mean + (noise if clip is None else noise.clamp(-clip, clip))
    return action + (action.clamp(-_ACTION_LIMIT, _ACTION_LIMIT) - action).detach()


def trunk(inputs: int, width: int) -> nn.Sequential:
    """The layer with which a network reads the encoder's features."""
    return nn.Sequential(Linear(inputs, width), nn.LayerNorm(width), nn.Tanh())


class Critic(nn.Module):
    """Two Q functions on one trunk."""

    def __init__(self, settings: DrQv2Settings, state_dim: int, action_dim: int) -> None:
        super().__init__()
        self.trunk = trunk(state_dim, settings.trunk)
        widths = (settings.trunk + action_dim, settings.hidden, settings.hidden, 1)
        self.heads = nn.ModuleList(mlp(*widths) for _ in range(2))

    def forward(self, state: Tensor, action: Tensor) -> Tensor:
        """Return both Q values, as [batch, 2]."""
        inputs = torch.cat([self.trunk(state), action], dim=-1)
        return torch.cat([head(inputs) for head in self.heads], dim=-1)


class DrQv2(Agent):
    """The critic's loss trains the encoder, and the actor's does not. Only the critic has a target network."""

    compilable = ("critic_losses", "actor_losses")

    def __init__(self, settings: Settings, spaces: Spaces, representation: Representation) -> None:
        super().__init__(settings, spaces, representation)
        self.settings: DrQv2Settings = settings.drq_v2
        s, state_dim, self.action_dim = self.settings, representation.encoder.state_dim, spaces.action_dim
        policy = mlp(s.trunk, s.hidden, s.hidden, self.action_dim)
        self.actor = initialize(nn.Sequential(trunk(state_dim, s.trunk), policy), "orthogonal")
        self.critic = initialize(Critic(s, state_dim, self.action_dim), "orthogonal")
        self.target_critic = frozen_copy(self.critic)
        self.to(self.replay.device)
        self.make_adam("critic", trainable(representation, self.critic), lr=s.lr)
        self.make_adam("actor", trainable(self.actor), lr=s.actor_lr or s.lr)

    @property
    def noise_std(self) -> float:
        """The present standard deviation of the action noise."""
        s = self.settings
        share = min(1.0, self.replay.valid.stop / s.noise_steps)
        return s.noise_start + share * (s.noise_end - s.noise_start)

    @torch.no_grad()
    def act(self, observation: Observation) -> Tensor:
        if self.replay.valid.stop < self.settings.random_steps:
            return 2 * torch.rand(self.replay.envs, self.action_dim, device=self.replay.device) - 1
        return with_noise(self.policy()(observation), self.noise_std)

    def policy(self) -> Policy:
        return lambda observation: self.actor(self.representation.encode(observation).state).tanh()

    @torch.no_grad()
    def value(self, observation: Observation) -> Tensor:
        """The estimated value, in the units of the rewards that it learns from."""
        state = self.representation.encode(observation).state
        values: Tensor = self.critic(state, self.actor(state).tanh())
        return values.amin(-1)

    def update(self, progress: float) -> Iterator[Metrics]:
        s, steps = self.settings, self.replay.valid.stop
        if steps < s.random_steps:
            return
        due = steps // s.update_period - (steps - self.replay.envs) // s.update_period
        for _ in range(due):
            metrics = self.run_step(self.train_step, self.replay.sample(s.batch, s.n_step), self.scalar(self.noise_std))
            self.representation.stepped(progress)
            yield metrics

    def train_step(self, numbers: Tensor, std: Tensor) -> Metrics:
        """One update of the critics, the actor and the target, on these stored transitions."""
        s = self.settings
        reward, discount, last = self.replay.n_step(numbers, s.n_step, s.discount)
        batch, after = self.read_transitions(numbers), self.replay.after(last)
        loss, metrics, state = self.critic_losses(batch, reward, discount, after, std)
        self.descend("critic", loss)
        loss, actor_metrics = self.actor_losses(state.detach(), std)
        self.descend("actor", loss)
        move_towards(self.target_critic, self.critic, s.critic_tau)
        return metrics | actor_metrics | {"policy/noise": std}

    def critic_losses(
        self, batch: Transitions, reward: Tensor, discount: Tensor, after: Observation, std: Tensor
    ) -> tuple[Tensor, Metrics, Tensor]:
        """Both critics' squared errors against the n-step target, with any auxiliary loss; and the encoded batch.

        `reward` is the n-step return, and `discount` weighs the value of the observation `after` it.
        """
        s = self.settings
        with torch.no_grad():
            next_state = self.representation.encode(after, augment=True).state
            next_action = with_noise(self.actor(next_state).tanh(), std, s.noise_clip)
            target = s.reward_scale * reward + discount * self.target_critic(next_state, next_action).amin(-1)
        code = self.representation.encode(batch.observation, augment=True)
        loss = (self.critic(code.state, batch.action) - target[:, None]).square().mean(0).sum()
        auxiliary, terms = self.representation.losses(batch, code)
        metrics = {"loss/critic": loss, "value/target": target.mean(), "latent/spread": latent_spread(code.latent)}
        return loss + auxiliary, terms | metrics, code.state

    def actor_losses(self, state: Tensor, std: Tensor) -> tuple[Tensor, Metrics]:
        """The deterministic policy gradient through the smaller of the two Q values.

        An actor that saturates its tanh gets no gradient, and keeps one action for long. The optional penalty on the
        tanh's input prevents that; it is not the authors'.
        """
        s, before_tanh = self.settings, self.actor(state)
        action = with_noise(before_tanh.tanh(), std, s.noise_clip)
        loss = -self.critic(state, action).amin(-1).mean()
        return loss + s.saturation_weight * before_tanh.square().mean(), {"loss/actor": loss}
