"""rliable's aggregates over tasks and seeds, with its stratified bootstrap intervals.

rliable draws one resample at a time, which takes many minutes on a whole study. SciPy draws many at once, and the
tests hold its intervals to rliable's.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from rliable import metrics
from scipy import stats

from viewrl.analysis.scores.evidence import Array, Evidence, arms

STATISTICS = ("median", "iqm", "mean", "optimality_gap")
_DRAWS_AT_ONCE = 500_000
_COLUMNS = [
    *("benchmark", "suite", "metric", "label", "statistic", "value", "low", "high"),
    *("tasks", "runs", "env_steps", "left_out"),
]


def iqm(*tasks: Array) -> Array:
    """Of all runs. Here and below, each task has its runs on the last axis, and any resamples before it."""
    pooled = np.sort(np.concatenate(tasks, axis=-1), axis=-1)
    cut = pooled.shape[-1] // 4
    return np.asarray(pooled[..., cut : pooled.shape[-1] - cut].mean(-1))


def _statistics(*tasks: Array) -> Array:
    means = np.array([scores.mean(-1) for scores in tasks])
    gap = 1 - np.concatenate(tasks, axis=-1).clip(max=1).mean(-1)
    return np.array([np.median(means, axis=0), iqm(*tasks), means.mean(0), gap])


def bootstrap(function: Callable[..., Array], tasks: Sequence[Array], resamples: int) -> Array:
    """Rows value, low and high of each statistic that `function` gives along its first axis.

    Runs are resampled within each task, so no task is trimmed to another's count. One run has no interval.
    """
    value = function(*tasks)
    if min(map(len, tasks)) < 2:
        return np.vstack([value, np.full((2, len(value)), np.nan)])
    with warnings.catch_warnings(action="ignore", category=stats.DegenerateDataWarning):
        found = stats.bootstrap(
            tasks,
            lambda *drawn, axis: function(*drawn),  # noqa: PLW0108  SciPy passes the axis, always the last
            n_resamples=resamples,
            batch=max(1, _DRAWS_AT_ONCE // sum(map(len, tasks))),
            method="percentile",
            random_state=0,
        )
    return np.vstack([value, *found.confidence_interval])


def interval_estimates(tasks: Sequence[Array], resamples: int) -> Array:
    """With a column per statistic."""
    means, pooled = np.array([[scores.mean() for scores in tasks]]), np.concatenate(tasks)[:, None]
    values = [metrics.aggregate_median(means), metrics.aggregate_iqm(pooled), metrics.aggregate_mean(means)]
    values.append(metrics.aggregate_optimality_gap(pooled))
    return np.vstack([values, bootstrap(_statistics, tasks, resamples)[1:]])


def profile(tasks: Sequence[Array], thresholds: Array, resamples: int) -> Array:
    """The share of runs above each threshold, with every task counting alike."""

    def shares(*parts: Array) -> Array:
        return np.asarray(np.mean([np.less.outer(thresholds, part).mean(-1) for part in parts], axis=0))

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
