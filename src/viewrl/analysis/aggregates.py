"""Aggregate scores over tasks and seeds, with rliable's stratified bootstrap intervals."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from rliable import library, metrics

from viewrl.analysis.evidence import Array, Evidence, arms

STATISTICS = ("median", "iqm", "mean", "optimality_gap")
_COLUMNS = [
    *("benchmark", "suite", "metric", "label", "statistic", "value", "low", "high"),
    *("tasks", "runs", "env_steps", "left_out"),
]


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


def bootstrap(function: Callable[..., Array], tasks: Sequence[Array], resamples: int) -> Array:
    """Rows value, low and high of `function`, which takes runs x tasks matrices, from each task's scores.

    Runs are resampled within each task, so no task is trimmed to another's count. One run has no interval.
    """
    columns = tuple(scores[:, None] for scores in tasks)
    lengths = {len(scores) for scores in tasks}
    if min(lengths) < 2:
        value = function(*columns)
        return np.vstack([value, np.full((2, len(value)), np.nan)])
    np.random.seed(0)  # noqa: NPY002  rliable ignores its `random_state` and draws from the global generator
    data = np.hstack(columns) if len(lengths) == 1 else columns
    values, intervals = library.get_interval_estimates({"": data}, function, reps=resamples)
    return np.vstack([values[""], intervals[""]])


def interval_estimates(tasks: Sequence[Array], resamples: int) -> Array:
    """With a column per statistic."""
    return bootstrap(_statistics, tasks, resamples)


def profile(tasks: Sequence[Array], thresholds: Array, resamples: int) -> Array:
    """The share of runs above each threshold, with every task counting alike."""

    def shares(*parts: Array) -> Array:
        # rliable's `score_distributions`, for all thresholds at once.
        each = [(part.reshape(-1, 1) > thresholds).mean(0) for part in parts]
        return np.asarray(np.mean(each, axis=0))

    return bootstrap(shares, tasks, resamples)


def aggregate(evidence: Evidence) -> pd.DataFrame:
    """Per benchmark and arm. An arm with no finished run on one of its tasks gets no value."""
    rows: list[dict[str, Any]] = []
    for benchmark in evidence.experiment.benchmarks:
        for arm in arms(evidence.values(benchmark)):
            tasks = arm.tasks
            estimates = (
                interval_estimates(tasks, evidence.resamples) if tasks else np.full((3, len(STATISTICS)), np.nan)
            )
            common = {
                "benchmark": evidence.title(benchmark),
                "suite": benchmark.suite,
                "metric": evidence.score(benchmark.suite).name,
                "label": arm.label,
                "tasks": arm.runs["task"].nunique(),
                "runs": len(arm.done),
                "env_steps": " ".join(map(str, sorted(set(arm.runs["env_steps"])))),
                "left_out": arm.left_out,
            }
            for statistic, (value, low, high) in zip(STATISTICS, estimates.T, strict=True):
                rows.append(common | {"statistic": statistic, "value": value, "low": low, "high": high})
    return pd.DataFrame(rows, columns=_COLUMNS)
