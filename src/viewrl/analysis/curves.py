"""Learning curves."""

import math

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from viewrl.analysis.style import METRIC_NAMES, new_figure, palette
from viewrl.analysis.tables import shortfall
from viewrl.spec.run import Scale


def plot_curves(scores: pd.DataFrame, curves: pd.DataFrame, scale: Scale) -> Figure:
    """A panel of returns per task, and one of success where the task has it."""
    panels = [
        (task, metric)
        for task, runs in scores.groupby("task", sort=False)
        for metric in ("return", "success")
        if metric == "return" or runs[metric].notna().any()
    ]
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    caption = "Evaluation: mean over seeds, with its 95% bootstrap interval."
    figure, colors = new_figure(3.2 * columns, 2.6 * rows, scale, caption), palette(scores["label"])
    for index, (task, metric) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, index)
        handles, names = [], []
        for label, runs in scores[scores["task"] == task].groupby("label", sort=False):
            color, points = colors[str(label)], curves[(curves["task"] == task) & (curves["label"] == label)]
            if len(points):
                sns.lineplot(points, x="env_steps", y=metric, color=color, errorbar=("ci", 95), seed=0, ax=axes)
            counts = ", ".join(filter(None, [f"n={(runs['status'] == 'done').sum()}", shortfall(runs)]))
            handles.append(Line2D([], [], color=color))
            names.append(f"{label} ({counts})")
        axes.set(title=task, xlabel="Simulator steps", ylabel=METRIC_NAMES[metric])
        if metric == "success":
            axes.set_ylim(-0.03, 1.03)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.legend(handles, names, fontsize=7)
    return figure
