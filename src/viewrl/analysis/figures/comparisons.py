"""rliable's sample-efficiency curves and probability of improvement."""

from typing import Any

import numpy as np
import pandas as pd

from viewrl.analysis.figures.intervals import interval_bars
from viewrl.analysis.figures.style import BOOTSTRAP_NOTE, Drawing, band, legend, new_figure
from viewrl.analysis.scores.evidence import Array, Evidence, arms
from viewrl.analysis.stats.aggregates import bootstrap, iqm
from viewrl.study.experiment_file import Benchmark

_SHARES = np.linspace(0, 1, 11)


def efficiency(evidence: Evidence) -> Drawing:
    """The IQM of each run's last evaluation at or before each tenth of its budget."""
    suites = list(dict.fromkeys(benchmark.suite for benchmark in evidence.experiment.benchmarks))
    figure = new_figure(width := max(5.5, 3.5 * len(suites)), 3.3, evidence.experiment.scale, BOOTSTRAP_NOTE)
    rows = [
        [suite, arm.label, share, *bootstrap(lambda *parts: iqm(*parts)[None], tasks, evidence.resamples // 10)[:, 0]]
        for suite in suites
        for share in _SHARES
        for arm in arms(evidence.values(Benchmark.model_construct(name=suite, suite=suite, share=share)))
        if (tasks := arm.tasks)
    ]
    numbers = pd.DataFrame(rows, columns=["suite", "label", "share", "value", "low", "high"])
    for suite, axes in zip(suites, figure.subplots(1, len(suites), squeeze=False)[0], strict=True):
        for label, curve in numbers[numbers["suite"] == suite].groupby("label", sort=False):
            band(axes, curve, "share", evidence.colors[str(label)])
        axes.set(title=suite, xlabel="Share of the budget", ylabel=f"IQM of {evidence.score(suite).name}")
    legend(figure, evidence.colors, width)
    return Drawing(figure, numbers)


def probability_of_improvement(first: list[Array], second: list[Array], resamples: int) -> Array:
    """Value, low and high of the chance that a run of `first` beats one of `second` on a random task. A tie is half."""

    def chance(*tasks: Array) -> Array:
        pairs = zip(tasks[: len(first)], tasks[len(first) :], strict=True)
        signs = [np.sign(a[..., None] - b[..., None, :]).mean((-2, -1)) for a, b in pairs]
        return np.asarray((np.mean(signs, axis=0) + 1) / 2)[None]

    return bootstrap(chance, first + second, resamples)[:, 0]


def improvement(evidence: Evidence) -> Drawing:
    """The experiment's first arm against each other arm that has the same tasks and budgets."""
    rows: list[dict[str, Any]] = []
    for benchmark in evidence.experiment.benchmarks:
        every = arms(evidence.values(benchmark))
        for other in every[1:]:
            protocols = [set(zip(arm.runs["task"], arm.runs["env_steps"], strict=True)) for arm in (every[0], other)]
            estimate, alike = np.full(3, np.nan), protocols[0] == protocols[1]
            if alike and (first := every[0].tasks) and (second := other.tasks):
                estimate = probability_of_improvement(first, second, evidence.resamples // 5)
            left_out = other.left_out if alike else "other tasks or budgets"
            rows.append(
                {"benchmark": evidence.title(benchmark), "first": every[0].label, "label": other.label}
                | dict(zip(("value", "low", "high"), estimate, strict=True))
                | {"runs": len(other.done), "left_out": left_out}
            )
    numbers = pd.DataFrame(rows, columns=["benchmark", "first", "label", "value", "low", "high", "runs", "left_out"])
    groups = list(numbers.groupby("benchmark", sort=False))
    height = 1 + 0.25 * max((len(group) for _, group in groups), default=1)
    figure = new_figure(3.7 * len(groups), height, evidence.experiment.scale, BOOTSTRAP_NOTE)
    for index, (title, group) in enumerate(groups, 1):
        axes = figure.add_subplot(1, len(groups), index)
        interval_bars(axes, group.assign(tasks=0, env_steps=0), evidence.colors)
        axes.axvline(0.5, color="0.4", linestyle=":")
        axes.set(title=title, xlabel=f"P({group['first'].iloc[0]} is better)", xlim=(-0.02, 1.02), xticks=[0, 0.5, 1])
    return Drawing(figure, numbers)
