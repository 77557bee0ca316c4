"""An experiment's tidy tables, and the normalised scores that everything else is computed from."""

from dataclasses import dataclass
from functools import cached_property
from itertools import cycle

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from viewrl.analysis.scores.csv_io import read_table
from viewrl.analysis.scores.tidy import METRICS, shortfall
from viewrl.runs.derived import Inspection, applies
from viewrl.runs.spec import RunSpec
from viewrl.study.catalog import Score
from viewrl.study.experiment import Experiment
from viewrl.study.experiment_file import Benchmark
from viewrl.study.outputs import table_path
from viewrl.study.study import Study

Array = NDArray[np.float64]

_RUN = ["label", "task", "seed"]
# From Okabe and Ito's and Paul Tol's palettes, which stay distinct under colour blindness.
_COLORS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#332288"),
    *("#999933", "#882255", "#117733", "#000000", "#D55E00", "#777777"),
)


@dataclass(frozen=True)
class Arm:
    """One arm's runs on some tasks, with a `value` for each that is done."""

    label: str
    runs: pd.DataFrame

    @property
    def done(self) -> pd.DataFrame:
        """The runs that have a value."""
        return self.runs[self.runs["value"].notna()]

    @property
    def mixed_renderers(self) -> bool:
        """Their pixels differ, so such runs are never pooled."""
        return len(set(self.done["renderer"]) - {""}) > 1

    @property
    def tasks(self) -> list[Array] | None:
        """Each task's values. None if a task has none, or if they may not be pooled."""
        tasks = [runs["value"].to_numpy(float) for _, runs in self.done.groupby("task")]
        return tasks if tasks and len(tasks) == self.runs["task"].nunique() and not self.mixed_renderers else None

    @property
    def left_out(self) -> str:
        """What has no part in its statistics, and why."""
        return ", ".join(filter(None, [shortfall(self.runs), "mixed renderers" * self.mixed_renderers]))


def arms(runs: pd.DataFrame) -> list[Arm]:
    """In the experiment's order."""
    return [Arm(str(label), rows) for label, rows in runs.groupby("label", sort=False)]


@dataclass(frozen=True)
class Evidence:
    """`scores` and `curves` are as `tables.tidy` makes them."""

    study: Study
    experiment: Experiment
    scores: pd.DataFrame
    curves: pd.DataFrame

    @classmethod
    def read(cls, study: Study, name: str) -> "Evidence":
        """From the tables on disk."""
        tables = (read_table(table_path(study.root, name, kind)).astype({"seed": str}) for kind in ("scores", "curves"))
        return cls(study, study.experiments[name], *tables)

    @cached_property
    def aggregates(self) -> pd.DataFrame:
        """From the table on disk."""
        return read_table(table_path(self.study.root, self.experiment.name, "aggregates"))

    @property
    def resamples(self) -> int:
        """Of the bootstrap."""
        return 200 if self.experiment.scale == "smoke" else 10_000

    @cached_property
    def colors(self) -> dict[str, str]:
        """An algorithm has its own colour in every figure. Its variants get those that no other arm has."""
        files = self.study.catalog.algorithms
        own = {m.label: f.color for m in self.experiment.members if (f := files[m.run.algorithm]).label == m.label}
        spare = cycle([color for color in _COLORS if color not in own.values()] or _COLORS)
        return {label: own.get(label) or next(spare) for label in dict.fromkeys(self.scores["label"])}

    def first_runs(self, kind: Inspection) -> dict[tuple[str, str], RunSpec]:
        """By label and task, the first seed's run, where that inspection applies."""
        firsts: dict[tuple[str, str], RunSpec] = {}
        for member in self.experiment.members:
            if applies(kind, member.run):
                firsts.setdefault((member.label, member.run.task), member.run)
        return firsts

    def score(self, suite: str) -> Score:
        """How the suite is scored."""
        return self.study.catalog.suites[suite].score

    def title(self, benchmark: Benchmark) -> str:
        """A benchmark's name is true at `paper` scale only."""
        if self.experiment.scale == "paper":
            return benchmark.name
        return benchmark.suite + (f" at {benchmark.share:.0%} of the budget" if benchmark.share < 1 else "")

    def values(self, benchmark: Benchmark, metric: str | None = None, of: str = "score") -> pd.DataFrame:
        """The suite's runs, with their `value` at the benchmark's step: normalised, or else a raw `metric`.

        A task without reference scores has no normalised value, and no row.
        """
        runs = self.scores[self.scores["task"].str.startswith(f"{benchmark.suite}/")].copy()
        runs["env_steps"] = (runs["env_steps"] * benchmark.share).round().astype(int)
        if benchmark.share < 1 or of != "score":
            runs = runs.drop(columns=list(METRICS)).merge(self._from_curves(runs, of), "left", _RUN)
        runs["value"] = runs[metric] if metric else self.normalized(runs, benchmark.suite, of == "gain")
        runs.loc[(runs["status"] == "done") & runs["value"].isna(), "status"] = "missing"
        known = [bool(metric or self.score(benchmark.suite).bounds(task)) for task in runs["task"]]
        return runs[known]

    def normalized(self, rows: pd.DataFrame, suite: str, differences: bool = False) -> "pd.Series[float]":
        """The suite's metric, from 0 to 1 between each task's references."""
        score = self.score(suite)
        low, high = np.array([score.bounds(task) or (np.nan, np.nan) for task in rows["task"]]).reshape(-1, 2).T
        return pd.Series((rows[score.metric].to_numpy(float) - low * (not differences)) / (high - low), rows.index)

    def _from_curves(self, runs: pd.DataFrame, of: str) -> pd.DataFrame:
        """Up to each run's `env_steps`: the last evaluation, the mean of all, or the last less the first."""
        points = self.curves[self.curves["episodes"] == "evaluation"].merge(runs[[*_RUN, "env_steps"]], on=_RUN)
        points = points[points["env_steps_x"] <= points["env_steps_y"]].astype(dict.fromkeys(METRICS, float))
        by_run = points.sort_values("env_steps_x").groupby(_RUN)[list(METRICS)]
        figures = by_run.mean() if of == "area" else by_run.last() - by_run.first() * (of == "gain")
        return figures.reset_index()

    def published(self, benchmark: Benchmark) -> dict[str, dict[str, float]]:
        """Published raw scores per task, by label, at the step that the benchmark has at `paper` scale."""
        if not (file := self.experiment.published.get(benchmark.suite)):
            return {}
        steps = round(benchmark.share * max(row.steps for row in file.rows)) if file.rows else 0
        if self.experiment.scale == "paper":
            steps = next(
                round(benchmark.share * m.run.settings.steps)
                for m in self.experiment.members
                if m.run.suite == benchmark.suite
            )
        return {
            f"{row.algorithm} (published)": {
                f"{benchmark.suite}/{task}": score
                for task, score in zip(file.tasks, row.scores, strict=True)
                if score is not None
            }
            for row in file.rows
            if row.steps == steps
        }
