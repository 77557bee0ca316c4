"""Fuse2Control, from "Information-Theoretic State Space Model for Multi-View Reinforcement Learning"."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Spaces, Transitions
from viewrl.methods.f2c.card import F2CSettings
from viewrl.methods.representation import Metrics, Representation, picking_own
from viewrl.nets.encoder import Code, Convolutions, Encoder, decoder, projection
from viewrl.nets.linear import Linear


class Gaussian(NamedTuple):
    """A diagonal Gaussian."""

    mean: Tensor
    log_variance: Tensor

    @classmethod
    def of(cls, outputs: Tensor) -> "Gaussian":
        """Split a network's output. The log variance is bounded softly, so that no precision overflows."""
        mean, raw = outputs.chunk(2, dim=-1)
        return cls(mean, 10 * (raw / 10).tanh())

    def divergence(self, other: "Gaussian") -> Tensor:
        """KL(self || other), summed over the last axis."""
        ratio = self.log_variance - other.log_variance
        return 0.5 * (ratio.exp() - ratio - 1 + (self.mean - other.mean).square() / other.log_variance.exp()).sum(-1)


def fuse(views: Gaussian, present: Tensor, prior: Gaussian, continuing: Tensor) -> Gaussian:
    """Weight [batch, views, dim] Gaussians and the prior by their precisions. An episode's start has no prior."""
    precisions = (-views.log_variance).exp() * present[..., None]
    prior_precision = (-prior.log_variance).exp() * continuing
    total = precisions.sum(1) + prior_precision + 1e-8
    return Gaussian(((precisions * views.mean).sum(1) + prior_precision * prior.mean) / total, -total.log())


class StateSpaceEncoder(Encoder):
    """A recurrent encoder. Its memory holds the last state's mean, the last action, and a flag that is 0 at a reset."""

    def __init__(self, settings: Settings, spaces: Spaces, views: int, channels: int) -> None:
        super().__init__(settings)
        s, self.latent_dim = settings.f2c, settings.f2c.latent
        nets = [Convolutions(settings, channels) for _ in range(views)]
        self.views = nn.ModuleList(nn.Sequential(net, Linear(net.width, 2 * s.latent)) for net in nets)
        self.memory_dim = s.latent + spaces.action_dim + 1
        self.transition = nn.Sequential(
            *(Linear(s.latent + spaces.action_dim, s.hidden), nn.LeakyReLU(0.1)),
            *(Linear(s.hidden, s.hidden), nn.LeakyReLU(0.1)),
            Linear(s.hidden, 2 * s.latent),
        )
        self.feature_dim, self.state_dim = s.latent + spaces.extra_dim, settings.encoder.dim
        self.projection = projection(settings.encoder, self.feature_dim)

    def per_view(self, images: Tensor) -> Gaussian:
        """Each camera's own belief about the state, as a [batch, views, dim] Gaussian."""
        return Gaussian.of(torch.stack([net(images[:, view]) for view, net in enumerate(self.views)], dim=1))

    def forward(self, images: Tensor, observation: Observation) -> Code:
        """The policy reads the fused mean. A missing view is left out."""
        memory = images.new_zeros(len(images), self.memory_dim) if observation.memory is None else observation.memory
        prior = Gaussian.of(self.transition(memory[:, :-1]))
        latent = fuse(self.per_view(images), ~observation.missing, prior, memory[:, -1:]).mean
        features = torch.cat([latent, observation.extra], dim=-1)
        return Code(images, features, latent, self.projection(features))


class F2C(Representation):
    """Trained beside PPO, on as many frames a step as the minibatch has samples."""

    settings: F2CSettings
    encoder: StateSpaceEncoder

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        s, (views, channels) = settings.f2c, spaces.background.shape[:2]
        self.settings, self.memory_dim = s, self.encoder.memory_dim
        channels *= settings.env.frame_stack
        self.decoders = nn.ModuleList(decoder(settings, s.latent, channels) for _ in range(views))
        self.context, self.candidate = Linear(s.latent + spaces.action_dim, s.latent), Linear(s.latent, s.latent)

    def build_encoder(self, settings: Settings, spaces: Spaces, views: int, channels: int) -> Encoder:
        return StateSpaceEncoder(settings, spaces, views, channels)

    def policy_layers(self) -> list[nn.Module]:
        return [self.encoder.projection]

    def remember(self, code: Code, action: Tensor) -> Tensor:
        return F.pad(torch.cat([code.latent, action], dim=-1), (0, 1), value=1.0)

    def reads_ahead(self, batch: int) -> tuple[int, int]:
        return self.settings.sequence - 1, max(2, batch // self.settings.sequence)

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """Each sequence starts without memory. Steps past an episode's end and missing views are masked."""
        length, views = self.settings.sequence, len(self.decoders)
        steps, count = self.reads_ahead(len(batch.action))
        window = batch.window(steps, count)
        images = torch.cat([code.images[:count], self.preprocess(window.after.pixels, augment=True)])
        present = ~torch.cat([batch.observation.first(count).missing, window.after.missing])
        states, divergence = self._filter(self.encoder.per_view(images), present, window.actions)

        decoded = torch.stack([net(states.flatten(0, 1)) for net in self.decoders], dim=1)
        error = ((decoded - images).square().sum((2, 3, 4)) * present).sum(1).view(length, count)
        error = self.preprocess.squared_unit * error
        scores = self.context(torch.cat([states[:-1], window.actions], dim=-1)) @ self.candidate(states[1:]).mT
        contrastive = F.pad(picking_own(scores), (0, 0, 1, 0))

        inside = F.pad(window.inside, (0, 0, 1, 0), value=True)
        error, contrastive, divergence = ((x * inside).sum() / inside.sum() for x in (error, contrastive, divergence))
        total = (views * (self.settings.beta * error + contrastive) + divergence) / (views + 1)
        return total, {"loss/reconstruction": error, "loss/contrastive": contrastive, "loss/divergence": divergence}

    def _filter(self, views: Gaussian, present: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """[time, batch] sampled states, and their divergences from each view and from the prior."""
        count = actions.shape[1]
        prior = Gaussian(*torch.zeros(2, count, self.settings.latent, device=actions.device))
        states: list[Tensor] = []
        divergences = []
        for time in range(len(actions) + 1):
            now = slice(time * count, (time + 1) * count)
            seen = Gaussian(views.mean[now], views.log_variance[now])
            if time:
                prior = Gaussian.of(self.encoder.transition(torch.cat([states[-1], actions[time - 1]], dim=-1)))
            fused = fuse(seen, present[now], prior, torch.full_like(prior.mean, float(time > 0)))
            states.append(fused.mean + (fused.log_variance / 2).exp() * torch.randn_like(fused.mean))
            from_views = Gaussian(fused.mean[:, None], fused.log_variance[:, None]).divergence(seen)
            divergences.append((from_views * present[now]).sum(1) + fused.divergence(prior))
        return torch.stack(states), torch.stack(divergences)
