"""Read YAML the way people mean it.

PyYAML follows YAML 1.1, where `1e-4` is text, `010` is 8, `no` is false, `12:00:00` is 43200 and a
repeated key silently wins. This loader has YAML 1.2's plain scalars and refuses repeated keys.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from viewrl.core.errors import UserError

MOST_BYTES = 1_000_000
MOST_DEPTH = 50
MOST_VALUES = 200_000  # with every alias written out

_TAG = "tag:yaml.org,2002:"
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": rf"[-+]?{_DIGITS}",
    "float": rf"[-+]?(?:{_DIGITS}\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MOST_DEPTH:
            raise ValueError(f"it is nested more than {MOST_DEPTH} levels deep")
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_document(self, node: yaml.Node) -> Any:
        waiting, count = [node], 0
        while waiting:
            if isinstance(value := waiting.pop().value, list):
                waiting += [part for item in value for part in (item if isinstance(item, tuple) else [item])]
            if (count := count + 1) + len(waiting) > MOST_VALUES:
                raise ValueError(f"with its aliases written out it has more than {MOST_VALUES:,} values")
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            name = str(key.value)
            if name in lines:
                problem = f"duplicate key '{name}', first given on line {lines[name]}. Keep one of the two"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            lines[name] = key.start_mark.line + 1
        return super().construct_mapping(node, deep)


_Loader.yaml_implicit_resolvers = {}
for _name, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(rf"(?:{_pattern})\Z"), None)
_Loader.add_constructor(_TAG + "int", lambda _, node: int(node.value))


class _QuickLoader(_Loader):
    """Takes its events from libyaml, which is several times faster and words its errors less well."""

    def __init__(self, text: str | bytes) -> None:
        super().__init__("")
        parser = yaml.CSafeLoader(text)
        vars(self).update({name: getattr(parser, name) for name in ("check_event", "peek_event", "get_event")})


def parse_yaml(text: str | bytes, source: str) -> Any:
    """Parse one document. `source` names it in error messages."""
    try:
        if yaml.__with_libyaml__:
            with suppress(yaml.YAMLError):
                return yaml.load(text, _QuickLoader)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        if error.problem_mark and "\N{NO-BREAK SPACE}" in (error.problem_mark.buffer or ""):
            hint = " The file has non-breaking spaces, as web pages do; replace them by plain ones."
        raise UserError(f"{source}{line}: {error.problem}.{hint}") from None
    except yaml.YAMLError:
        raise UserError(f"{source}: not readable as text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{source}: not valid YAML: {error}.") from None


def read_yaml(path: Path) -> Any:
    """Parse a file in UTF-8 or, with a byte order mark, UTF-16."""
    try:
        with path.open("rb") as file:
            if len(content := file.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise UserError(f"{path}: a YAML file may have {MOST_BYTES:,} bytes at most. Is it the right file?")
        return parse_yaml(content, str(path))
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}.") from None
