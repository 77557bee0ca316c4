"""Record the operators of a step on a CPU, and replay them without the networks' Python and without autograd.

This is to a CPU what a CUDA graph is to a GPU. The same kernels run on the same numbers, so the result is the eager
step's, bit for bit. A small update spends a fifth of its time on what the replay leaves out.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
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
        operators, form = tape.as_function(tensors_in(results)), each_tensor(results, lambda _: torch.empty(0))

        def replay() -> Any:
            with torch._C._AutoDispatchBelowADInplaceOrView():  # as `no_grad`, and without autograd's bookkeeping
                new = iter(operators())
            return each_tensor(form, lambda _: next(new))

        return results, replay


class _Tape(TorchDispatchMode):
    """Writes a line of Python for each operator.

    It follows a tensor by its memory, so a chain of views costs the replay one call at most.
    """

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.lines: list[str] = []
        self.made: dict[StorageWeakRef, tuple[str, _Geometry]] = {}  # the memory that the step has allocated
        self.last_lines: dict[str, int] = {}  # that use each of those
        self.outside: dict[str, Any] = {}  # the operators, the weights, the replay, and all plain arguments

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if torch.Tag.data_dependent_output in function.tags or torch.Tag.dynamic_output_shape in function.tags:
            _refuse_reading(function, args)
        if function is torch.ops.aten.lift_fresh.default:
            raise RuntimeError("a tensor is made from a Python value")
        result = function(*args, **kwargs)
        outputs = list(result) if isinstance(result, tuple | list) else [result]
        given = {_memory(tensor) for tensor in tensors_in((args, kwargs))}
        new = [isinstance(output, Tensor) and _memory(output) not in given for output in outputs]
        if any(new) or (function._schema.is_mutable and torch.Tag.inplace_view not in function.tags):
            arguments = [*map(self._source, args), *(f"{key}={self._source(value)}" for key, value in kwargs.items())]
            names = ", ".join(self._name(output) if own else "_" for output, own in zip(outputs, new, strict=True))
            target = "" if not any(new) else f"[{names}] = " if isinstance(result, tuple | list) else f"{names} = "
            self.lines.append(f"{target}{self._source(function._op)}({', '.join(arguments)})")
        return result

    def kept_apart(self, tensor: Tensor) -> Tensor:
        """A result that no later step can change."""
        return tensor if _memory(tensor) in self.made else tensor.clone()

    def as_function(self, results: list[Tensor]) -> Callable[[], list[Tensor]]:
        """All lines so far. Each tensor is freed after its last use, so that the next one finds its memory cached."""
        self.lines.append(f"return [{', '.join(map(self._source, results))}]")
        for name, line in self.last_lines.items():
            self.lines[line] += f"; del {name}"
        exec("\n    ".join(["def step():", *self.lines]), self.outside)
        step: Callable[[], list[Tensor]] = self.outside.pop("step")
        return step

    def _name(self, tensor: Tensor) -> str:
        name = f"made{len(self.last_lines)}"
        self.made[_memory(tensor)], self.last_lines[name] = (name, _geometry(tensor)), len(self.lines)
        return name

    def _source(self, value: Any) -> str:
        """The expression for a value in the line that is being written."""
        if isinstance(value, Tensor) and (made := self.made.get(_memory(value))):
            name, geometry = made
            self.last_lines[name] = len(self.lines)
            return name if geometry == _geometry(value) else f"{name}.as_strided{_geometry(value)}"
        if isinstance(value, tuple | list) and tensors_in(value):
            return f"[{', '.join(map(self._source, value))}]"
        self.outside[name := f"outside{len(self.outside)}"] = value
        return name


def _refuse_reading(function: Any, args: Any) -> None:
    """Indexing has a shape that depends on values only if an index is a mask."""
    if function is not torch.ops.aten.index.Tensor or any(index.dtype == torch.bool for index in tensors_in(args[1])):
        raise RuntimeError(f"{function} reads a tensor's values into Python")


def _memory(tensor: Tensor) -> StorageWeakRef:
    return StorageWeakRef(tensor.untyped_storage())  # type: ignore[no-untyped-call]


def _geometry(tensor: Tensor) -> _Geometry:
    return tuple(tensor.shape), tensor.stride(), int(tensor.storage_offset())
