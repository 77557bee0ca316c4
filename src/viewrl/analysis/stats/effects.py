"""Effect sizes with intervals that hold at few seeds, and the tests of a claim on them.

An arm is a list with one array of scores per task. The runs are on the last axis; any axes before it are kept, so
that a simulation can judge many studies at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from viewrl.study.claims import Claim

Array = NDArray[np.float64]

LEVEL = 0.05  # two-sided


class Effect(NamedTuple):
    """An estimate, its standard error and that error's degrees of freedom."""

    value: Array
    error: Array
    freedom: Array

    def interval(self, comparisons: int = 1) -> tuple[Array, Array]:
        """Student's, with Bonferroni's correction for that many comparisons."""
        reach = stats.t.ppf(1 - LEVEL / 2 / comparisons, self.freedom) * self.error
        return self.value - reach, self.value + reach


def too_few(claim: Claim, tasks: Sequence[Array]) -> str:
    """Why an arm's runs cannot decide the claim. With fewer, the intervals would be too narrow."""
    counts = [scores.shape[-1] for scores in tasks]
    if min(counts) < 3:
        return "fewer than 3 runs on a task"
    return "fewer than 8 runs" if claim.statistic in ("iqm", "spread") and sum(counts) < 8 else ""


def statistic(claim: Claim, tasks: Sequence[Array]) -> Array:
    """The mean and the IQM are rliable's."""
    if claim.statistic == "iqm":
        return np.asarray(stats.trim_mean(np.concatenate(tasks, axis=-1), 0.25, axis=-1))
    if claim.statistic == "spread":
        return np.asarray(np.mean([scores.std(-1, ddof=1) for scores in tasks], axis=0))
    counted = [scores if claim.threshold is None else scores > claim.threshold for scores in tasks]
    return np.asarray(np.mean([scores.mean(-1) for scores in counted], axis=0))


def effect_value(claim: Claim, arm: Sequence[Array], other: Sequence[Array]) -> Array:
    """The arm's statistic, less the other's if there is one."""
    if not other:
        return statistic(claim, arm)
    reference = statistic(claim, other)
    with np.errstate(divide="ignore", invalid="ignore"):
        return (statistic(claim, arm) - reference) / (np.abs(reference) if claim.relative else 1)


def _winsorized(claim: Claim, tasks: Sequence[Array]) -> list[Array]:
    """Stand-ins for the scores, whose mean is the IQM and varies as the IQM does."""
    pooled = np.sort(np.concatenate(tasks, axis=-1), axis=-1)
    cut = pooled.shape[-1] // 4
    clipped = [scores.clip(pooled[..., cut, None], pooled[..., -1 - cut, None]) for scores in tasks]
    weight, iqm = len(tasks) / (pooled.shape[-1] - 2 * cut), statistic(claim, tasks)[..., None]
    return [iqm + weight * scores.shape[-1] * (scores - scores.mean(-1, keepdims=True)) for scores in clipped]


def effect(claim: Claim, arm: Sequence[Array], other: Sequence[Array] = ()) -> Effect:
    """By a jackknife within each arm and task, with Welch's degrees of freedom. For a mean, that is Welch's test."""
    if claim.statistic == "iqm":  # Yuen's test: only the middle half of the runs gives degrees of freedom
        as_mean = claim.model_copy(update={"statistic": "mean"})
        linear = effect(as_mean, _winsorized(claim, arm), _winsorized(claim, other) if other else ())
        return linear._replace(freedom=np.maximum(1, (linear.freedom - 1) / 2))
    groups, variances = [*arm, *other], []
    for index, scores in enumerate(groups):
        count = scores.shape[-1]
        without = ([*groups[:index], np.delete(scores, run, -1), *groups[index + 1 :]] for run in range(count))
        variances.append(
            (count - 1) * np.var([effect_value(claim, g[: len(arm)], g[len(arm) :]) for g in without], axis=0)
        )
    total = np.sum(variances, axis=0)
    unsure = np.sum([part**2 / (scores.shape[-1] - 1) for part, scores in zip(variances, groups, strict=True)], axis=0)
    freedom = np.divide(total**2, unsure, out=np.ones_like(total), where=unsure > 0)
    return Effect(effect_value(claim, arm, other), np.sqrt(total), freedom)


def true_range(claim: Claim) -> tuple[float, float]:
    """The effects for which the claim holds."""
    centre, margin = claim.value or 0.0, claim.margin or 0.0
    one_sided = {"higher": (0.0, np.inf), "lower": (-np.inf, 0.0), "no-worse": (-margin, np.inf)}
    return one_sided.get(claim.test, (centre - margin, centre + margin))


def supports(claim: Claim, found: Effect) -> NDArray[np.bool_]:
    """The whole interval lies inside that range."""
    (least, most), (low, high) = true_range(claim), found.interval()
    return (low > least) & (high < most)


def contradicts(claim: Claim, found: Effect, comparisons: int = 1) -> NDArray[np.bool_]:
    """The whole interval lies outside it. Any one of a claim's comparisons can do this, so the interval is widened."""
    (least, most), (low, high) = true_range(claim), found.interval(comparisons)
    return (high < least) | (low > most)
