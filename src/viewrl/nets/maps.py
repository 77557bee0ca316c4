"""Convolutions, in the layouts and forms in which they are fastest. The numbers are those of torch's own."""

import math
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from viewrl.data.pixels import channels_last
from viewrl.nets.linear import linear

_SLICE_NUMBERS = 600_000  # in the largest map of a slice


def in_bfloat16(like: Tensor, enabled: bool) -> AbstractContextManager[Any]:
    """Convolve in bfloat16. Weights are converted anew at each use, so that their gradients add up in fp32."""
    return torch.autocast(like.device.type, torch.bfloat16, cache_enabled=False) if enabled else nullcontext()


class Sliced(nn.Sequential):
    """Convolutions that treat each image by itself. A CPU takes a few images at a time through all of them.

    A slice's maps then stay in the processor's cache from layer to layer. Those of a whole batch would not, and the
    layers would run at half their speed.
    """

    def __init__(self, *layers: nn.Module, numbers: int = 1, whole: int = 0, bfloat16: bool = False) -> None:
        """`numbers` is the size of one image's largest map. The first `whole` layers take the whole batch."""
        super().__init__(*layers)
        weights = sum(parameter.numel() for layer in layers[whole:] for parameter in layer.parameters())
        self.most_images = max(1, max(_SLICE_NUMBERS, 4 * weights) // numbers)  # each slice reads all the weights
        self.whole, self.in_bf16 = whole, bfloat16

    def forward(self, input: Tensor) -> Tensor:
        """The result has the input's type, and its channels last in memory."""
        for layer in list(self)[: self.whole]:
            input = layer(input)
        slices = math.ceil(len(input) / self.most_images)
        if slices <= 2 or not input.is_cpu or torch.compiler.is_compiling():
            return self._convolve(input)
        return torch.cat([self._convolve(part) for part in input.chunk(slices)])

    def _convolve(self, input: Tensor) -> Tensor:
        with in_bfloat16(input, self.in_bf16):
            maps = channels_last(input)
            for layer in list(self)[self.whole :]:
                maps = layer(maps)
        return maps.to(input.dtype)


class Convolution(nn.Conv2d):
    """A kernel that covers its whole input is a linear layer."""

    def forward(self, input: Tensor) -> Tensor:
        """Apply the layer to [N, C, H, W] maps."""
        if input.shape[2:] != self.kernel_size or any(self.padding):
            return super().forward(input)
        return linear(input.flatten(1), self.weight.flatten(1), self.bias)[..., None, None]


class Deconvolution(nn.ConvTranspose2d):
    """So is one that starts from a single pixel."""

    def forward(self, input: Tensor, output_size: list[int] | None = None) -> Tensor:
        """Apply the layer to [N, C, H, W] maps."""
        if input.shape[2:] != (1, 1) or any(self.padding) or any(self.output_padding) or self.bias is None:
            return super().forward(input, output_size)
        maps = (input.flatten(1) @ self.weight.flatten(1)).view(len(input), *self.weight.shape[1:])
        return channels_last(maps + self.bias[:, None, None])


class ResidualBlock(nn.Module):
    """Adds two 3 x 3 convolutions, each after a ReLU, to its input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))

    def forward(self, maps: Tensor) -> Tensor:
        """Apply the block to [N, C, H, W] maps."""
        change: Tensor = self.second(self.first(maps.relu()).relu_())
        return maps + change
