import pytest
import torch
from torch import nn

from viewrl.data.pixels import channels_last
from viewrl.nets.encoder import world_decoder
from viewrl.nets.linear import Linear, OneDNNLinear
from viewrl.nets.maps import Convolution, Deconvolution, Sliced

from support import spec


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


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int16, torch.float32])
@pytest.mark.parametrize("shape", [(5, 3, 4, 6), (1, 9, 7, 7), (4, 1, 3, 3), (3, 8, 1, 1), (0, 3, 2, 2)])
def test_channels_last_changes_the_layout_alone(shape, dtype):
    whole = torch.randint(256, shape, generator=torch.Generator().manual_seed(0)).to(dtype)
    for maps in (whole, whole[:, :, ::2], channels_last(whole)):
        assert torch.equal(channels_last(maps), maps) and channels_last(maps).permute(0, 2, 3, 1).is_contiguous()


def test_slices_give_the_outputs_and_gradients_of_the_whole_batch():
    torch.manual_seed(0)
    layers = nn.Linear(4, 48), nn.Unflatten(1, (3, 4, 4)), nn.Conv2d(3, 5, 2), nn.ReLU(inplace=True)
    inputs, sizes, found = torch.randn(11, 4, requires_grad=True), [], []
    layers[2].register_forward_pre_hook(lambda _, given: sizes.append(len(given[0])))
    for net in (Sliced(*layers, numbers=150_000, whole=2), nn.Sequential(*layers)):
        output = net(inputs)
        found.append([output, *torch.autograd.grad(output.square().sum(), [inputs, *net.parameters()])])
    assert sizes == [4, 4, 3, 11]
    torch.testing.assert_close(*found)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
@pytest.mark.parametrize(("rows", "outputs"), [((9,), 7), ((2, 3), 40), ((1,), 5)])
@pytest.mark.parametrize("biased", [True, False])
def test_the_linear_layer_on_onednn_has_torchs_outputs_and_first_two_derivatives(rows, outputs, biased):
    torch.manual_seed(0)
    given = [torch.randn(*shape, requires_grad=True) for shape in ((*rows, 6), (outputs, 6), (outputs,))][: 2 + biased]
    found = []
    for product in (OneDNNLinear.apply, nn.functional.linear):
        output = product(*given, *[None][biased:]).relu_()
        first = torch.autograd.grad(output.square().sum(), given, retain_graph=True)
        again = torch.autograd.grad(output.square().sum(), given, create_graph=True)
        found.append([output, *first, *torch.autograd.grad(sum(each.square().sum() for each in again), given)])
    torch.testing.assert_close(*found, rtol=1e-4, atol=1e-3)


def test_a_large_linear_layer_works_under_torch_func():
    layer, inputs = Linear(256, 256), torch.randn(128, 256)
    gradient = torch.func.grad(lambda inputs: layer(inputs).sum())(inputs)
    torch.testing.assert_close(gradient, layer.weight.sum(0).expand(128, -1))


@pytest.mark.parametrize("algorithm", ["dreamer", "planet", "slac", "sac-ae"])
def test_a_paper_size_decoder_in_slices_has_the_gradient_of_the_whole_batch(algorithm):
    settings = spec(algorithm, "dmc/cheetah-run", scale="paper").settings
    net = world_decoder(settings, 8, 3, getattr(settings.learner_card.own(settings), "decoder_kernels", []))
    states, found = torch.randn(3, 8, requires_grad=True), []
    for net.most_images in (1, 3):
        found.append(torch.autograd.grad(net(states).square().sum(), states))
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-4)
