"""The nested tensors that a step takes and returns."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from torch import Tensor

from viewrl.nets.encoder import Code


def each_tensor(value: Any, function: Callable[[Tensor], Any]) -> Any:
    """Apply `function` to every tensor in nested tuples, lists, dictionaries and codes."""
    if isinstance(value, Tensor):
        return function(value)
    if isinstance(value, dict):
        return {name: each_tensor(item, function) for name, item in value.items()}
    if isinstance(value, Code):
        return replace(value, **{field.name: function(getattr(value, field.name)) for field in fields(value)})
    if isinstance(value, tuple | list):
        items = [each_tensor(item, function) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    return value


def tensors_in(value: Any) -> list[Tensor]:
    """The tensors that `each_tensor` visits, in its order."""
    found: list[Tensor] = []
    each_tensor(value, found.append)
    return found
