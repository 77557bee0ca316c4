"""Signs that a finished run has not learned, from its own logs. They are reported, and its score still counts."""

import re
from collections.abc import Iterator
from math import sqrt
from statistics import fmean
from typing import Any

from viewrl.runs.folder import RunFolder
from viewrl.runs.spec import RunSpec

# Of the mean cosine distance between latent states. The shipped runs that learn end above 0.02.
COLLAPSED_SPREAD = 0.003
COLLAPSED, SATURATED, NO_GAIN = "collapsed latent states", "a saturated policy", "no gain over its first evaluation"
_SATURATED_SHARE = 0.99  # of the actions that stay at one bound
_ENTROPY_SHORTFALL = 5  # nats below SAC's target, which a live policy follows within a fraction of one
_LAST_ROWS = 3


def symptoms(run: RunSpec, folder: RunFolder, result: dict[str, Any]) -> list[str]:
    """A blind control is expected to have them, and a `smoke` run is too short to gain."""
    if result["status"] != "done" or run.settings.blind:
        return []
    return list(_symptoms(run, folder.metrics.read_text("utf-8") if folder.metrics.exists() else "", result))


def _symptoms(run: RunSpec, metrics: str, result: dict[str, Any]) -> Iterator[str]:
    def logged(name: str) -> list[float]:
        return [float(value) for value in re.findall(f",{name},(.+)", metrics)]

    if run.settings.sees and (spread := logged("latent/spread")) and fmean(spread[-_LAST_ROWS:]) < COLLAPSED_SPREAD:
        yield COLLAPSED
    # The temperature's loss is the temperature times the entropy's excess over its target.
    loss, temperature = (sum(logged(name)[-_LAST_ROWS:]) for name in ("loss/temperature", "policy/temperature"))
    if loss < -_ENTROPY_SHORTFALL * temperature or result.get("saturation", 0) >= _SATURATED_SHARE:
        yield SATURATED
    returns = [evaluation["return"] for evaluation in result["evaluations"] if evaluation.get("return")]
    training = logged("train/return")
    # A run that is evaluated only at its end starts from the return of its first training episodes.
    first = returns[0] if len(returns) > 1 else training[:1]
    if run.scale != "smoke" and first and returns and not _gained(first, returns[-1]):
        # One lucky episode in the first evaluation can hide a gain, so the training episodes may show it instead.
        early, late = training[:_LAST_ROWS], training[-_LAST_ROWS:]
        if not (early and _gained(early, late) and _gained(early, returns[-1])):
            yield NO_GAIN


def _gained(before: list[float], after: list[float]) -> bool:
    """Whether the mean has risen by more than twice the standard error of the difference."""

    def squared_error(sample: list[float]) -> float:
        mean = fmean(sample)
        return fmean((value - mean) ** 2 for value in sample) / max(1, len(sample) - 1)

    return fmean(after) - fmean(before) > 2 * sqrt(squared_error(before) + squared_error(after))


def saturation(actions: list[list[float]]) -> float:
    """The share of these actions' entries that lie at their actuator's commoner bound, -1 or 1."""
    at_one_bound = (
        max(sum(sign * value > 0.99 for value in row) for sign in (-1, 1)) for row in zip(*actions, strict=True)
    )
    return sum(at_one_bound) / (len(actions) * len(actions[0])) if actions else 0.0
