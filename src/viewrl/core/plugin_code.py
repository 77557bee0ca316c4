"""Run a plugin's code. Only training and `viewrl.load` do; planning and analysis never."""

import linecache
import sys
from functools import cache
from types import ModuleType
from typing import Any

from viewrl.core.errors import UserError
from viewrl.core.plugins import Plugin


@cache
def _module(source: str, path: str, digest: str) -> ModuleType:
    module = sys.modules[f"viewrl_plugin_{digest}"] = ModuleType(f"viewrl_plugin_{digest}")
    module.__file__ = path
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)  # for tracebacks
    try:
        exec(compile(source, path, "exec"), module.__dict__)
    except ModuleNotFoundError as error:
        raise UserError(f"{path}: {error}. A plugin is one file, and can import installed packages only.") from None
    return module


def load_plugin(plugin: Plugin, base: type | None = None) -> Any:
    """The named class, which must extend `base`, or function."""
    found = getattr(_module(plugin.source, plugin.path, plugin.digest), plugin.name)
    if base and not (isinstance(found, type) and issubclass(found, base)):
        raise UserError(f"{plugin.path}: {plugin.name} must extend {base.__module__}.{base.__name__}.")
    return found
