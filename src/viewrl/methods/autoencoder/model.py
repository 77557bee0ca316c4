"""SAC-AE's loss, from "Improving Sample Efficiency in Model-Free Reinforcement Learning from Images"."""

import torch
from torch import Tensor
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces, Transitions
from viewrl.methods.autoencoder.card import AutoencoderSettings
from viewrl.methods.representation import Metrics, Representation
from viewrl.nets.encoder import Code, decoder
from viewrl.nets.layers import initialize


class Autoencoder(Representation):
    """A deterministic autoencoder, with penalties on its latent state and on its decoder's weights."""

    settings: AutoencoderSettings

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        self.settings, self.pixels = settings.autoencoder, settings.pixels
        channels = spaces.background.shape[0] * spaces.background.shape[1] * settings.env.frame_stack
        self.decoder = initialize(decoder(settings, self.encoder.latent_dim, channels), settings.encoder.init)

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """The target is the encoder's input at 5 bits, dithered and centred."""
        levels = (code.images.flatten(1, 2) * self.pixels.divisor + self.pixels.center).round()
        target = ((levels / 8).floor() + torch.rand_like(levels)) / 32 - 0.5
        reconstruction = F.mse_loss(self.decoder(code.latent), target)
        length = 0.5 * code.latent.square().sum(-1).mean()
        decay = 0.5 * torch.stack([weight.square().sum() for weight in self.decoder.parameters()]).sum()
        total = reconstruction + self.settings.latent_weight * length + self.settings.weight_decay * decay
        return total, {"loss/reconstruction": reconstruction, "loss/latent": length}
