"""The plain representation, which a method extends with its own encoder and auxiliary losses."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.data.batch import Observation, Spaces, Transitions
from viewrl.data.pixels import Preprocess
from viewrl.nets.encoder import Code, Encoder, StackedEncoder
from viewrl.nets.layers import frozen_copy, move_towards
from viewrl.spec.settings import Settings

Metrics = dict[str, Tensor]


class Representation(nn.Module):
    """Preprocessing and an encoder, with no loss of its own."""

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__()
        views, channels = spaces.background.shape[:2]
        self.preprocess = Preprocess(settings, spaces.background)
        self.encoder = self.build_encoder(settings, views, channels * settings.env.frame_stack, spaces.extra_dim)
        self.target_encoder: Encoder | None = None

    def build_encoder(self, settings: Settings, views: int, channels: int, extra_dim: int) -> Encoder:
        """Override for another encoder."""
        return StackedEncoder(settings, views, channels, extra_dim)

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """The loss to add to the learner's, and its terms.

        `code` is the learner's own encoding of `batch.observation`, with its gradient. A learner that
        already has `encode_target(batch.next)` passes it, to save that pass.
        """
        return code.latent.new_zeros(()), {}

    def encode(self, observation: Observation, *, augment: bool = False) -> Code:
        """Each call with `augment` draws a new random view."""
        code: Code = self.encoder(self.preprocess(observation.pixels, augment=augment), observation.extra)
        return code

    @torch.no_grad()
    def encode_target(self, observation: Observation) -> Code:
        """Encode a random view without gradient: by the target encoder, if the learner keeps one."""
        encoder = self.encoder if self.target_encoder is None else self.target_encoder
        code: Code = encoder(self.preprocess(observation.pixels, augment=True), observation.extra)
        return code

    def keep_target(self) -> None:
        """Start a moving average of the encoder."""
        self.target_encoder = frozen_copy(self.encoder)

    def move_targets(self, tau: float) -> None:
        """Advance the moving averages."""
        if self.target_encoder is not None:
            move_towards(self.target_encoder, self.encoder, tau)


def cosine_distance(a: Tensor, b: Tensor) -> Tensor:
    """1 - cos along the last axis."""
    return 1 - (F.normalize(a, dim=-1) * F.normalize(b, dim=-1)).sum(-1)


def latent_spread(latent: Tensor) -> Tensor:
    """The mean cosine distance over all pairs in a batch: 0 if the representation has collapsed."""
    return 1 - F.normalize(latent.detach(), dim=-1).mean(0).square().sum()
