"""Interval plots of the aggregates."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from viewrl.analysis.style import METRIC_NAMES, new_figure, palette
from viewrl.spec.run import Scale

_TITLES = {"median": "Median", "iqm": "IQM", "mean": "Mean", "optimality_gap": "Optimality gap"}


def plot_intervals(scores: pd.DataFrame, aggregates: pd.DataFrame, scale: Scale) -> Figure:
    """A row of panels per suite; suites are never pooled."""
    suites = list(aggregates.groupby("suite", sort=False))
    heights = [0.9 + 0.28 * rows["label"].nunique() for _, rows in suites]
    caption = "Last evaluation, with 95% stratified bootstrap intervals. With few runs they are too narrow."
    figure, colors = new_figure(8.5, sum(heights), scale, caption), palette(scores["label"])
    parts = figure.subfigures(len(suites), squeeze=False, height_ratios=heights)[:, 0]
    for part, (suite, rows) in zip(parts, suites, strict=True):
        metric, panels = rows["metric"].iloc[0], part.subplots(1, len(_TITLES), sharey=True)
        part.supxlabel(f"{suite}: {METRIC_NAMES.get(metric, metric).lower()}", fontsize="medium")
        for axes, (statistic, title) in zip(panels, _TITLES.items(), strict=True):
            arms = rows[rows["statistic"] == statistic]
            axes.use_sticky_edges = False
            for place, arm in enumerate(arms.to_dict("records")):
                if pd.notna(arm["low"]):
                    axes.barh(place, arm["high"] - arm["low"], 0.6, left=arm["low"], color=colors[arm["label"]])
                axes.vlines(arm["value"], place - 0.3, place + 0.3, color="black")
            axes.set_title(title)
            axes.set_yticks(range(len(arms)), _names(arms))
            axes.set_ylim(len(arms) - 0.5, -0.5)
            axes.xaxis.set_major_locator(MaxNLocator(3))
            axes.grid(visible=False, axis="y")
    return figure


def _names(arms: pd.DataFrame) -> list[str]:
    """Each arm's label, with whatever sets it apart from a like-for-like comparison."""
    names = []
    for arm in arms.to_dict("records"):
        notes = [f"n={arm['runs']}"]
        notes += [arm["left_out"]] if pd.notna(arm["left_out"]) and arm["left_out"] else []
        notes += [f"{arm['tasks']} tasks"] if arms["tasks"].nunique() > 1 else []
        notes += [f"{arm['env_steps']} steps"] if arms["env_steps"].nunique() > 1 else []
        names.append(f"{arm['label']} ({', '.join(notes)})")
    return names
