"""MAD, from "Merging and Disentangling Views in Visual Reinforcement Learning for Robotic Manipulation"."""

from dataclasses import dataclass

import torch
from torch import Tensor

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Spaces
from viewrl.data.pixels import per_sample
from viewrl.methods.representation import Representation
from viewrl.nets.encoder import Code, Convolutions, Encoder, projection
from viewrl.nets.layers import move_towards


@dataclass(frozen=True)
class MergedCode(Code):
    """`features` are those of all views together."""

    single_features: Tensor  # [batch, views, width]: as they would be with each view alone


class MergingEncoder(Encoder):
    """The sum of the views' features. A view that is missing adds nothing, so one camera is enough to act on."""

    layout = "per-view"

    def __init__(self, settings: Settings, channels: int, extra_dim: int) -> None:
        super().__init__(settings)
        self.convolutions = Convolutions(settings, channels)
        self.feature_dim, self.latent_dim = self.convolutions.width + extra_dim, settings.encoder.dim
        self.state_dim = self.latent_dim
        self.projection = projection(settings.encoder, self.feature_dim)

    def forward(self, images: Tensor, observation: Observation) -> Code:
        """Encode each view by itself."""
        batch, views = images.shape[:2]
        maps = per_sample(self.convolutions, images.flatten(0, 1), blind=self.blind)
        maps = torch.unflatten(maps, 0, (batch, views)) * ~observation.missing[..., None]
        features = torch.cat([maps.sum(1), observation.extra], dim=-1)
        single = torch.cat([maps, observation.extra[:, None].expand(-1, views, -1)], dim=-1)
        latent = self.projection(features)
        return MergedCode(images, features, latent, latent, single)


class MAD(Representation):
    """The targets come from the merged features alone."""

    encoder: MergingEncoder

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        self.variant_share = settings.mad.share

    def build_encoder(self, settings: Settings, spaces: Spaces, views: int, channels: int) -> Encoder:
        return MergingEncoder(settings, channels, spaces.extra_dim)

    def move_targets(self, tau: float) -> None:
        """Only the critic's linear layer has a target network. The convolutions are the online ones."""
        super().move_targets(tau)
        if isinstance(self.target_encoder, MergingEncoder):
            move_towards(self.target_encoder.convolutions, self.encoder.convolutions, 1)

    def critic_variants(self, observation: Observation, code: Code) -> Tensor | None:
        assert isinstance(code, MergedCode)
        states: Tensor = self.encoder.projection(code.single_features.transpose(0, 1))
        return states

    def actor_variants(self, code: Code) -> Code | None:
        assert isinstance(code, MergedCode)
        features = code.single_features.detach().transpose(0, 1).flatten(0, 1)
        latent = self.encoder.projection(features)
        return Code(code.images, features, latent, latent)
