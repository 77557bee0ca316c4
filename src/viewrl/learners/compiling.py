"""Compile a loss as one graph, in a way that is safe under CUDA graphs."""

from collections.abc import Callable
from typing import Any

import torch

from viewrl.learners.results import each_tensor

# The torch of the CUDA 12 variant cannot trace some plain Python, such as `|` on dictionaries. There, a loss is
# compiled as several graphs with that code between them.
WHOLE_GRAPHS = torch.__version__ >= "2.11"  # which compares as a version, not as text


def compile_options(*, cuda_graphs: bool) -> dict[str, Any]:
    """The arguments of `torch.compile` for a run's losses."""
    options: dict[str, Any] = {
        "triton.cudagraphs": cuda_graphs,
        "fallback_random": True,  # the eager step's random draws, so that the two can be compared
        "reorder_for_locality": False,  # which would move those draws
        "comprehensive_padding": False,  # padded strides give wrong numbers in torch 2.11 (pytorch#194281)
    }
    if WHOLE_GRAPHS and torch.__version__ < "2.13":
        from viewrl.learners.draw_order import DrawsInOrder

        options["post_grad_custom_post_pass"] = DrawsInOrder()
    return {"options": options}


def compiled(function: Callable[..., tuple[Any, ...]], **options: Any) -> Callable[..., tuple[Any, ...]]:
    """Compile a function that returns a loss and then other results.

    Only the loss keeps its gradient. The other results are copied, since a CUDA graph reuses their memory.
    """

    def whole(*arguments: Any) -> tuple[Any, ...]:
        first, *others = function(*arguments)
        return first, *each_tensor(others, torch.detach)

    # Dynamo caches graphs on a function's code object and allows each only a few, so every loss gets its own.
    whole.__code__ = whole.__code__.replace(co_name=function.__name__)
    graph = torch.compile(whole, fullgraph=WHOLE_GRAPHS, dynamic=False, **options)

    def call(*arguments: Any) -> tuple[Any, ...]:
        torch.compiler.cudagraph_mark_step_begin()  # type: ignore[no-untyped-call]
        first, *others = graph(*arguments)
        return first, *each_tensor(others, torch.clone)

    return call
