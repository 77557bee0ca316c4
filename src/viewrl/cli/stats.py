"""Aggregate anyone's scores with rliable: median, IQM, mean and optimality gap, with 95% intervals."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from viewrl.core.errors import UserError
from viewrl.core.text import table
from viewrl.external.score_files import ScoredRun, read_scores
from viewrl.external.score_text import step_count
from viewrl.study.catalog import Catalog

Scores = dict[str, dict[str, list[float]]]  # by algorithm and task


def configure(parser: ArgumentParser) -> None:
    """Add the arguments."""
    add = parser.add_argument
    add("file", type=Path, help="a table of algorithm, task, seed, score and perhaps step; or JSON of task to scores")
    add("--at", "--steps", metavar="STEP", help="for curves: take each run's last evaluation at or before this step")
    add("--normalize", "--normalise", action="store_true", help="dm_control by 1000, Atari by human and random scores")
    add("--resamples", type=int, default=10_000, metavar="N", help="of the bootstrap; default: 10000")
    add("--json", action="store_true", help="print JSON")


def run(arguments: Namespace) -> int:
    """Whatever makes algorithms unlike each other is named on standard error."""
    if not 1 <= arguments.resamples <= 1_000_000:
        raise UserError("--resamples: give a number from 1 to 1000000.")
    catalog, path = Catalog(), arguments.file
    runs = read_scores(path, [task for task in catalog.tasks if not task.startswith("probe/")])
    budget = _budget(runs, arguments.at, path)
    scores: Scores = {}
    for scored in runs:
        low, high = _bounds(catalog, scored.task) if arguments.normalize else (0, 1)
        value = (scored.at(budget, path) - low) / (high - low)
        scores.setdefault(scored.algorithm, {}).setdefault(scored.task, []).append(value)
    notes = _notes(scores)
    for note in notes:
        print(f"viewrl: {path}: {note}", file=sys.stderr)
    results = {algorithm: _estimates(tasks, arguments.resamples) for algorithm, tasks in scores.items()}
    print(
        json.dumps({"algorithms": results, "notes": notes}, indent=1) if arguments.json else _describe(results, scores)
    )
    return 0


def _budget(runs: list[ScoredRun], given: str | None, path: Path) -> int:
    ends = {run.curve[-1][0] for run in runs if run.curve}
    if given is None:
        if len(ends) > 1:
            raise UserError(f"{path}: the runs end at different steps, {min(ends):,} to {max(ends):,}. Add --at STEP.")
        return max(ends, default=0)
    if not ends:
        raise UserError(f"--at: {path} has no column of steps. Leave --at out.")
    if (budget := step_count(given)) is None:
        raise UserError(f"--at: '{given}' is no number of steps. Write 100000 or 100k.")
    return budget


def _bounds(catalog: Catalog, task: str) -> tuple[float, float]:
    suite = catalog.suites.get(task.partition("/")[0])
    if suite is None or (bounds := suite.score.bounds(task)) is None:
        raise UserError(f"--normalize: no reference scores are known for '{task}'. Normalise the file yourself.")
    return bounds


def _notes(scores: Scores) -> list[str]:
    notes, all_tasks = [], {task for tasks in scores.values() for task in tasks}
    for algorithm, tasks in scores.items():
        if lacking := sorted(all_tasks - tasks.keys()):
            notes.append(f"{algorithm} has no run on {', '.join(lacking)}, so it cannot be compared with the others")
        counts = {task: len(values) for task, values in tasks.items()}
        if fewer := [f"{n} on {task}" for task, n in counts.items() if n < max(counts.values())]:
            notes.append(f"{algorithm} has unequal numbers of seeds ({', '.join(fewer)}); all runs are used")
        if min(counts.values()) < 2:
            notes.append(f"{algorithm} has a task with one run, so it gets no intervals")
    return notes


def _estimates(tasks: dict[str, list[float]], resamples: int) -> dict[str, Any]:
    import numpy as np

    from viewrl.analysis.stats.aggregates import STATISTICS, interval_estimates

    estimates = interval_estimates([np.sort(tasks[task]) for task in sorted(tasks)], resamples)
    return {
        name: {key: None if np.isnan(x) else float(x) for key, x in zip(("value", "low", "high"), column, strict=True)}
        for name, column in zip(STATISTICS, estimates.T, strict=True)
    }


def _describe(results: dict[str, Any], scores: Scores) -> str:
    def cell(estimate: dict[str, Any]) -> str:
        interval = "" if estimate["low"] is None else " [{low:.4g}, {high:.4g}]".format(**estimate)
        return f"{estimate['value']:.4g}{interval}"

    rows = [
        [name, len(scores[name]), sum(map(len, scores[name].values())), *map(cell, estimates.values())]
        for name, estimates in results.items()
    ]
    return table(["algorithm", "tasks", "runs", "median", "IQM", "mean", "optimality gap"], rows)
