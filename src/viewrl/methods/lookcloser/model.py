"""LookCloser, from "Look Closer: Bridging Egocentric and Third-Person Views with Transformers for Robotic
Manipulation". The original has two views; here every view attends to every other.
"""

from itertools import permutations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Spaces
from viewrl.methods.representation import Representation
from viewrl.nets.encoder import Code, Convolutions, Encoder, projection
from viewrl.nets.layers import initialize
from viewrl.nets.linear import Linear


class CrossAttention(nn.Module):
    """Each position of one [batch, positions, channels] map attends to all positions of another."""

    def __init__(self, positions: int, channels: int, hidden: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm([positions, channels]) for _ in range(4))
        self.query, self.key, self.value = (Linear(channels, channels) for _ in range(3))
        self.mlp = nn.Sequential(Linear(channels, hidden), nn.GELU(), Linear(hidden, channels))

    def forward(self, own: Tensor, other: Tensor) -> Tensor:
        """The attention has a residual path, and the MLP has none."""
        own = self.norms[0](own)
        query, key, value = self.query(own), self.key(self.norms[1](other)), self.value(self.norms[2](other))
        attended = F.scaled_dot_product_attention(query[:, None], key[:, None], value[:, None])[:, 0]
        mixed: Tensor = self.mlp(self.norms[3](own + attended))
        return mixed


class CrossViewEncoder(Encoder):
    """A CNN per view and a block per ordered pair of views. A single view attends to itself."""

    def __init__(self, settings: Settings, views: int, channels: int, extra_dim: int) -> None:
        super().__init__(settings)
        s, width, self.side = settings.lookcloser, settings.encoder.channels[-1], settings.feature_size
        self.convolutions = nn.ModuleList(Convolutions(settings, channels) for _ in range(views))
        self.pairs = list(permutations(range(views), 2)) or [(0, 0)]
        self.blocks = nn.ModuleList(CrossAttention(self.side**2, width, s.hidden) for _ in self.pairs)
        head = [layer for kernel in [1] + [3] * s.head_layers for layer in (nn.ReLU(), nn.Conv2d(width, width, kernel))]
        self.head = initialize(nn.Sequential(*head), settings.encoder.init)
        self.feature_dim = width * (self.side - 2 * s.head_layers) ** 2 + extra_dim
        self.latent_dim = self.state_dim = settings.encoder.dim
        self.projection = projection(settings.encoder, self.feature_dim)

    def forward(self, images: Tensor, observation: Observation) -> Code:
        """All blocks read the CNNs' maps, and their outputs are summed."""
        maps = [net(images[:, view]).view(len(images), self.side**2, -1) for view, net in enumerate(self.convolutions)]
        fused = torch.stack([block(maps[a], maps[b]) for block, (a, b) in zip(self.blocks, self.pairs, strict=True)])
        fused = fused.sum(0).view(len(images), self.side, self.side, -1).permute(0, 3, 1, 2)
        features = torch.cat([self.head(fused).flatten(1), observation.extra], dim=-1)
        latent = self.projection(features)
        return Code(images, features, latent, latent)


class LookCloser(Representation):
    """The cross-view encoder, which only the learner's loss trains."""

    def build_encoder(self, settings: Settings, spaces: Spaces, views: int, channels: int) -> Encoder:
        return CrossViewEncoder(settings, views, channels, spaces.extra_dim)
