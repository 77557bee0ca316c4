"""MLR, from "Mask-based Latent Reconstruction for Reinforcement Learning"."""

import math

import torch
from torch import Tensor, nn

from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces, Transitions, Window
from viewrl.methods.mlr.card import MLRSettings
from viewrl.methods.representation import Metrics, Representation, cosine_distance
from viewrl.methods.sequences import acted_on
from viewrl.nets.encoder import Code
from viewrl.nets.layers import frozen_copy, masked_mean, mlp, move_towards, sinusoids
from viewrl.nets.linear import Linear

_FIRST_RATE_FACTOR = 5e-4


def visible_pixels(settings: MLRSettings, size: int, device: torch.device) -> Tensor:
    """A random [steps, size, size] mask, which the whole batch shares."""
    s, side = settings, size // settings.patch
    order = torch.rand(math.ceil(s.steps / s.mask_steps), side * side, device=device).argsort(dim=1)
    patches = (order >= int(s.mask_ratio * side * side)).view(-1, side, side)
    return (
        patches.repeat_interleave(s.mask_steps, 0)[: s.steps]
        .repeat_interleave(s.patch, 1)
        .repeat_interleave(s.patch, 2)
    )


class MLR(Representation):
    """A feature map is first narrowed to `encoder.dim`, so that it can be a token."""

    positions: Tensor

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        self.settings: MLRSettings = settings.mlr
        s, width = self.settings, settings.encoder.dim
        self.narrow = Linear(self.encoder.latent_dim, width) if settings.encoder.spatial else nn.Identity()
        self.embed_action = Linear(spaces.action_dim, width)
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(width, 1, s.hidden, 0.0, "gelu", batch_first=True, norm_first=True)
            for _ in range(s.depth)
        )
        self.projector, self.predictor = (mlp(width, s.hidden, width) for _ in range(2))
        for name, parameter in self.named_parameters():
            if not name.startswith("encoder.") and "norm" not in name:
                nn.init.normal_(parameter, std=0.02 if parameter.dim() > 1 else 0)
        self.target_narrow, self.target_projector = frozen_copy(self.narrow), frozen_copy(self.projector)
        self.register_buffer("positions", sinusoids(s.steps, width), persistent=False)

    def reads_ahead(self, batch: int) -> tuple[int, int]:
        return self.settings.steps, batch

    def rate_factor(self, updates: int, progress: float) -> float:
        if not (warm_up := self.settings.warm_up):
            return 1.0
        return min(updates / warm_up, math.sqrt(warm_up / updates)) if updates else _FIRST_RATE_FACTOR

    def move_targets(self, tau: float) -> None:
        super().move_targets(tau)
        move_towards(self.target_narrow, self.narrow, tau)
        move_towards(self.target_projector, self.projector, tau)

    def decode(self, latents: Tensor, window: Window) -> Tensor:
        """From [steps, batch, width] masked latent states to their reconstructions. No token attends to padding."""
        pairs = torch.stack([latents, self.embed_action(window.actions)], dim=1) + self.positions[:, None, None]
        tokens, padding = pairs.flatten(0, 1).transpose(0, 1), ~window.inside.repeat_interleave(2, 0).T
        for block in self.blocks:
            tokens = block(tokens, src_key_padding_mask=padding)
        return tokens[:, ::2].transpose(0, 1)

    def losses(
        self, batch: Transitions, code: Code | None = None, next_target: Code | None = None
    ) -> tuple[Tensor, Metrics]:
        """It needs no code of the plain batch. The targets are the unmasked observations, augmented anew."""
        window = batch.window(self.settings.steps)
        shape, whole = window.inside.shape, acted_on(batch, window)
        visible = visible_pixels(self.settings, whole.pixels.shape[-1], whole.pixels.device)
        hidden = torch.unflatten(whole.pixels, 0, shape) * visible[:, None, None, None, None]
        latents = self.narrow(self.encode_augmented(whole._replace(pixels=hidden.flatten(0, 1))).latent)
        predicted = self.predictor(self.projector(self.decode(latents.unflatten(0, shape), window)))
        target = self.target_projector(self.target_narrow(self.encode_augmented_target(whole).latent))
        loss = masked_mean(2 * cosine_distance(predicted, target.unflatten(0, shape)), window.inside)
        return self.settings.weight * loss, {"loss/reconstruction": loss}
