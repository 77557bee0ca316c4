"""Speeds that were measured on the user's machines, in `RESULTS/speeds.json`."""

from pathlib import Path
from typing import Self

from viewrl.core.schema import Model, Positive, validate
from viewrl.runs.folder import read_json, write_json
from viewrl.runs.spec import RunSpec


class Speed(Model):
    """One run's times. Each factor is the measured time over the predicted one, and serves all runs of the kind."""

    device: str
    step_seconds: Positive
    update_seconds: Positive
    step_factor: Positive
    update_factor: Positive


class Speeds(Model):
    """The speeds on each device, by `kind_of` their run."""

    cpu: dict[str, Speed] = {}
    gpu: dict[str, Speed] = {}

    @classmethod
    def read(cls, results: Path) -> Self:
        """Empty if nothing has been measured."""
        path = results / "speeds.json"
        return validate(cls, read_json(path), str(path)) if path.exists() else cls()

    def write(self, results: Path) -> None:
        """Replace the file."""
        results.mkdir(parents=True, exist_ok=True)
        write_json(results / "speeds.json", self.model_dump())


def kind_of(run: RunSpec) -> str:
    """Runs of one kind differ in task, seed and sizes, which the model of costs can tell apart."""
    s = run.settings
    kind = f"{run.scale} {run.suite} {run.algorithm} {s.learner} {s.env.rendering} {s.precision}"
    return f"{kind} blind" if s.blind else kind
