"""SVEA, from "Stabilizing Deep Q-Learning with ConvNets and Vision Transformers under Data Augmentation"."""

import torch
from torch import Tensor
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Spaces
from viewrl.methods.representation import Representation
from viewrl.nets.encoder import Code


def random_convolution(pixels: Tensor) -> Tensor:
    """Each sample gets a 3 x 3 kernel of standard normal weights, which all its frames share, and then a sigmoid."""
    batch, channels = len(pixels), pixels.shape[3]
    frames = pixels.flatten(1, 2).transpose(0, 1).flatten(1, 2) / 255  # the samples side by side on the channels
    kernels = torch.randn(batch * channels, channels, 3, 3, device=pixels.device)
    convolved = F.conv2d(F.pad(frames, (1, 1, 1, 1), mode="replicate"), kernels, groups=batch).sigmoid()
    levels = (255 * convolved).round().to(torch.uint8)
    return torch.unflatten(levels, 1, (batch, channels)).transpose(0, 1).reshape(pixels.shape)


class SVEA(Representation):
    """Neither the targets nor the actor ever see the strong augmentation."""

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        self.variant_share = settings.svea.share

    def critic_variants(self, observation: Observation, code: Code) -> Tensor | None:
        strong = observation._replace(pixels=random_convolution(observation.pixels))
        return self.encode(strong, augment=True).state[None]
