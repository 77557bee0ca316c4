"""Compile a loss as one graph, in a way that is safe under CUDA graphs."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

import torch
from torch import Tensor

from viewrl.nets.encoder import Code

# The torch of the CUDA 12 variant cannot trace some plain Python, such as `|` on dictionaries. There, a loss is
# compiled as several graphs with that code between them.
WHOLE_GRAPHS = torch.__version__ >= "2.13"  # which compares as a version, not as text


def compiled(function: Callable[..., tuple[Any, ...]], **options: Any) -> Callable[..., tuple[Any, ...]]:
    """Compile a function that returns a loss and then other results.

    Only the loss keeps its gradient. The other results are copied, since a CUDA graph reuses their memory.
    """

    def whole(*arguments: Any) -> tuple[Any, ...]:
        first, *others = function(*arguments)
        return first, *(_each(other, torch.detach) for other in others)

    # Dynamo caches graphs on a function's code object and allows each only a few, so every loss gets its own.
    whole.__code__ = whole.__code__.replace(co_name=function.__name__)
    graph = torch.compile(whole, fullgraph=WHOLE_GRAPHS, dynamic=False, **options)

    def call(*arguments: Any) -> tuple[Any, ...]:
        torch.compiler.cudagraph_mark_step_begin()  # type: ignore[no-untyped-call]
        first, *others = graph(*arguments)
        return first, *(_each(other, torch.clone) for other in others)

    return call


def _each(value: Any, function: Callable[[Tensor], Tensor]) -> Any:
    """Apply `function` to a tensor, or to every tensor in a dictionary or a `Code`."""
    if isinstance(value, dict):
        return {name: function(item) for name, item in value.items()}
    if isinstance(value, Code):
        return replace(value, **{field.name: function(getattr(value, field.name)) for field in fields(value)})
    return function(value)
