import pytest
import torch
from torch import nn

from viewrl.data.pixels import channels_last
from viewrl.nets.maps import Convolution, Deconvolution


@pytest.mark.parametrize(
    ("ours", "plain", "side"), [(Convolution, nn.Conv2d, 4), (Deconvolution, nn.ConvTranspose2d, 1)]
)
@pytest.mark.parametrize("padding", [0, 1])
def test_the_shortcuts_keep_outputs_and_gradients(ours, plain, side, padding):
    found = []
    for kind in (ours, plain):
        torch.manual_seed(0)
        layer, maps = kind(3, 5, 4, 2, padding), torch.randn(2, 3, side, side, requires_grad=True)
        (output := layer(channels_last(maps))).square().sum().backward()
        found.append([output, maps.grad, layer.weight.grad, layer.bias.grad])
    torch.testing.assert_close(*found)
