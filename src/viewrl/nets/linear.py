"""The linear layer of every network. Its weights and its numbers, up to rounding, are those of torch's own.

Torch multiplies fp32 matrices with MKL, which leaves AVX-512 unused on AMD's processors. Its convolutions come from
oneDNN, which uses it, and so multiplies twice as fast there. Large products therefore go to oneDNN too.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_AVX512 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"  # type: ignore[no-untyped-call]
# Below these, a call of oneDNN costs more than it saves.
_FEWEST_ROWS, _FEWEST_PRODUCTS = 8, 1_500_000
_LARGER = 4  # weights that are this many times as large as the input are multiplied from the left


class Linear(nn.Linear):
    """A faster `torch.nn.Linear`."""

    def forward(self, input: Tensor) -> Tensor:
        """Apply the layer along the last axis."""
        return linear(input, self.weight, self.bias)


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """A faster `torch.nn.functional.linear`."""
    rows = input.shape[:-1].numel()
    large = rows >= _FEWEST_ROWS and rows * weight.numel() >= _FEWEST_PRODUCTS
    if not (large and _AVX512 and input.is_cpu and input.dtype == torch.float32) or _is_transformed():
        return F.linear(input, weight, bias)
    output: Tensor = OneDNNLinear.apply(input.contiguous(), weight.contiguous(), bias)  # type: ignore[no-untyped-call]
    return output


def _is_transformed() -> bool:
    """Whether the compiler, `torch.func` or autocast is at work. Each knows only torch's own product."""
    return (
        torch.compiler.is_compiling() or torch._C._are_functorch_transforms_active() or torch.is_autocast_enabled("cpu")
    )


class OneDNNLinear(torch.autograd.Function):
    """Torch's operator for oneDNN's product has no gradient, so this adds it. It takes contiguous tensors."""

    @staticmethod
    def forward(context: Any, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        """Return input x transposed weight + bias."""
        context.save_for_backward(input, weight)
        if input.numel() * _LARGER > weight.numel():
            output = _product(input, weight, bias)
        else:  # oneDNN first copies its second operand into a layout of its own, so that should be the smaller one
            output = _product(weight, input.view(-1, input.shape[-1])).T.contiguous().view(*input.shape[:-1], -1)
            output = output if bias is None else output.add_(bias)
        return output.detach()  # no longer a view, so that a ReLU may change it in place

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        """Return the gradients of the input, the weight and the bias."""
        (input, weight), wanted = context.saved_tensors, context.needs_input_grad
        product = F.linear if torch.is_grad_enabled() else _product  # a gradient of this gradient is wanted
        rows = gradient.reshape(-1, len(weight))
        return (
            product(gradient, weight.T) if wanted[0] else None,
            product(rows.T, input.view(len(rows), -1).T) if wanted[1] else None,
            rows.sum(0) if wanted[2] else None,
        )


def _product(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    output: Tensor = torch.ops.mkldnn._linear_pointwise.default(input, weight, bias, "none", [], "")
    return output
