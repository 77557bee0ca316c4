"""Read a plugin's files and hash their meaning, without running them."""

import ast
import hashlib
import re
import tokenize
from functools import cache
from pathlib import Path
from typing import Any

from viewrl.core.errors import UserError, suggest
from viewrl.core.plugins import Plugin, PluginFolder

PLUGINS = Path("plugins")
NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")
_MOST_SOURCE_BYTES = 1_000_000  # of one Python file
_MOST_FOLDER_BYTES = 1_000_000_000
# These change no result: tests, notes, editors' backups, and YAML whose values reach the id as settings.
_NOT_HASHED = ("test_*.py", "conftest.py", "*.md", "*~", "*.pyc", "algorithm.yaml", "suite.yaml", "experiment*.yaml")


def read_plugin(reference: str, folder: Path, where: str) -> Plugin:
    """Read and check `FILE.py:NAME`. A relative path starts at `folder`."""
    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise UserError(f"{where}: expected FILE.py:NAME, such as my_loss.py:MyLoss, got '{reference}'.")
    path = (folder / Path(file).expanduser()).resolve()
    try:
        source, tree = _read_python(path, f"{where}: {path}")
    except OSError as error:
        raise UserError(f"{where}: {path} cannot be read: {error.strerror}. The path starts at {folder}.") from None
    defined = [node.name for node in tree.body if isinstance(node, ast.ClassDef | ast.FunctionDef)]
    if name not in defined:
        raise UserError(f"{where}: {path} defines no class or function '{name}'. {suggest(name, defined)}")
    return Plugin(name=name, digest=_digest(_meaning(tree)), path=str(path), source=source)


def plugin_folders() -> dict[str, Path]:
    """The folders under `plugins/` in the working directory that have a card, by their section's name."""
    folders: dict[str, Path] = {}
    for path in (card.parent for card in sorted(PLUGINS.absolute().glob("[!._]*/card.py"))):
        if (other := folders.setdefault(path.name.replace("-", "_"), path)) != path:
            raise UserError(f"{path}: its settings would have the same keys as those of {other}. Rename one.")
    return folders


def read_folder(path: Path) -> PluginFolder:
    """Every Python file's text, and one digest of all the files that can change a result."""
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and not any(file.match(pattern) for pattern in _NOT_HASHED)
    ]
    versions = tuple((file, (status := file.stat()).st_size, status.st_ctime_ns) for file in files)
    if sum(size for _, size, _ in versions) > _MOST_FOLDER_BYTES:
        raise UserError(f"{path}: a plugin's files may have {_MOST_FOLDER_BYTES:,} bytes. Keep large data elsewhere.")
    try:
        return _read_folder(path, versions)
    except OSError as error:
        raise UserError(f"{error.filename} cannot be read: {error.strerror}.") from None


@cache
def _read_folder(path: Path, versions: tuple[tuple[Path, int, int], ...]) -> PluginFolder:
    sources: dict[str, str] = {}
    meanings: dict[str, Any] = {}
    for file, _, _ in versions:
        name = file.relative_to(path).as_posix()
        if file.suffix == ".py":
            sources[name], tree = _read_python(file, str(file))
            meanings[name] = _meaning(tree)
        else:
            with file.open("rb") as data:
                meanings[name] = hashlib.file_digest(data, "sha256").hexdigest()
    return PluginFolder(name=path.name.replace("-", "_"), digest=_digest(meanings), path=str(path), sources=sources)


def _read_python(path: Path, where: str) -> tuple[str, ast.Module]:
    if path.stat().st_size > _MOST_SOURCE_BYTES:
        raise UserError(f"{where} has more than {_MOST_SOURCE_BYTES:,} bytes. Is it the right file?")
    try:
        with tokenize.open(path) as opened:
            source = opened.read()
        return source, ast.parse(source, str(path))
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{where} is not valid Python: {error}.") from None


def _digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def _meaning(node: Any) -> Any:
    """A syntax tree without docstrings and without empty fields, in which Python's versions differ."""
    if isinstance(node, list):
        return [
            _meaning(item) for item in node if not (isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant))
        ]
    if not isinstance(node, ast.AST):
        return node
    fields = [(name, _meaning(value)) for name, value in ast.iter_fields(node)]
    return type(node).__name__, [field for field in fields if field[1] is not None and field[1] != []]
