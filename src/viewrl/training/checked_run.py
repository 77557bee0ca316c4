"""One run of `viewrl check`: `python -m viewrl.training.checked_run FOLDER KILL_AFTER`.

Unless `KILL_AFTER` is 0, the process kills itself at the first checkpoint after that many agent steps.
"""

import os
import signal
import sys
from pathlib import Path
from typing import Any

from viewrl.core.errors import reported
from viewrl.runs.folder import RunFolder
from viewrl.runs.options import Options
from viewrl.training.checkpoint import Checkpoints
from viewrl.training.runner import train


def kill_at_checkpoint(agent_steps: int) -> None:
    """Skip the checkpoints before that step, and die right after the next one."""
    save = Checkpoints.save

    def save_and_die(self: Checkpoints, state: dict[str, Any]) -> None:
        if state["agent_steps"] >= agent_steps:
            save(self, state)
            os.kill(os.getpid(), signal.SIGKILL)

    Checkpoints.save = save_and_die  # type: ignore[method-assign]


if __name__ == "__main__":
    with reported():
        folder, kill_after = RunFolder(Path(sys.argv[1])), int(sys.argv[2])
        run = folder.read_spec()
        run.settings.plugin.trust()  # `viewrl check` has just written this file
        if kill_after:
            kill_at_checkpoint(kill_after)
        train(run, folder, Options(device="cpu", checkpoint_seconds=0 if kill_after else None))
