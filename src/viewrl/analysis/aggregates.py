"""Aggregate scores over tasks and seeds, with rliable's stratified bootstrap intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rliable import library, metrics

from viewrl.analysis.tables import shortfall
from viewrl.spec.catalog import Score

Array = NDArray[np.float64]

STATISTICS = ("median", "iqm", "mean", "optimality_gap")
_COLUMNS = ["suite", "metric", "label", "statistic", "value", "low", "high", "tasks", "runs", "env_steps", "left_out"]


def _statistics(*tasks: Array) -> Array:
    """From a runs x tasks matrix, or from one column per task where their lengths differ."""
    means = np.concatenate([scores.mean(axis=0) for scores in tasks])[None]
    pooled = np.concatenate([scores.ravel() for scores in tasks])[:, None]
    return np.array(
        [
            metrics.aggregate_median(means),
            metrics.aggregate_iqm(pooled),
            metrics.aggregate_mean(means),
            metrics.aggregate_optimality_gap(pooled),
        ]
    )


def interval_estimates(tasks: Sequence[Array], resamples: int) -> Array:
    """Rows value, low and high, with a column per statistic, from each task's scores.

    Runs are resampled within each task, so no task is trimmed to another's count. One run has no interval.
    """
    columns = tuple(scores[:, None] for scores in tasks)
    lengths = {len(scores) for scores in tasks}
    if min(lengths) < 2:
        return np.vstack([_statistics(*columns), np.full((2, len(STATISTICS)), np.nan)])
    np.random.seed(0)  # noqa: NPY002  rliable ignores its `random_state` and draws from the global generator
    data = np.hstack(columns) if len(lengths) == 1 else columns
    values, intervals = library.get_interval_estimates({"": data}, _statistics, reps=resamples)
    return np.vstack([values[""], intervals[""]])


def aggregate(scores: pd.DataFrame, definitions: Mapping[str, Score], resamples: int) -> pd.DataFrame:
    """Per suite and arm. An arm with no finished run on one of its tasks gets no value."""
    rows: list[dict[str, Any]] = []
    suites = scores["task"].str.partition("/")[0]
    for (suite, label), arm in scores.groupby([suites, "label"], sort=False):
        score, done = definitions[str(suite)], arm[arm["status"] == "done"]
        tasks = [runs[score.metric].to_numpy(float) / score.divisor for _, runs in done.groupby("task")]
        complete = len(tasks) == arm["task"].nunique()
        estimates = interval_estimates(tasks, resamples) if complete else np.full((3, len(STATISTICS)), np.nan)
        common = {
            "suite": suite,
            "metric": score.metric + (f" / {score.divisor:g}" if score.divisor != 1 else ""),
            "label": label,
            "tasks": arm["task"].nunique(),
            "runs": len(done),
            "env_steps": " ".join(map(str, sorted(set(arm["env_steps"])))),
            "left_out": shortfall(arm),
        }
        for statistic, (value, low, high) in zip(STATISTICS, estimates.T, strict=True):
            rows.append(common | {"statistic": statistic, "value": value, "low": low, "high": high})
    return pd.DataFrame(rows, columns=_COLUMNS)
