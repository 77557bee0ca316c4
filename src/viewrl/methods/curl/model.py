"""CURL, from "CURL: Contrastive Unsupervised Representations for Reinforcement Learning"."""

import torch
from torch import Tensor, nn

from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces, Transitions
from viewrl.methods.curl.card import CURLSettings
from viewrl.methods.representation import Metrics, Representation, picking_own
from viewrl.nets.encoder import Code
from viewrl.nets.layers import frozen_copy, move_towards
from viewrl.nets.linear import Linear


def contrastive_head(dim: int, hidden: int, out: int) -> nn.Sequential:
    """The head that CURL puts on Rainbow's feature map."""
    first, second = Linear(dim, hidden), Linear(hidden, out)
    for layer in (first, second):
        nn.init.uniform_(layer.weight)
        nn.init.zeros_(layer.bias)
    norms = [nn.LayerNorm(width, elementwise_affine=False) for width in (hidden, out)]
    return nn.Sequential(first, norms[0], nn.ReLU(), second, norms[1])


class CURL(Representation):
    """An observation's first augmentation must pick out its second among the batch's, by a bilinear similarity."""

    settings: CURLSettings

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        s, dim = settings.curl, self.encoder.latent_dim
        self.settings = s
        self.head = contrastive_head(dim, *s.head) if s.head else nn.Sequential()
        width = s.head[1] if s.head else dim
        self.bilinear = nn.Parameter(torch.rand(width, width))
        self.target_head = frozen_copy(self.head)
        self.key_encoder = None if s.momentum is None else frozen_copy(self.encoder)

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """The InfoNCE loss between the online queries and the momentum encoder's keys."""
        keys = self.target_head(self.encode_augmented_target(batch.observation, self.key_encoder).latent)
        logits = self.settings.logit_scale * self.head(code.latent) @ self.bilinear @ keys.T
        contrastive = batch.mean(picking_own(logits))
        return self.settings.weight * contrastive, {"loss/contrastive": contrastive}

    def move_targets(self, tau: float) -> None:
        super().move_targets(tau)
        if self.key_encoder is None:
            move_towards(self.target_head, self.head, tau)

    def stepped(self, progress: float) -> None:
        if self.key_encoder is not None and self.settings.momentum is not None:
            move_towards(self.key_encoder, self.encoder, self.settings.momentum)
            move_towards(self.target_head, self.head, self.settings.momentum)
