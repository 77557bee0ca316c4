"""ATC, from "Decoupling Representation Learning from Reinforcement Learning"."""

import math

from torch import Tensor

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Spaces, Transitions
from viewrl.methods.atc.card import ATCSettings
from viewrl.methods.representation import Metrics, Representation, picking_own
from viewrl.methods.sequences import last_observations
from viewrl.nets.encoder import Code, Encoder, StackedEncoder
from viewrl.nets.layers import frozen_copy, masked_mean, mlp, move_towards
from viewrl.nets.linear import Linear


class DecoupledEncoder(StackedEncoder):
    """Only `features` carry a gradient to the convolutions, and no learner sends one through those."""

    def forward(self, images: Tensor, observation: Observation) -> Code:
        """Encode all views in one pass."""
        maps, features = self.convolve(images, observation)
        if self.projection is None:
            return Code(images, features, maps.detach(), features.detach())
        latent = self.projection(features.detach())
        return Code(images, features, latent, latent)


class ATC(Representation):
    """An anchor must pick out its own later observation among the batch's, by a bilinear similarity."""

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        self.settings: ATCSettings = settings.atc
        s = self.settings
        self.compressor, self.predictor = Linear(self.encoder.feature_dim, s.width), mlp(s.width, s.hidden, s.width)
        self.bilinear = Linear(s.width, s.width, bias=False)
        self.key_encoder, self.target_compressor = frozen_copy(self.encoder), frozen_copy(self.compressor)

    def build_encoder(self, settings: Settings, spaces: Spaces, views: int, channels: int) -> Encoder:
        return (DecoupledEncoder if settings.atc.decoupled else StackedEncoder)(
            settings, views, channels, spaces.extra_dim
        )

    def reads_ahead(self, batch: int) -> tuple[int, int]:
        return self.settings.offset, batch

    def rate_factor(self, updates: int, progress: float) -> float:
        return (1 + math.cos(math.pi * progress)) / 2 if self.settings.cosine_decay else 1.0

    def stepped(self, progress: float) -> None:
        move_towards(self.key_encoder, self.encoder, self.settings.momentum)
        move_towards(self.target_compressor, self.compressor, self.settings.momentum)

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """An anchor whose episode ends before its positive is left out."""
        window = batch.window(self.settings.offset)
        keys = self.target_compressor(
            self.encode_augmented_target(last_observations(window), self.key_encoder).features
        )
        anchors = self.compressor(code.features)
        loss = masked_mean(picking_own(self.bilinear(anchors + self.predictor(anchors)) @ keys.T), window.inside[-1])
        return self.settings.weight * loss, {"loss/contrastive": loss}
