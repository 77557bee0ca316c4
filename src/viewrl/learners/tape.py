"""Record the operators of a step on a CPU, and replay them without the networks' Python and without autograd.

This is to a CPU what a CUDA graph is to a GPU. The same kernels run on the same numbers, so the result is the eager
step's, bit for bit. A small update spends a fifth of its time on what the replay leaves out.
"""

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, fx
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._python_dispatch import TorchDispatchMode

from viewrl.learners.graphs import Optimizers
from viewrl.learners.results import each_tensor, tensors_in

_Geometry = tuple[tuple[int, ...], tuple[int, ...], int]


class TapeRecorder:
    """Records for `Graph`, on a CPU."""

    def record(self, step: Callable[[], Any], optimizers: Optimizers) -> tuple[Any, Callable[[], Any]]:
        """Take the step once. Return its results, and a function that takes it again."""
        with _Tape() as tape:
            results = each_tensor(step(), tape.kept_apart)
        tape.graph.output([tape.node(tensor) for tensor in tensors_in(results)])
        operators, outside = fx.GraphModule({}, tape.graph).forward, tape.outside
        form = each_tensor(results, lambda _: torch.empty(0))

        @torch.no_grad()
        def replay() -> Any:
            new = iter(operators(*outside))
            return each_tensor(form, lambda _: next(new))

        return results, replay


class _Tape(TorchDispatchMode):
    """Follows each tensor by its memory, so a chain of views costs the replay one call at most."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.graph = fx.Graph()
        self.made: dict[StorageWeakRef, tuple[fx.Node, _Geometry]] = {}  # the memory that the step has allocated
        self.outside: list[Tensor] = []  # the weights, the replay and all else that was there before
        self._last_input: fx.Node | None = None

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if torch.Tag.data_dependent_output in function.tags or torch.Tag.dynamic_output_shape in function.tags:
            _refuse_reading(function, args)
        if function is torch.ops.aten.lift_fresh.default:
            raise RuntimeError("a tensor is made from a Python value")
        result = function(*args, **kwargs)
        outputs = list(result) if isinstance(result, tuple | list) else [result]
        given = {_memory(tensor) for tensor in tensors_in((args, kwargs))}
        new = [(at, out) for at, out in enumerate(outputs) if isinstance(out, Tensor) and _memory(out) not in given]
        if new or (function._schema.is_mutable and torch.Tag.inplace_view not in function.tags):
            node = self.graph.call_function(function, *each_tensor((args, kwargs), self.node))
            for at, output in new:
                own = node if output is result else self.graph.call_function(operator.getitem, (node, at))
                self.made[_memory(output)] = own, _geometry(output)
        return result

    def kept_apart(self, tensor: Tensor) -> Tensor:
        """A result that no later step can change."""
        return tensor if _memory(tensor) in self.made else tensor.clone()

    def node(self, tensor: Tensor) -> fx.Node:
        """What stands for this tensor in the replay."""
        if made := self.made.get(_memory(tensor)):
            node, geometry = made
            if geometry == _geometry(tensor):
                return node
            return self.graph.call_method("as_strided", (node, *_geometry(tensor)))
        self.outside.append(tensor)
        with self.graph.inserting_after(self._last_input) if self._last_input else self.graph.inserting_before(None):
            self._last_input = self.graph.placeholder(f"outside{len(self.outside)}")
        return self._last_input


def _refuse_reading(function: Any, args: Any) -> None:
    """Indexing has a shape that depends on values only if an index is a mask."""
    if function is not torch.ops.aten.index.Tensor or any(index.dtype == torch.bool for index in tensors_in(args[1])):
        raise RuntimeError(f"{function} reads a tensor's values into Python")


def _memory(tensor: Tensor) -> StorageWeakRef:
    return StorageWeakRef(tensor.untyped_storage())  # type: ignore[no-untyped-call]


def _geometry(tensor: Tensor) -> _Geometry:
    return tuple(tensor.shape), tensor.stride(), int(tensor.storage_offset())
