"""SLAC, from "Stochastic Latent Actor-Critic: Deep Reinforcement Learning with a Latent Variable Model"."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Sequences, Spaces, Step
from viewrl.learners.agent import Policy
from viewrl.learners.recurrent import Memory, image_error
from viewrl.learners.sac.agent import SoftActorCritic
from viewrl.learners.slac.card import SLACSettings
from viewrl.methods.representation import Metrics, Representation
from viewrl.nets.encoder import Code, world_decoder
from viewrl.nets.gaussian import Normal
from viewrl.nets.layers import initialize, masked_mean, mlp, move_towards, trainable


class Conditional(nn.Module):
    """A Gaussian, given some vectors."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.net = mlp(inputs, hidden, hidden, 2 * outputs, activation="leaky-relu")

    def forward(self, *given: Tensor) -> Normal:
        """Return the distribution given these vectors."""
        return Normal.of(self.net(torch.cat(given, dim=-1)), 1e-5)


class TwoLevelModel(nn.Module):
    """A state is z1 followed by z2. Prior and posterior share z2's conditionals, so only z1 has a divergence."""

    def __init__(self, settings: SLACSettings, feature_dim: int, action_dim: int) -> None:
        super().__init__()
        low, high, hidden = settings.latent1, settings.latent2, settings.model_hidden
        self.low, self.state_dim = low, low + high
        self.first_posterior = Conditional(feature_dim, hidden, low)
        self.posterior = Conditional(feature_dim + high + action_dim, hidden, low)
        self.prior = Conditional(high + action_dim, hidden, low)
        self.first_lift = Conditional(low, hidden, high)
        self.lift = Conditional(low + high + action_dim, hidden, high)
        self.reward = Conditional(2 * self.state_dim + action_dim, hidden, 1)

    def filter(self, features: Tensor, actions: Tensor, inside: Tensor) -> tuple[Tensor, Tensor]:
        """[time, batch] posterior states and their divergences. A state that no real step led to is a first one."""
        first = self.first_posterior(features)
        starts = torch.cat([low := first.sample(), self.first_lift(low).sample()], dim=-1)
        from_start = first.divergence(Normal(torch.zeros_like(low), torch.ones_like(low)))
        path, posteriors = [starts[0]], []
        for feature, action, real, start in zip(features[1:], actions, inside, starts[1:], strict=True):
            posteriors.append(posterior := self.posterior(feature, path[-1][:, self.low :], action))
            path.append(torch.where(real[:, None], self._complete(posterior, path[-1], action), start))
        states, posterior = torch.stack(path), Normal(*(torch.stack(part) for part in zip(*posteriors, strict=True)))
        from_step = posterior.divergence(self.prior(states[:-1, :, self.low :], actions))
        return states, torch.cat([from_start[:1], torch.where(inside, from_step, from_start[1:])])

    def imagine(self, state: Tensor, action: Tensor) -> Tensor:
        """Sample the next state from the prior, without an observation."""
        return self._complete(self.prior(state[:, self.low :], action), state, action)

    def _complete(self, low: Normal, state: Tensor, action: Tensor) -> Tensor:
        return torch.cat([z1 := low.sample(), self.lift(z1, state[:, self.low :], action).sample()], dim=-1)


def histories(features: Tensor, batch: Sequences) -> Tensor:
    """What the actor reads at each sequence's end: features and actions by turns, with zeros before the episode."""
    pairs = torch.cat([features[1:-1] * batch.inside[1:, :, None], batch.actions[1:]], dim=-1)
    return torch.cat([pairs.transpose(0, 1).flatten(1), features[-1]], dim=-1)


class SLAC(SoftActorCritic):
    """The critics read a latent sample, and the actor the recent history. Neither sends a gradient into the model."""

    settings: SLACSettings
    compilable = ("model_losses", "critic_losses", "actor_losses")

    def __init__(self, settings: Settings, spaces: Spaces, representation: Representation) -> None:
        super().__init__(settings, spaces, representation)
        s, features, init = self.settings, representation.encoder.state_dim, settings.encoder.init
        self.model = initialize(TwoLevelModel(s, features, spaces.action_dim), init)
        channels = spaces.background.shape[0] * spaces.background.shape[1] * settings.env.frame_stack
        self.decoder = initialize(world_decoder(settings, self.model.state_dim, channels, []), init)
        history = (s.sequence - 2) * (features + spaces.action_dim) + features
        self.memory = Memory(settings.env.parallel, history, spaces.action_dim)
        self._add_heads(settings, history, self.model.state_dim)
        self.make_adam("model", trainable(representation, self.model, self.decoder), lr=s.model_lr)
        self.make_adam("critic", trainable(self.critic), lr=s.lr)

    def act(self, observation: Observation) -> Tensor:
        return self.memory.act(observation, self._perceive, self._explore)

    def policy(self) -> Policy:
        return self.memory.policy(self._perceive, lambda history: self.actor(_code(history, history))[0].tanh())

    def observe(self, step: Step) -> None:
        super().observe(step)
        self.memory.forget(step.done)

    def pretrain(self) -> Metrics:
        """Take one gradient step on the model alone."""
        self.pretrained += 1
        return self.run_step(self._step_model, self.replay.sample(self.settings.model_batch))

    def update(self, progress: float) -> Iterator[Metrics]:
        if self._warming_up or self.pretraining:
            return
        s, steps = self.settings, self.replay.valid.stop
        for count in range(steps - self.replay.envs, steps):
            metrics = self.run_step(self._step_model, self.replay.sample(s.model_batch))
            terms, code = self.run_step(self._step_critic, self.replay.sample(s.batch))
            metrics |= terms | self._train_actor(count, code)
            if count % s.target_period == 0:
                move_towards(self.target_critic, self.critic, s.critic_tau)
            yield metrics

    def model_losses(self, batch: Sequences) -> tuple[Tensor, Metrics]:
        """The negative ELBO of a sequence, without its constants. The terms are means per step."""
        s, present = self.settings, batch.present
        code = self.representation.encode(batch.observations, augment=True)
        states, divergence = self.model.filter(code.state.view(*present.shape, -1), batch.actions, batch.inside)
        image = image_error(self.decoder(states.flatten(0, 1)), code.images).view_as(present)
        predicted = self.model.reward(states[:-1], batch.actions, states[1:])
        reward = predicted.surprise(s.reward_scale * batch.rewards[..., None])
        total = ((image / s.decoder_variance + divergence) * present).sum() + (reward * batch.inside).sum()
        return total / present.shape[1], {
            "loss/image": masked_mean(image, present),
            "loss/reward": masked_mean(reward, batch.inside),
            "loss/divergence": masked_mean(divergence, present),
        }

    def critic_losses(self, batch: Sequences) -> tuple[Tensor, Metrics, Code]:
        """The critics' loss on each sequence's last step. The code is that of its end, for the actor's loss."""
        s = self.settings
        with torch.no_grad():
            features = self.representation.encode(batch.observations, augment=True).state.view(*batch.present.shape, -1)
            states = self.model.filter(features, batch.actions, batch.inside)[0]
            code = _code(histories(features, batch), states[-1])
            discount = s.discount * ~batch.terminated[-1]
            target = s.reward_scale * batch.rewards[-1] + discount * self.soft_value(code, code.state)
        loss = (self.critic(states[-2], batch.actions[-1]) - target[:, None]).square().mean(0).sum()
        return loss, {"loss/critic": loss, "value/target": target.mean()}, code

    @torch.no_grad()
    def imagine_images(self, seen: Observation, actions: Tensor) -> Tensor:
        """Decode the observations `seen`, and then the open-loop predictions for the remaining actions."""
        features, actions = self.representation.encode(seen).state[:, None], actions[:, None]
        known = len(features) - 1
        inside = torch.ones_like(actions[:known, :, 0], dtype=torch.bool)
        states = list(self.model.filter(features, actions[:known], inside)[0])
        for action in actions[known:]:
            states.append(self.model.imagine(states[-1], action))
        images: Tensor = self.decoder(torch.cat(states))
        return images

    def _step_model(self, ends: Tensor) -> Metrics:
        loss, terms = self.model_losses(self.replay.sequences(ends, self.settings.sequence - 1))
        self.descend("model", loss)
        return terms

    def _step_critic(self, ends: Tensor) -> tuple[Metrics, Code]:
        loss, terms, code = self.critic_losses(self.replay.sequences(ends, self.settings.sequence - 1))
        self.descend("critic", loss)
        return terms, code

    def _perceive(self, history: Tensor, action: Tensor, observation: Observation) -> Tensor:
        longer = torch.cat([history, action, self.representation.encode(observation).state], dim=-1)
        return longer[:, -history.shape[1] :]

    def _explore(self, history: Tensor) -> Tensor:
        if self._warming_up:
            return 2 * torch.rand_like(self.memory.action) - 1
        return self.actor.sample(_code(history, history))[0]


def _code(history: Tensor, state: Tensor) -> Code:
    return Code(images=history[:, :0], features=history, latent=state, state=state)
