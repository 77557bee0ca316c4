"""Go on to the next round of tuning or of sequential seeds, within one `snakemake` command.

A round's runs follow from the runs that have ended. So the next round is the same command again, which is also how
a study goes on after a kill. The process replaces itself once Snakemake has released its lock.
"""

import atexit
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path


def repeat_after(markers: Sequence[str], succeeded: Callable[[], bool]) -> None:
    """Start the command again at exit, if it has succeeded and the jobs with these markers were among its own."""
    awaited = [Path(marker).absolute() for marker in markers]

    def repeat() -> None:
        if not (succeeded() and all(path.exists() for path in awaited)):
            return
        if "snakemake" not in Path(sys.argv[0]).parts[-2:]:  # a program of the user's has called Snakemake's API
            print("viewrl: a round has ended. Run the workflow again for the next one.", file=sys.stderr)
            return
        print("viewrl: a round has ended. Its scores now decide which runs come next.", file=sys.stderr, flush=True)
        sys.stdout.flush()
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])

    atexit.register(repeat)
