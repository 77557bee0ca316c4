"""As much of pydantic as viewrl's settings need, without any checks, for a machine that cannot install it."""

import sys
from collections.abc import Callable, Iterator
from typing import Any, Self, get_args


class ValidationError(Exception):
    """Never raised."""


def Field(default: Any = None, **_: Any) -> Any:
    """A field is its default."""
    return default


def _build(annotation: Any, value: Any) -> Any:
    """Give numbers their type, and turn the dictionaries that stand for models into models."""
    kinds = get_args(annotation)
    if annotation in (int, float) and value is not None:
        return annotation(value)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation(**value) if isinstance(value, dict) else value
    if getattr(annotation, "__origin__", None) is dict:
        return {key: _build(kinds[1], item) for key, item in value.items()}
    if getattr(annotation, "__origin__", None) is list:
        return [_build(kinds[0], item) for item in value]
    return _build(kinds[0], value) if kinds and value is not None else value


class BaseModel:
    """Fields are the annotated class attributes."""

    model_fields: dict[str, Any] = {}

    def __init_subclass__(cls) -> None:
        cls.model_fields = cls.model_fields | cls.__annotations__

    def __init__(self, **values: Any) -> None:
        for name, value in values.items():
            setattr(self, name, _build(self.model_fields.get(name), value))

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return ((name, getattr(self, name)) for name in self.model_fields)

    @classmethod
    def model_validate(cls, values: dict[str, Any]) -> Self:
        """Only builds it."""
        return cls(**values)

    def model_copy(self, update: dict[str, Any]) -> Self:
        """With some fields changed."""
        return type(self)(**dict(self) | update)


def model_validator(**_: Any) -> Callable[[Any], Any]:
    """Leaves the method uncalled."""
    return lambda method: method


ConfigDict = ErrorDetails = dict
AfterValidator = BeforeValidator = Field


def install() -> None:
    """Let this module answer to pydantic's names."""
    sys.modules["pydantic"] = sys.modules["pydantic_core"] = sys.modules[__name__]
