"""The source files that some modules of viewrl reach through their imports. Nothing is imported to find them."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from viewrl.core.places import PACKAGE


def reached_files(start: Iterable[Path]) -> list[Path]:
    """These files, all that they import directly or not, and the templates and styles that lie beside those."""
    found: set[Path] = set()
    waiting = list(start)
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _imported_files(path)
    return sorted(found.union(*(_data_files(folder) for folder in {path.parent for path in found})))


def module_file(name: str) -> Path | None:
    """The source of a module or package below `viewrl`. None for any other name."""
    package, _, rest = name.partition(".")
    base = PACKAGE.joinpath(*rest.split("."))
    candidates = (base.with_suffix(".py"), base / "__init__.py") if package == "viewrl" and rest else ()
    return next((path for path in candidates if path.is_file()), None)


@cache
def _imported_files(path: Path) -> list[Path]:
    names = set(_imported_names(ast.parse(path.read_bytes()), ("viewrl", *path.relative_to(PACKAGE).parts[:-1])))
    return [file for name in names if (file := module_file(name))]


def _imported_names(node: ast.AST, package: tuple[str, ...]) -> Iterator[str]:
    """Imports inside functions count, and those for the type checker do not. `from a import b` yields a and a.b."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        above = package[: len(package) - node.level + 1] if node.level else ()
        module = ".".join(filter(None, [*above, node.module]))
        yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
    elif not (isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _imported_names(child, package)


@cache
def _data_files(folder: Path) -> set[Path]:
    return {path for path in folder.glob("[!.]*.*") if path.suffix != ".py" and path.is_file()}
