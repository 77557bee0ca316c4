"""Deterministic steps from a latent state and an action to the next latent state."""

import torch
from torch import Tensor, nn

from viewrl.core.settings import Settings
from viewrl.nets.encoder import min_max
from viewrl.nets.linear import Linear
from viewrl.nets.maps import in_bfloat16


def normed_mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """One hidden layer, with layer normalisation before its ReLU."""
    first = Linear(inputs, hidden)
    return nn.Sequential(first, nn.LayerNorm(hidden), nn.ReLU(inplace=True), Linear(hidden, outputs))


class LatentDynamics(nn.Module):
    """An MLP on a latent vector and an action."""

    def __init__(self, dim: int, action_dim: int, hidden: int) -> None:
        super().__init__()
        self.net = normed_mlp(dim + action_dim, hidden, dim)

    def forward(self, latent: Tensor, action: Tensor) -> Tensor:
        """Predict the next latent state."""
        prediction: Tensor = self.net(torch.cat([latent, action], dim=-1))
        return prediction


class MapDynamics(nn.Module):
    """SPR's convolutional model, for a flattened feature map. The action joins as constant planes."""

    def __init__(
        self, channels: int, side: int, action_dim: int, batch_norm: bool = True, bfloat16: bool = False
    ) -> None:
        super().__init__()
        self.side, self.in_bf16 = side, bfloat16
        self.net = nn.Sequential(
            nn.Conv2d(channels + action_dim, channels, 3, padding=1),
            nn.ReLU(inplace=True),
            # It only ever sees training batches.
            nn.BatchNorm2d(channels, track_running_stats=False) if batch_norm else nn.Identity(),
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(inplace=True),
        )

    def forward(self, latent: Tensor, action: Tensor) -> Tensor:
        """Predict the next latent state."""
        maps = latent.view(len(latent), self.side, self.side, -1)
        planes = action[:, None, None].expand(-1, self.side, self.side, -1)
        with in_bfloat16(latent, self.in_bf16):
            maps = self.net(torch.cat([maps, planes], dim=-1).permute(0, 3, 1, 2))
        return min_max(maps.permute(0, 2, 3, 1).flatten(1).to(latent.dtype))


def make_dynamics(settings: Settings, action_dim: int, hidden: int, batch_norm: bool = True) -> nn.Module:
    """Make the dynamics model that fits the encoder's latent state."""
    if settings.encoder.spatial:
        return MapDynamics(
            settings.encoder.channels[-1],
            settings.feature_size,
            action_dim,
            batch_norm,
            settings.all_convolutions_in_bf16,
        )
    return LatentDynamics(settings.encoder.dim, action_dim, hidden)
