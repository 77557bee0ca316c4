"""The `viewrl` command.

Each module of this package is a subcommand. It has the functions `configure` and `run`, its docstring is the help
text, and it imports torch only inside `run`.
"""

import argparse
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence
from types import ModuleType

from viewrl.core.errors import reported

_COMMAND_NAMES = {"listing": "list"}  # where they differ from the module's name


def _commands() -> dict[str, ModuleType]:
    modules = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    return {
        _COMMAND_NAMES.get(name, name.replace("_", "-")): importlib.import_module(f"{__name__}.{name}")
        for name in modules
    }


def main(argv: Sequence[str] | None = None) -> int:
    """Return the exit status: 0, 1 if a run or a check failed, or 2 for a user's mistake."""
    parser = argparse.ArgumentParser(prog="viewrl", description="Reproducible visual reinforcement learning.")
    modules = _commands()
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in modules.items():
        text = module.__doc__ or ""
        module.configure(commands.add_parser(name, help=text.replace("%", "%%"), description=text))
    arguments = parser.parse_args(argv)
    try:
        with reported():
            return int(modules[arguments.command].run(arguments))
    except KeyboardInterrupt:
        print("viewrl: interrupted. Repeat the command to go on.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as in `viewrl list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
