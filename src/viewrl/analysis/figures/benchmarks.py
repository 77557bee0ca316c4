"""Figure 3 of the VCD paper: for each benchmark, the mean and the IQM above the performance profiles."""

import numpy as np
import pandas as pd

from viewrl.analysis.figures.intervals import interval_bars
from viewrl.analysis.figures.style import BOOTSTRAP_NOTE, STATISTIC_NAMES, Drawing, band, legend, new_figure
from viewrl.analysis.scores.evidence import Evidence, arms
from viewrl.analysis.stats.aggregates import profile
from viewrl.study.experiment_file import Benchmark

_COLUMNS = ["benchmark", "label", "statistic", "threshold", "value", "low", "high", "tasks", "runs", "left_out"]


def published_means(evidence: Evidence, benchmark: Benchmark) -> list[dict[str, object]]:
    """Over our tasks, where a source has them all. Task means give no IQM and no interval."""
    score, tasks = evidence.score(benchmark.suite), list(dict.fromkeys(evidence.values(benchmark)["task"]))
    rows: list[dict[str, object]] = []
    for label, raw in evidence.published(benchmark).items():
        if tasks and set(tasks) <= raw.keys():
            frame = pd.DataFrame({"task": tasks, score.metric: [raw[task] for task in tasks]})
            mean = evidence.normalized(frame, benchmark.suite).mean()
            common = {"benchmark": evidence.title(benchmark), "label": label}
            rows += [common | {"statistic": "mean", "value": mean}, common | {"statistic": "iqm"}]
    return rows


def benchmarks(evidence: Evidence) -> Drawing:
    """A column per benchmark."""
    chosen, ours = evidence.experiment.benchmarks, evidence.aggregates.to_dict("records")
    table = pd.DataFrame(
        [*ours, *(row for b in chosen for row in published_means(evidence, b))], columns=evidence.aggregates.columns
    )
    table = table[table["statistic"].isin(["mean", "iqm"])]
    height = 0.8 + 0.19 * max(table.groupby("benchmark")["label"].nunique(), default=1)
    caption = f"{BOOTSTRAP_NOTE} Diamonds are published means at the papers' budgets, which come without an interval."
    width = max(5.5, 3.9 * len(chosen))
    figure = new_figure(width, height + 3.1, evidence.experiment.scale, caption)
    upper, lower = figure.subfigures(2, squeeze=False, height_ratios=[height, 3.1])[:, 0]
    numbers = table.to_dict("records")
    columns = zip(
        upper.subfigures(1, len(chosen), squeeze=False)[0],
        lower.subplots(1, len(chosen), squeeze=False)[0],
        strict=True,
    )
    for benchmark, (part, axes) in zip(chosen, columns, strict=True):
        title, runs = evidence.title(benchmark), evidence.values(benchmark)
        part.suptitle(title, fontweight="bold", fontsize="medium")
        for panel, statistic in zip(part.subplots(1, 2, sharey=True), ("mean", "iqm"), strict=True):
            interval_bars(
                panel, table[(table["benchmark"] == title) & (table["statistic"] == statistic)], evidence.colors
            )
            panel.set_title(STATISTIC_NAMES[statistic])
        top = 2 if evidence.score(benchmark.suite).references else max([1, *runs["value"].dropna()])
        thresholds = np.linspace(0, top, 51)
        for arm in arms(runs):
            if tasks := arm.tasks:
                value, low, high = profile(tasks, thresholds, evidence.resamples // 5)
                shares = pd.DataFrame({"threshold": thresholds, "value": value, "low": low, "high": high})
                band(axes, shares, "threshold", evidence.colors[arm.label])
                numbers += shares.assign(benchmark=title, label=arm.label, statistic="profile").to_dict("records")
        axes.set(
            xlabel=f"τ ({evidence.score(benchmark.suite).name})", ylabel="Share of runs above τ", ylim=(-0.02, 1.02)
        )
    legend(lower, evidence.colors, width)
    return Drawing(figure, pd.DataFrame(numbers, columns=_COLUMNS))
