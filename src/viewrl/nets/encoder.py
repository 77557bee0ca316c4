"""The convolutional encoder."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from viewrl.data.pixels import per_sample
from viewrl.nets.layers import initialize
from viewrl.spec.settings import EncoderSettings, Settings


@dataclass(frozen=True)
class Code:
    """What an encoder makes of a batch."""

    images: Tensor  # its input, after augmentation
    features: Tensor  # what the last stage started from; SAC's actor projects these by itself
    latent: Tensor  # the learned state
    state: Tensor  # what the learner's heads read: the latent, with any non-image input


def projection(settings: EncoderSettings, width: int) -> nn.Sequential:
    """From flat features to the latent state."""
    linear = nn.Linear(width, settings.dim)
    if settings.output == "relu":
        return initialize(nn.Sequential(linear, nn.ReLU()), settings.init, linear_gain=2**0.5)
    squash = [nn.Tanh()] if settings.output == "layer-norm-tanh" else []
    return initialize(nn.Sequential(linear, nn.LayerNorm(settings.dim), *squash), settings.init)


class Convolutions(nn.Module):
    """[N, C, H, W] images to [N, width] features."""

    def __init__(self, settings: Settings, channels: int) -> None:
        super().__init__()
        s = settings.encoder
        layers: list[nn.Module] = []
        for out, kernel, stride in zip(s.channels, s.kernels, s.strides, strict=True):
            layers += [nn.Conv2d(channels, out, kernel, stride), nn.ReLU(inplace=True)]
            channels = out
        self.net = initialize(nn.Sequential(*(layers if s.last_relu else layers[:-1])), s.init)
        self.width = channels * settings.feature_size**2

    def forward(self, images: Tensor) -> Tensor:
        """Channels go last in memory, where convolutions are faster, and stay last in the features."""
        maps: Tensor = self.net(images.contiguous(memory_format=torch.channels_last))
        return maps.permute(0, 2, 3, 1).flatten(1)


class Encoder(nn.Module):
    """Maps images [batch, views, channels, H, W] and extra inputs to a `Code` with these widths."""

    feature_dim: int
    state_dim: int

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.blind = settings.blind


class StackedEncoder(Encoder):
    """One CNN over all views stacked on channels. Extra inputs join before the linear layer."""

    def __init__(self, settings: Settings, views: int, channels: int, extra_dim: int) -> None:
        super().__init__(settings)
        self.convolutions = Convolutions(settings, views * channels)
        self.feature_dim, self.state_dim = self.convolutions.width + extra_dim, settings.encoder.dim
        self.projection = projection(settings.encoder, self.feature_dim)

    def forward(self, images: Tensor, extra: Tensor) -> Code:
        """Encode."""
        features = per_sample(self.convolutions, images.flatten(1, 2), blind=self.blind)
        if extra.shape[-1]:
            features = torch.cat([features, extra], dim=-1)
        latent = self.projection(features)
        return Code(images, features, latent, latent)
