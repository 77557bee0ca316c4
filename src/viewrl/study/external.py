"""Other people's runs, as arms of an experiment."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from viewrl.core.errors import UserError
from viewrl.external.score_files import ScoredRun, read_scores


@dataclass(frozen=True)
class ExternalRun:
    """Its numbers count as the suite's metric, and its steps as simulator steps."""

    label: str
    run: ScoredRun
    path: Path
    budget: int  # of our runs on its task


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
