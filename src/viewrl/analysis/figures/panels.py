"""Figure 4 of the VCD paper: a row of ablations, each over some of the experiment's arms."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from viewrl.analysis.figures.style import BOOTSTRAP_NOTE, STATISTIC_NAMES, Drawing, new_figure, short
from viewrl.analysis.scores.evidence import Evidence
from viewrl.study.experiment_file import Panel

_MARKERS = {"median": "s--", "iqm": "o-", "mean": "^:"}
_GREYS = {"median": "0.6", "iqm": "0.0", "mean": "0.35"}  # colours belong to arms


def panels(evidence: Evidence) -> Drawing:
    """On the experiment's first benchmark."""
    chosen, benchmark = evidence.experiment.file.panels, evidence.experiment.benchmarks[0]
    table = evidence.aggregates[evidence.aggregates["benchmark"] == evidence.title(benchmark)]
    lacking = table.loc[table["left_out"] != "", "label"].nunique()
    gaps = f" {lacking} arms lack runs, as the CSV says." * bool(lacking)
    figure = new_figure(2.7 * len(chosen), 3.1, evidence.experiment.scale, BOOTSTRAP_NOTE + gaps)
    numbers, runs = [], evidence.values(benchmark)
    for panel, axes in zip(chosen, figure.subplots(1, len(chosen), squeeze=False)[0], strict=True):
        rows = pd.DataFrame({"label": panel.arms}).merge(table).assign(panel=panel.title)
        if panel.style == "line":
            rows["setting"] = _line(axes, panel, rows, evidence)
        else:
            _arms(axes, panel, rows[rows["statistic"] == "mean"], runs, evidence)
        axes.set(title=short(panel.title, 30), ylabel=evidence.score(benchmark.suite).name)
        axes.grid(visible=False, axis="x")
        numbers.append(rows)
    return Drawing(figure, pd.concat(numbers))


def _error_bars(rows: pd.DataFrame) -> list["pd.Series[float]"]:
    return [(rows["value"] - rows["low"]).clip(lower=0), (rows["high"] - rows["value"]).clip(lower=0)]


def _line(axes: Axes, panel: Panel, rows: pd.DataFrame, evidence: Evidence) -> "pd.Series[float]":
    """The swept values are evenly spaced."""
    values = {
        member.label: member.run.settings.flat().get(panel.key or "", np.nan) for member in evidence.experiment.members
    }
    for nudge, (statistic, marker) in enumerate(_MARKERS.items(), -1):
        own = rows[rows["statistic"] == statistic]
        places, name = np.arange(len(own)) + 0.08 * nudge, STATISTIC_NAMES[statistic]
        axes.errorbar(
            places, own["value"], _error_bars(own), fmt=marker, color=_GREYS[statistic], elinewidth=0.6, label=name
        )
    axes.set_xticks(range(len(panel.arms)), [f"{values[label]:g}" for label in panel.arms])
    axes.set_xlabel(panel.key or "")
    axes.legend(fontsize=7)
    return rows["label"].map(values)


def _arms(axes: Axes, panel: Panel, means: pd.DataFrame, runs: pd.DataFrame, evidence: Evidence) -> None:
    """Bars of the mean; or a circle for each run and a diamond for the mean."""
    places, colors = np.arange(len(means)), [evidence.colors[label] for label in means["label"]]
    if panel.style == "bars":
        axes.bar(places, means["value"], 0.65, color=colors)
    for place, label, color in zip(places, means["label"], colors, strict=True) if panel.style == "runs" else ():
        values = runs.loc[runs["label"] == label, "value"]
        axes.scatter(
            place + np.linspace(-0.25, 0.25, len(values) + 2)[1:-1], values, 12, color, alpha=0.6, linewidths=0
        )
    axes.errorbar(
        places, means["value"], _error_bars(means), fmt="D" if panel.style == "runs" else "none", color="black"
    )
    axes.set_xticks(
        places, [short(label, 16) for label in means["label"]], rotation=30, ha="right", rotation_mode="anchor"
    )
    axes.set_xlim(-0.6, len(means) - 0.4)
