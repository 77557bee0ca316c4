"""Where a run's files lie, and how the small ones are read and written."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from viewrl.core.errors import UserError
from viewrl.runs.spec import RunSpec

SET_ASIDE = "set-aside"  # the folder beside `runs` that holds the runs that no longer count


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it replaces `path` only once it is complete and on disk."""
    partial = path.with_name(path.name + ".partial")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: object) -> None:
    """Write atomically."""
    with atomically(path) as partial:
        partial.write_text(json.dumps(content, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    """Read one of a run's records."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise UserError(f"{path}: cannot be read ({error}). Restore it, or move its folder away.") from None


@dataclass(frozen=True)
class RunFolder:
    """One run's files."""

    path: Path

    @property
    def spec(self) -> Path:
        """The resolved run."""
        return self.path / "spec.json"

    @property
    def metrics(self) -> Path:
        """Everything logged, one value a row."""
        return self.path / "metrics.csv"

    @property
    def model(self) -> Path:
        """The final weights."""
        return self.path / "model.safetensors"

    @property
    def result(self) -> Path:
        """The score, the evaluations and the provenance. It is written last."""
        return self.path / "result.json"

    @property
    def fingerprint(self) -> Path:
        """What the training code did in a rehearsal, for the run's other seeds to compare with."""
        return self.path / "fingerprint.json"

    @property
    def checkpoint(self) -> Path:
        """A folder that exists only while the run is unfinished."""
        return self.path / "checkpoint"

    @property
    def final_checkpoint(self) -> Path:
        """The checkpoint at the end of a finished run, if it was kept. A longer run goes on from it."""
        return self.path / "final-checkpoint"

    @property
    def ended(self) -> bool:
        """Whether the run finished or failed for good."""
        return self.result.exists()

    def read_spec(self) -> RunSpec:
        """The run that this folder holds."""
        return RunSpec.from_record(read_json(self.spec), str(self.spec))


def find_runs(path: Path) -> list[RunFolder]:
    """Every run at or below `path`, except those in a hidden folder and those that were set aside.

    To get those, give a `path` inside that folder.
    """
    found = []
    for parent, children, files in os.walk(path):
        if "spec.json" in files:
            found.append(RunFolder(Path(parent)))
        children[:] = [name for name in children if not name.startswith(".") and name != SET_ASIDE]
    return sorted(found, key=lambda folder: folder.path)


class RunLocator:
    """Gives each run its folder. A run that exists under another algorithm's name is found there."""

    def __init__(self, results: Path) -> None:
        self.results = results
        self._paths = {(path.parts[-6], path.name): path for path in sorted(results.glob("*/runs/*/*/*/seed*"))}

    def __call__(self, run: RunSpec) -> RunFolder:
        """The same folder for all runs with one id."""
        name = f"seed{run.seed}-{run.id}"
        if (run.scale, name) not in self._paths:
            self._paths[run.scale, name] = self.results / f"{run.scale}/runs/{run.task}/{run.algorithm}/{name}"
        return RunFolder(self._paths[run.scale, name])


def run_folders(results: Path, runs: Iterable[RunSpec]) -> dict[str, RunFolder]:
    """Each run's folder, by id."""
    locate = RunLocator(results)
    return {run.id: locate(run) for run in runs}
