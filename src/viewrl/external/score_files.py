"""Anyone's per-run scores or learning curves, as runs with a score at each budget."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from viewrl.core.errors import UserError

if TYPE_CHECKING:
    from viewrl.external.table import ScoreTable

_NEARLY = 0.02  # a curve that lacks no more than this share of the budget counts, whatever its logging interval
_RECENT_POINTS = 10  # the logging interval is the longest gap between this many last points


@dataclass(slots=True)
class ScoredRun:
    """One run's curve. A file of final scores gives no steps and one score."""

    algorithm: str
    task: str
    seed: str
    steps: Sequence[int]  # ascending
    scores: Sequence[float]
    quantity: str = ""  # empty if the file does not say
    episodes: str = ""  # "evaluation" or "training", if the file says
    file: str = ""
    interval: int = 0  # between the last points of this algorithm's curves on this task

    @property
    def name(self) -> str:
        """For messages."""
        return f"{self.algorithm} on {self.task}, seed {self.seed}"

    @property
    def curve(self) -> list[tuple[int, float]]:
        """Steps and scores."""
        return list(zip(self.steps, self.scores, strict=False))

    @property
    def points(self) -> dict[int | None, float]:
        """Scores by step. A final score has the key None."""
        return dict(self.curve) if self.steps else {None: self.scores[0]}

    def position(self, budget: int) -> int | None:
        """Which score stands for `budget`: the last at or before it, if that is late enough."""
        if not self.steps:
            return 0
        position = bisect_right(self.steps, budget) - 1
        shortfall = budget - self.steps[position]
        if position < 0 or (shortfall and 2 * shortfall >= budget):
            return None
        stopped_early = self.steps[-1] < budget and shortfall > max(self.interval, _NEARLY * budget)
        return None if stopped_early else position

    def at(self, budget: int, path: Path | str | None = None) -> float:
        """The score that stands for `budget`, or else an error that names `path`."""
        if (position := self.position(budget)) is None:
            before = [f"; the last before it is at {step:,}" for step in self.steps if step < budget < self.steps[-1]]
            raise UserError(
                f"{path or self.file}: {self.name} has evaluations from step {self.steps[0]:,} to {self.steps[-1]:,}, "
                f"and none stands for step {budget:,}{''.join(before[-1:])}. Choose another budget, or remove the run."
            )
        return self.scores[position]


def runs_of(table: "ScoreTable") -> list[ScoredRun]:
    """In the order in which the files first name them."""
    rows = table.rows
    first = rows.drop_duplicates("run")
    steps, scores = rows["step"].fillna(-1).astype("int64").tolist(), rows["score"].tolist()
    keys = zip(*(first[name] for name in ("algorithm", "task", "seed", "quantity", "episodes", "file")), strict=True)
    runs = []
    intervals: dict[tuple[str, str], int] = defaultdict(int)
    for (start, end), key in zip(pairwise([*first.index, len(rows)]), keys, strict=True):
        algorithm, task, seed, quantity, episodes, file = key
        own = steps[start:end] if steps[start] >= 0 else ()
        runs.append(
            ScoredRun(algorithm, task, seed, own, scores[start:end], quantity, episodes, table.readings[file].file)
        )
        for earlier, later in pairwise(own[-_RECENT_POINTS:]):
            intervals[algorithm, task] = max(intervals[algorithm, task], later - earlier)
    for run in runs:
        run.interval = intervals.get((run.algorithm, run.task), 0)
    return runs


def shortfall_notes(runs: Iterable[ScoredRun], budget: int) -> list[str]:
    """Name the algorithms whose scores for `budget` come from an earlier step."""
    early: dict[str, list[int]] = defaultdict(list)
    for run in runs:
        if run.steps and (position := run.position(budget)) is not None and run.steps[position] < budget:
            early[run.algorithm].append(run.steps[position])
    return [
        f"{algorithm} has no evaluation at step {budget:,} in {len(steps):,} of its runs, so the last one before it "
        f"counts: at step {' to '.join(f'{step:,}' for step in sorted({min(steps), max(steps)}))}"
        for algorithm, steps in early.items()
    ]
