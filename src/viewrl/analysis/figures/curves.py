"""Learning curves."""

import math
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from viewrl.analysis.figures.style import METRIC_NAMES, Drawing, band, legend, new_figure, step_axis
from viewrl.analysis.scores.evidence import Evidence
from viewrl.analysis.scores.tidy import shortfall

_COLUMNS = ["task", "metric", "label", "episodes", "env_steps", "value", "low", "high", "runs"]


def curves(evidence: Evidence) -> Drawing:
    """A panel of returns per task, and one of success where the task has it."""
    tasks = evidence.scores.groupby("task", sort=False)
    panels = [(str(t), m) for t, runs in tasks for m in ("return", "success") if m == "return" or runs[m].notna().any()]
    return _draw(evidence, panels)


def returns(evidence: Evidence) -> Drawing:
    """A panel per task."""
    return _draw(evidence, [(task, "return") for task in dict.fromkeys(evidence.scores["task"])])


def successes(evidence: Evidence) -> Drawing:
    """A panel per task."""
    return _draw(evidence, [(task, "success") for task in dict.fromkeys(evidence.scores["task"])])


def mean_curve(points: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The mean over seeds at each step, and its 95% percentile interval from resampling the seeds."""
    table = points.pivot_table(metric, "seed", "env_steps")
    values = table.to_numpy(float)
    drawn = np.random.default_rng(0).integers(len(values), size=(2000, len(values)))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a resample may have no seed at a step
        low, high = np.nanpercentile(np.nanmean(values[drawn], axis=1), [2.5, 97.5], axis=0)
    curve = pd.DataFrame({"value": table.mean(), "low": low, "high": high, "runs": table.count()})
    curve.loc[curve["runs"] < 2, ["low", "high"]] = np.nan
    return curve.reset_index()


def _draw(evidence: Evidence, panels: Sequence[tuple[str, str]]) -> Drawing:
    columns = 2 if len(panels) == 4 else min(len(panels), 3 if len(panels) <= 12 else 4)
    rows, width = math.ceil(len(panels) / columns), max(2.7 * columns, 5.5)
    names = {str(label): _name(str(label), runs) for label, runs in evidence.scores.groupby("label", sort=False)}
    caption = "Mean over seeds, with its 95% bootstrap interval; n counts the seeds on each task."
    figure = new_figure(width, 2.1 * rows + 0.3 + 0.08 * len(names), evidence.experiment.scale, caption)
    numbers = []
    for index, (task, metric) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, index)
        points = evidence.curves[(evidence.curves["task"] == task) & evidence.curves[metric].notna()]
        episodes = "training" if (points["episodes"] == "training").any() else "evaluation"
        for label, own in points[points["episodes"] == episodes].groupby("label", sort=False):
            curve = mean_curve(own, metric).assign(task=task, metric=metric, label=label, episodes=episodes)
            band(axes, curve, "env_steps", evidence.colors[str(label)])
            numbers.append(curve[_COLUMNS])
        if points.empty:
            axes.text(0.5, 0.5, "No finished run", color="0.3", ha="center", va="center")
            axes.set(title=task, xticks=[], yticks=[])
            continue
        axes.set(title=task, ylabel=METRIC_NAMES[metric] + " in training" * (episodes == "training"))
        if metric == "success":
            axes.set_ylim(-0.03, 1.03)
        step_axis(axes)
    legend(figure, {name: evidence.colors[label] for label, name in names.items()}, width)
    return Drawing(figure, pd.concat(numbers) if numbers else pd.DataFrame(columns=_COLUMNS))


def _name(label: str, runs: pd.DataFrame) -> str:
    counts = (runs["status"] == "done").groupby(runs["task"]).sum()
    seeds = str(counts.min()) + f" to {counts.max()}" * int(counts.max() > counts.min())
    mixed = any(len(set(same) - {""}) > 1 for _, same in runs["renderer"].groupby(runs["task"]))
    return f"{label} ({', '.join(filter(None, [f'n={seeds}', shortfall(runs), 'mixed renderers' * mixed]))})"
