"""Judge an experiment's claims, by the rule in docs/claims.md."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from viewrl.analysis.scores.arms import Arm, why_unlike
from viewrl.analysis.scores.evidence import Evidence
from viewrl.analysis.scores.generalization import values_under
from viewrl.analysis.stats.effects import Effect, contradicts, effect, effect_value, supports, too_few
from viewrl.analysis.stats.wording import describe_effect, describe_range, describe_verdict
from viewrl.study.claims import Claim, Verdict
from viewrl.study.experiment import Experiment
from viewrl.study.experiment_file import Benchmark

_COLUMNS = [
    *("number", "claim", "section", "verdict", "comparison", "outcome", "effect", "low", "high", "runs", "note"),
    *("arm", "against", "where", "measure", "holds", "relative", "scale", "reading"),
]


class _Comparison(NamedTuple):
    """One arm, alone or against another, on some tasks of one benchmark."""

    arms: list[Arm]
    benchmark: Benchmark
    tasks: list[str]


@dataclass(frozen=True)
class _Finding:
    """What a comparison's runs show. With an `obstacle` they cannot decide the claim, and that is its outcome."""

    obstacle: Verdict | None = None
    note: str = ""
    value: float = np.nan
    effect: Effect | None = None


def judge(evidence: Evidence, claims: Sequence[Claim] | None = None) -> pd.DataFrame:
    """A row per comparison, each with its own `outcome` and with the `verdict` on its whole claim.

    The claims are by default the experiment's own.
    """
    experiment, rows = evidence.experiment, []
    for number, claim in enumerate(experiment.file.claims if claims is None else claims, 1):
        comparisons = list(_comparisons(claim, evidence))
        findings = [_examine(claim, comparison, evidence) for comparison in comparisons]
        outcomes = _outcomes(claim, findings)
        verdict = _verdict(outcomes)
        common = {
            "number": number,
            "claim": claim.text,
            "section": claim.citation(experiment.file.paper),
            "verdict": verdict,
            "holds": describe_range(claim),
            "relative": claim.relative,
            "scale": experiment.scale,
            "reading": describe_verdict(verdict, claim, experiment),
        }
        for comparison, finding, outcome in zip(comparisons, findings, outcomes, strict=True):
            rows.append(common | _row(claim, comparison, finding, evidence) | {"outcome": outcome})
    return pd.DataFrame(rows, columns=_COLUMNS)


def _verdict(outcomes: Sequence[Verdict]) -> Verdict:
    if "contradicted" in outcomes:
        return "contradicted"
    return outcomes[0] if len(set(outcomes)) == 1 else "inconclusive"


def _outcomes(claim: Claim, findings: Sequence[_Finding]) -> list[Verdict]:
    """One comparison can contradict a claim, so its interval is widened for their number, unless all of them do."""
    deciding = [finding.effect for finding in findings if finding.effect and not finding.obstacle]
    all_against = len(deciding) == len(findings) and all(contradicts(claim, found) for found in deciding)
    outcomes: list[Verdict] = []
    for finding in findings:
        if finding.obstacle or not finding.effect:
            outcomes.append(finding.obstacle or "inconclusive")
        elif supports(claim, finding.effect):
            outcomes.append("supported")
        elif all_against or contradicts(claim, finding.effect, len(findings)):
            outcomes.append("contradicted")
        else:
            outcomes.append("inconclusive")
    return outcomes


def _coverage(claim: Claim, experiment: Experiment) -> list[tuple[Benchmark, list[str]]]:
    """Every task that a claim is about, by benchmark, whether or not it has runs."""
    by_suite: dict[str, list[str]] = {}
    for task in claim.tasks or [*experiment.tasks, *experiment.omitted_tasks]:
        by_suite.setdefault(task.partition("/")[0], []).append(task)
    named = experiment.file.benchmarks
    for benchmark in named:
        if benchmark.name == claim.benchmark:
            return [(benchmark, by_suite.get(benchmark.suite, []))]
    at_the_end = {benchmark.suite: benchmark for benchmark in named if benchmark.share == 1}
    return [
        (at_the_end.get(suite) or Benchmark(name=suite, suite=suite), by_suite.get(suite, []))
        for suite in ([claim.benchmark] if claim.benchmark else by_suite)
    ]


def _comparisons(claim: Claim, evidence: Evidence) -> Iterator[_Comparison]:
    """One for each benchmark, pair of arms and, if the claim is about each task, task."""
    for benchmark, tasks in _coverage(claim, evidence.experiment):
        if claim.condition:
            runs = values_under(evidence, benchmark, claim.condition, claim.metric, kept=claim.of == "kept")
        else:
            runs = evidence.values(benchmark, claim.metric, claim.of)
        groups = [[task] for task in tasks] if claim.each_task and tasks else [tasks]
        pairs = [[arm, other] for arm, other in product(claim.arm, claim.against)] or [[arm] for arm in claim.arm]
        for group, labels in product(groups, pairs):
            on_tasks = runs[runs["task"].isin(group)]
            yield _Comparison([Arm(label, on_tasks[on_tasks["label"] == label]) for label in labels], benchmark, group)


def _examine(claim: Claim, comparison: _Comparison, evidence: Evidence) -> _Finding:
    """Estimate the effect as far as the runs allow, and say what keeps them from deciding the claim."""
    experiment, arms = evidence.experiment, comparison.arms
    if absent := _absent(claim, comparison, evidence):
        return absent
    if claim.test == "figure":
        return _Finding("inconclusive", "no number decides this; see the figure")
    if claim.test == "value" and not experiment.has_paper_budget:
        return _Finding("not run", "a published value is judged at paper scale only, with the experiment's own budget")
    if reason := why_unlike(arms[0], arms[-1]):
        return _Finding("inconclusive", f"not comparable: {reason}")

    scores = [arm.tasks or [] for arm in arms]
    first, second = scores[0], scores[1] if len(scores) > 1 else []
    doubts = list(dict.fromkeys(filter(None, (too_few(claim, tasks) for tasks in scores))))
    doubts += [f"{arm.label}: {arm.left_out}" for arm in arms if arm.left_out]  # the absent runs may be the bad ones
    if omitted := [task for task in comparison.tasks if task not in arms[0].task_names]:
        covered = len(comparison.tasks)
        doubts.append(f"{experiment.scale} scale has only {covered - len(omitted)} of its {covered} tasks")

    fewest_runs = min(map(len, [*first, *second]))
    needed = 2 if claim.statistic == "spread" else 1  # for the value; the jackknife needs one run more
    if fewest_runs < needed:
        return _Finding("inconclusive", "; ".join(doubts))
    value = float(effect_value(claim, first, second))
    if not np.isfinite(value):
        return _Finding("inconclusive", f"{arms[-1].label} is at 0, so there is no relative difference")
    with np.errstate(invalid="ignore"):  # a relative effect has no interval if one run alone is not at 0
        found = effect(claim, first, second) if fewest_runs > needed else None
    return _Finding("inconclusive" if doubts else None, "; ".join(doubts), value, found)


def _absent(claim: Claim, comparison: _Comparison, evidence: Evidence) -> _Finding | None:
    """The finding, if an arm or a task that the comparison is about has no score at all."""
    experiment = evidence.experiment
    for label in (arm.label for arm in comparison.arms):
        if label in experiment.relabelled:
            return _Finding("not run", f"other settings made {label} into '{experiment.relabelled[label]}'")
        if label not in experiment.labels:
            return _Finding("not run", f"{label} is not implemented")
    unplanned = [task for task in comparison.tasks if task not in experiment.tasks]
    tasks = [task for task in comparison.tasks if task in experiment.tasks]
    if not tasks or not set(unplanned) <= set(experiment.omitted_tasks):
        what = ", ".join(sorted(unplanned)) or comparison.benchmark.suite
        return _Finding("not run", f"no run is planned on {what} at {experiment.scale} scale")
    unscored = [task for task in evidence.unscored_tasks(comparison.benchmark.suite) if task in tasks]
    if unscored and not claim.metric:
        return _Finding("not run", f"no reference scores normalise {', '.join(unscored)}; give the claim a metric")
    notes, failed = [], False
    for arm in comparison.arms:
        if lacking := sorted(set(tasks) - set(arm.done["task"])):
            where = lacking[0] if len(lacking) == 1 else f"{len(lacking)} tasks"
            notes.append(f"{arm.label} has no score on {where} ({arm.left_out or 'none is planned'})")
            failed = failed or arm.has_failed_runs
    return _Finding("inconclusive" if failed else "not run", "; ".join(notes)) if notes else None


def _row(claim: Claim, comparison: _Comparison, finding: _Finding, evidence: Evidence) -> dict[str, Any]:
    labels = [arm.label for arm in comparison.arms]
    where = comparison.tasks[0] if len(comparison.tasks) == 1 else evidence.title(comparison.benchmark)
    low, high = map(float, finding.effect.interval()) if finding.effect else (np.nan, np.nan)
    return {
        "comparison": f"{' vs '.join(labels)}, {where}",
        "arm": labels[0],
        "against": labels[1] if len(labels) > 1 else "",
        "where": where,
        "measure": describe_effect(claim, evidence.score(comparison.benchmark.suite).name),
        "effect": finding.value,
        "low": low,
        "high": high,
        "runs": " vs ".join(str(len(arm.done)) for arm in comparison.arms),
        "note": "; ".join(filter(None, [finding.note, *_assumptions(comparison, evidence.experiment)])),
    }


def _assumptions(comparison: _Comparison, experiment: Experiment) -> list[str]:
    """What a reader must know about the external arms of a comparison. It does not change the outcome."""
    labels, notes = {arm.label for arm in comparison.arms}, set()
    for run in experiment.external:
        if run.label in labels and run.task in comparison.tasks:
            if run.budget_assumed:
                notes.add(f"{run.label} does not state its budget")
            step = round(comparison.benchmark.share * run.budget)
            if run.curve and run.at(step) is not None and step not in dict(run.curve):
                notes.add(f"{run.label} is scored on its last point before step {step:,}")
            if run.episodes == "training":
                notes.add(f"{run.label} is scored on training episodes")
    return sorted(notes)
