"""What the `pilot` target found, in `RESULTS/SCALE/pilot.json`."""

from pathlib import Path
from typing import Literal, Self, get_args

from viewrl.core.schema import Model, Natural, validate
from viewrl.runs.folder import read_json, write_json
from viewrl.study.speeds import Speed

CheckName = Literal["device", "renderer", "speed", "resume", "memory", "compilation"]
CHECKS: tuple[CheckName, ...] = get_args(CheckName)  # in the order in which they are made


class Check(Model):
    """`detail` is what was found, or else what to change."""

    outcome: Literal["ok", "failed", "skipped"]
    detail: str = ""


class Finding(Model):
    """What the pilot found for one kind of run. A check that is absent was not reached.

    The pilot fills only a little of the replay, so `extra_memory_mb` is how far its peak lay above the prediction
    for that little. It carries over to whole runs of the kind.
    """

    run: str
    gpu: bool = False
    checks: dict[CheckName, Check] = {}
    speed: Speed | None = None
    peak_memory_mb: Natural | None = None
    extra_memory_mb: int | None = None

    @property
    def passed(self) -> bool:
        """Whether every check was reached, and none failed."""
        return len(self.checks) == len(CHECKS) and all(check.outcome != "failed" for check in self.checks.values())


class PilotFile(Model):
    """The findings, by `speeds.kind_of`."""

    kinds: dict[str, Finding] = {}

    @classmethod
    def read(cls, root: Path) -> Self:
        """`root` is `RESULTS/SCALE`. Empty if there has been no pilot."""
        path = root / "pilot.json"
        return validate(cls, read_json(path), str(path)) if path.exists() else cls()

    def write(self, root: Path) -> None:
        """Replace the file."""
        write_json(root / "pilot.json", self.model_dump())
