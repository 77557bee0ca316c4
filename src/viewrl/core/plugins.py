"""A user's own code as a setting.

The file's text becomes part of the run, so a run folder is complete in itself and a job needs no further file.
The id covers the code and ignores its comments, docstrings, layout and path.
"""

import ast
import hashlib
import tokenize
from pathlib import Path
from typing import Any

from pydantic import Field

from viewrl.core.errors import UserError, suggest
from viewrl.core.schema import Model

PLUGIN_SLOTS = ("representation", "encoder", "agent", "environment")
_MOST_BYTES = 1_000_000


class Plugin(Model):
    """Written as `FILE.py:NAME`."""

    name: str
    digest: str
    path: str
    source: str

    def __str__(self) -> str:
        return f"{Path(self.path).name}:{self.name}"


class PluginSettings(Model):
    """See docs/extending.md."""

    representation: Plugin | None = Field(None, description="`FILE.py:CLASS`, a `Representation`")
    encoder: Plugin | None = Field(None, description="`FILE.py:CLASS`, an `Encoder`")
    agent: Plugin | None = Field(None, description="`FILE.py:CLASS`, an `Agent`")
    environment: Plugin | None = Field(None, description="`FILE.py:FUNCTION` that makes a `gym/` task's environment")
    options: dict[str, Any] = Field({}, description="anything that this code wants to be told")


def read_plugin(reference: str, folder: Path, where: str) -> Plugin:
    """Read and check `FILE.py:NAME` without running it. A relative path starts at `folder`."""
    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise UserError(f"{where}: expected FILE.py:NAME, such as my_loss.py:MyLoss, got '{reference}'.")
    path = (folder / Path(file).expanduser()).resolve()
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise UserError(f"{where}: {path} has more than {_MOST_BYTES:,} bytes. Is it the right file?")
        with tokenize.open(path) as opened:
            tree = ast.parse(source := opened.read(), str(path))
    except OSError as error:
        raise UserError(f"{where}: {path} cannot be read: {error.strerror}. The path starts at {folder}.") from None
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{where}: {path} is not valid Python: {error}.") from None
    defined = [node.name for node in tree.body if isinstance(node, ast.ClassDef | ast.FunctionDef)]
    if name not in defined:
        raise UserError(f"{where}: {path} defines no class or function '{name}'. {suggest(name, defined)}")
    digest = hashlib.sha256(repr(_meaning(tree)).encode()).hexdigest()[:12]
    return Plugin(name=name, digest=digest, path=str(path), source=source)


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
