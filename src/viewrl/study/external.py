"""Other people's runs, as arms of an experiment."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from viewrl.core.errors import UserError
from viewrl.core.schema import Model
from viewrl.external.score_files import ScoredRun, read_scores
from viewrl.study.catalog import Catalog


class External(Model):
    """An entry of `external`: files of per-run scores or curves, whose algorithms join the experiment as arms."""

    file: str
    suffix: str = " (external)"  # added to their labels

    def files(self, folder: Path) -> list[Path]:
        """Every file that the entry reads. `folder` holds the experiment's own file."""
        return [folder / Path(self.file).expanduser()]


ExternalEntry = Annotated[External, BeforeValidator(lambda entry: {"file": entry} if isinstance(entry, str) else entry)]


@dataclass(frozen=True)
class ExternalRun:
    """Someone else's run, in the raw units of the suite's metric and in simulator steps."""

    label: str
    run: ScoredRun
    path: Path
    budget: int  # of our runs on its task
    quantity: str = "return"  # the suite's metric

    @property
    def task(self) -> str:
        """As viewrl spells it."""
        return self.run.task

    @property
    def seed(self) -> str:
        """As the file spells it."""
        return self.run.seed

    @property
    def score(self) -> float:
        """At the budget."""
        return self.run.at(self.budget, self.path)

    @property
    def curve(self) -> list[tuple[int, float]]:
        """Steps and scores up to the budget; empty if the file has final scores only."""
        return [(step, value) for step, value in self.run.curve if step <= self.budget]


@dataclass(frozen=True)
class ExternalScores:
    """An experiment's external runs, and sentences that say how their files were read."""

    runs: list[ExternalRun] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_external(
    entries: Sequence[External], experiment: Path, budgets: Mapping[str, int], catalog: Catalog, taken: Collection[str]
) -> ExternalScores:
    """The entries' runs on the tasks of `budgets`. `taken` are the labels of the experiment's own arms."""
    found = ExternalScores()
    for entry in entries:
        labels = {*taken, *(run.label for run in found.runs)}
        for run in external_runs(entry.files(experiment.parent)[0], entry.suffix, budgets, labels):
            metric = catalog.suites[run.task.partition("/")[0]].score.metric
            found.runs.append(ExternalRun(run.label, run.run, run.path, run.budget, metric))
    return found


def external_runs(path: Path, suffix: str, budgets: Mapping[str, int], taken: Collection[str]) -> list[ExternalRun]:
    """The file's runs on the tasks of `budgets`. `taken` are the labels in use."""
    everything = read_scores(path, budgets)
    runs = [
        ExternalRun(run.algorithm + suffix, run, path, budgets[run.task]) for run in everything if run.task in budgets
    ]
    if not runs:
        raise UserError(f"{path}: none of its tasks, such as '{everything[0].task}', is among {', '.join(budgets)}.")
    for run in runs:
        if run.label in taken:
            raise UserError(f"{path}: another arm is called '{run.label}' too. Give this file another suffix.")
        run.run.at(run.budget, path)
    return runs
