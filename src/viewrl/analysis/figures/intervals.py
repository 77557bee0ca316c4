"""Interval plots of the aggregates."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from viewrl.analysis.figures.style import BOOTSTRAP_NOTE, METRIC_NAMES, STATISTIC_NAMES, Drawing, new_figure, short
from viewrl.analysis.scores.evidence import Evidence


def intervals(evidence: Evidence) -> Drawing:
    """A row of panels per benchmark; suites are never pooled."""
    groups = list(evidence.aggregates.groupby("benchmark", sort=False))
    heights = [0.9 + 0.3 * rows["label"].nunique() for _, rows in groups]
    figure = new_figure(8.5, max(1, sum(heights)), evidence.experiment.scale, BOOTSTRAP_NOTE)
    parts = figure.subfigures(max(1, len(groups)), squeeze=False, height_ratios=heights or None)[: len(groups), 0]
    for part, (benchmark, rows) in zip(parts, groups, strict=True):
        metric, panels = rows["metric"].iloc[0], part.subplots(1, len(STATISTIC_NAMES), sharey=True)
        part.supxlabel(f"{benchmark}: {METRIC_NAMES.get(metric, metric).lower()}", fontsize="medium")
        for axes, (statistic, title) in zip(panels, STATISTIC_NAMES.items(), strict=True):
            interval_bars(axes, rows[rows["statistic"] == statistic], evidence.colors)
            axes.set_title(title)
    return Drawing(figure, evidence.aggregates)


def interval_bars(axes: Axes, arms: pd.DataFrame, colors: Mapping[str, str]) -> None:
    """A bar over each row's interval, with a line at its value. A published value has no interval, and a diamond."""
    axes.use_sticky_edges = False
    for place, arm in enumerate(arms.to_dict("records")):
        if pd.notna(arm["low"]):
            axes.barh(place, arm["high"] - arm["low"], 0.6, left=arm["low"], color=colors[arm["label"]], alpha=0.8)
        if arm["label"] in colors:
            axes.vlines(arm["value"], place - 0.3, place + 0.3, color="black")
        else:
            axes.plot(arm["value"], place, "D", color="black", markerfacecolor="white", markersize=4)
    axes.set_yticks(range(len(arms)), arm_names(arms))
    axes.set_ylim(len(arms) - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(3))
    axes.grid(visible=False, axis="y")


def arm_names(arms: pd.DataFrame) -> list[str]:
    """Each arm's label, with whatever sets it apart from a like-for-like comparison."""
    names = []
    for arm in arms.to_dict("records"):
        if pd.isna(arm["runs"]):
            names.append(short(arm["label"]))
            continue
        notes = [f"n={arm['runs']:.0f}", arm["left_out"]]
        notes += [f"{arm['tasks']:.0f} tasks"] if arms["tasks"].nunique() > 1 else []
        notes += [f"{arm['env_steps']} steps"] if arms["env_steps"].nunique() > 1 else []
        names.append(short(f"{arm['label']} ({', '.join(filter(None, notes))})"))
    return names
