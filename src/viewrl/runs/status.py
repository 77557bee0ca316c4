"""The state of a run, from its folder."""

from dataclasses import dataclass
from typing import Literal

from viewrl.core.errors import UserError
from viewrl.runs.folder import RunFolder, read_json
from viewrl.runs.lock import is_running
from viewrl.runs.progress import Progress
from viewrl.runs.spec import RunSpec

State = Literal["done", "running", "failed", "waiting"]


@dataclass(frozen=True)
class Status:
    """`detail` is the score, the progress, or why the run failed."""

    state: State
    detail: str


def status_of(run: RunSpec, folder: RunFolder) -> Status:
    """A run that failed without ending, by a crash for instance, is tried again by the next command."""
    if folder.ended:
        result = read_json(folder.result)
        if result["status"] == "done":
            return Status("done", f"return {result['score']:.4g}")
        return Status("failed", result["reason"])
    progress = Progress.read(folder)
    if progress is None:
        return Status("waiting", "not started")
    if is_running(folder):
        return Status("running", progress.describe(run.settings.steps))
    if progress.error:
        return Status("failed", f"{progress.error} (the next command tries again)")
    return Status("waiting", f"stopped at {progress.describe(run.settings.steps)}")


def has_failed(folder: RunFolder) -> bool:
    """Whether the run ended without a score, as one that diverged does."""
    try:
        return bool(read_json(folder.result).get("status") != "done")
    except UserError:
        return folder.ended
