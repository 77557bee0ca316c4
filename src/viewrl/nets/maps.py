"""Convolutions, in the layouts and forms in which they are fastest. The numbers are those of torch's own."""

from torch import Tensor, nn

from viewrl.data.pixels import channels_last
from viewrl.nets.linear import linear


class AsMaps(nn.Unflatten):
    """Reshapes vectors into the maps that a decoder starts from."""

    def forward(self, input: Tensor) -> Tensor:
        """Reshape, and keep the channels last in memory."""
        return channels_last(super().forward(input))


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
