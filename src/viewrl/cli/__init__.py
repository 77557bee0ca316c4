"""The `viewrl` command. Each subcommand is a module with `configure` and `run`; none imports torch up front."""

import argparse
import os
import sys
from collections.abc import Sequence

from viewrl.cli import compare, doctor, init, inspect, listing, plan, stats, status, train
from viewrl.core.errors import reported

_COMMANDS = {
    "train": train,
    "plan": plan,
    "status": status,
    "compare": compare,
    "inspect": inspect,
    "stats": stats,
    "list": listing,
    "doctor": doctor,
    "init": init,
}


def main(argv: Sequence[str] | None = None) -> int:
    """Return the exit status: 0, 1 if a run or a check failed, or 2 for a user's mistake."""
    parser = argparse.ArgumentParser(prog="viewrl", description="Reproducible visual reinforcement learning.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        text = module.__doc__ or ""
        module.configure(commands.add_parser(name, help=text.replace("%", "%%"), description=text))
    arguments = parser.parse_args(argv)
    try:
        with reported():
            return int(_COMMANDS[arguments.command].run(arguments))
    except KeyboardInterrupt:
        print("viewrl: interrupted. Repeat the command to go on.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as in `viewrl list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
