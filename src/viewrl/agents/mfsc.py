"""MFSC, from "Learning Fused State Representations for Control from Multi-View Observations".

Equation numbers are the paper's.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.agents.representation import Metrics, Representation, cosine_distance
from viewrl.data.batch import Spaces, Transitions
from viewrl.data.pixels import cube_mask, per_sample
from viewrl.nets.encoder import Code, Convolutions, Encoder, projection
from viewrl.nets.layers import LatentDynamics, initialize, mlp
from viewrl.spec.settings import Settings


@dataclass(frozen=True)
class FusedCode(Code):
    """Keeps the attention's output for the reconstruction loss."""

    tokens: Tensor


class AttentionBlock(nn.Module):
    """Eq. 5 and 6."""

    def __init__(self, dim: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, 3 * dim, bias=False))
        self.out = nn.Linear(dim, dim)
        self.mlp = nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, hidden), nn.GELU(), nn.Linear(hidden, dim))

    def forward(self, tokens: Tensor) -> Tensor:
        """Mix [batch, tokens, dim]."""
        query, key, value = self.qkv(tokens).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        tokens = tokens + self.out(F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2))
        mixed: Tensor = tokens + self.mlp(tokens)
        return mixed


class FusionEncoder(Encoder):
    """The aggregator phi: one CNN embeds every view, and attention gathers them into a fusion token."""

    def __init__(self, settings: Settings, views: int, channels: int, extra_dim: int) -> None:
        super().__init__(settings)
        s, dim = settings.mfsc, settings.encoder.dim
        convolutions = Convolutions(settings, channels)
        self.embed = nn.Sequential(convolutions, projection(settings.encoder, convolutions.width))
        self.fusion_token = nn.Parameter(0.02 * torch.randn(1, 1, dim))
        self.positions = nn.Parameter(0.02 * torch.randn(views + 1, dim))
        self.blocks = nn.Sequential(*(AttentionBlock(dim, s.heads, s.hidden) for _ in range(s.depth)))
        initialize(self.blocks, "xavier")
        self.feature_dim = self.state_dim = dim + extra_dim

    def forward(self, images: Tensor, extra: Tensor) -> FusedCode:
        """The gripper indicator joins the unit-length state only on its way to the policy (C.3)."""
        tokens = per_sample(self.tokens, images, blind=self.blind)
        latent = F.normalize(tokens[:, 0], dim=-1)
        state = torch.cat([latent, extra], dim=-1)
        return FusedCode(images, state, latent, state, tokens)

    def tokens(self, images: Tensor) -> Tensor:
        """Eq. 4 to 6: the fusion token, then one token per view."""
        views = self.embed(images.flatten(0, 1)).unflatten(0, images.shape[:2])
        tokens: Tensor = self.blocks(
            torch.cat([self.fusion_token.expand(len(views), 1, -1), views], 1) + self.positions
        )
        return tokens


def fusion_loss(latent: Tensor, predicted_next: Tensor, reward: Tensor, discount: float) -> Tensor:
    """Eq. 8 over all ordered pairs of unit vectors, with the reward weighted by 1 - gamma (C.2)."""
    distance = 1 - latent @ latent.T  # Eq. 7
    next_distance = 1 - predicted_next @ predicted_next.T
    target = (1 - discount) * (reward[:, None] - reward).abs() + discount * next_distance
    return F.mse_loss(distance, target.detach())


def reconstruction_loss(predicted_tokens: Tensor, tokens: Tensor) -> Tensor:
    """Eq. 9, over the fusion token and every view's."""
    return cosine_distance(predicted_tokens, tokens.detach()).mean()


def dynamics_loss(predictions: Tensor, next_latent: Tensor) -> Tensor:
    """Eq. 13, for [models, batch, dim] predictions."""
    return cosine_distance(predictions, next_latent.detach()).mean()


class MFSC(Representation):
    """Three encoder passes a step: the learner's, a masked one, and the next observation's without gradient."""

    encoder: FusionEncoder

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        s, dim = settings.mfsc, settings.encoder.dim
        self.settings, self.discount = s, settings.discount
        self.predictor = mlp(dim, s.hidden, dim)
        self.dynamics = nn.ModuleList(
            LatentDynamics(dim, spaces.action_dim, s.dynamics_hidden) for _ in range(s.ensemble)
        )

    def build_encoder(self, settings: Settings, views: int, channels: int, extra_dim: int) -> Encoder:
        return FusionEncoder(settings, views, channels, extra_dim)

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """Algorithm 1, lines 10 to 14."""
        assert isinstance(code, FusedCode)
        s = self.settings
        # Eq. 8 prints phi(o') as the dynamics' input; Eq. 13 and the authors' code have phi(o).
        predictions = F.normalize(torch.stack([model(code.latent, batch.action) for model in self.dynamics]), dim=-1)
        chosen = predictions.index_select(0, torch.randint(s.ensemble, (1,), device=predictions.device))[0]  # C.1
        fusion = fusion_loss(code.latent, chosen, batch.reward, self.discount)
        masked = per_sample(self._masked_tokens, code.images, blind=self.encoder.blind)
        reconstruction = reconstruction_loss(self.predictor(masked), code.tokens)
        dynamics = dynamics_loss(predictions, (next_target or self.encode_target(batch.next)).latent)
        total = s.fusion_weight * fusion + s.reconstruction_weight * reconstruction + s.dynamics_weight * dynamics
        return total, {"loss/fusion": fusion, "loss/reconstruction": reconstruction, "loss/dynamics": dynamics}

    def _masked_tokens(self, images: Tensor) -> Tensor:
        return self.encoder.tokens(cube_mask(images, self.settings.patch, self.settings.mask_ratio))
