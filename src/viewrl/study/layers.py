"""Stack layers of settings, remembering where each value came from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from viewrl.core.conflicts import conflicts
from viewrl.core.errors import UserError
from viewrl.core.plugins import PLUGIN_SLOTS, read_plugin
from viewrl.core.schema import validate
from viewrl.core.settings import Settings
from viewrl.core.yaml_io import parse_yaml


@dataclass(frozen=True)
class Layer:
    """Some settings by dotted key, as they stand under `prefix` in the file `source`."""

    values: Mapping[str, Any]
    source: str
    prefix: str = ""

    @classmethod
    def of(cls, tree: Mapping[str, Any], source: str, prefix: str = "") -> Self:
        """Check keys and types. `ppo: {lr: 1}` and `ppo.lr: 1` mean the same."""
        return cls._checked(list(_flatten(tree)), source, prefix)

    @classmethod
    def from_arguments(cls, assignments: Sequence[str]) -> Self:
        """From the command line's `KEY=VALUE` texts, where a value is YAML."""
        pairs: list[tuple[str, Any]] = []
        for assignment in assignments:
            key, equals, value = assignment.partition("=")
            if not equals:
                raise UserError(f"--set: '{assignment}' has no value. Write KEY=VALUE, as in ppo.lr=1e-4.")
            pairs += _flatten({key.strip(): parse_yaml(value, f"--set {key}")})
        return cls._checked(pairs, "--set", "")

    @classmethod
    def _checked(cls, pairs: list[tuple[str, Any]], source: str, prefix: str) -> Self:
        values: dict[str, Any] = {}
        for key, value in pairs:
            if key in values:
                raise UserError(f"{source}: {prefix}{key}: duplicate key. Keep one of the two.")
            if key in (f"plugin.{kind}" for kind in PLUGIN_SLOTS) and isinstance(value, str):
                folder = Path(source).parent if Path(source).is_file() else Path.cwd()
                value = read_plugin(value, folder, f"{source}: {prefix}{key}").model_dump()  # noqa: PLW2901
            validate(Settings, _nest({key: value}), source, prefix)
            values[key] = value
        return cls(values, source, prefix)

    def error(self, key: str, message: str) -> UserError:
        """An error about one of this layer's keys."""
        return UserError(f"{self.source}: {self.prefix}{key}: {message}")


def last_setter(layers: Sequence[Layer], *keys: str) -> tuple[Layer, str] | None:
    """The topmost layer that sets any of `keys`, and that key."""
    return next(((layer, key) for layer in reversed(layers) for key in keys if key in layer.values), None)


def merge(layers: Sequence[Layer], suite: str) -> Settings:
    """Later layers win. A conflict is blamed on the topmost layer that takes part in it."""
    settings = Settings.model_validate(_nest({k: v for layer in layers for k, v in layer.values.items()}))
    for keys, message in conflicts(settings, suite):
        layer, key = last_setter(layers, *keys.split()) or (layers[-1], keys.split()[0])
        raise layer.error(key, message)
    return settings


def refuse_unused(layer: Layer, users: Sequence[Settings]) -> None:
    """Refuse a key that changes none of the runs that `layer` applies to."""
    for key in layer.values:
        section = key.partition(".")[0]
        if all(section in settings.unused_sections for settings in users):
            used = sorted({name for s in users for name in (s.learner, s.representation)} - {"plain"})
            raise layer.error(key, f"has no effect, since only {' and '.join(used)} would run. Remove it.")


def _flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping) and value and not prefix and "." not in str(key):
            yield from _flatten(value, f"{key}.")
        elif value != {} or key not in Settings.model_fields:
            yield f"{prefix}{key}", value


def _nest(values: Mapping[str, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for key, value in values.items():
        section, dot, name = key.partition(".")
        if dot:
            tree.setdefault(section, {})[name] = value
        else:
            tree[key] = value
    return tree
