"""Judge an experiment's claims, by the rule in docs/claims.md."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from viewrl.analysis.scores.evidence import Arm, Evidence
from viewrl.analysis.stats.effects import contradicts, effect, effect_value, supports, too_few
from viewrl.study.claims import Claim

Row = dict[str, Any]

_COLUMNS = ["number", "claim", "section", "verdict", "comparison", "outcome", "effect", "low", "high", "runs", "note"]


def judge(evidence: Evidence) -> pd.DataFrame:
    """A row per comparison, each with its own `outcome` and with the `verdict` on its whole claim."""
    rows = []
    for number, claim in enumerate(evidence.experiment.file.claims, 1):
        parts = _comparisons(claim, evidence)
        common = {"number": number, "claim": claim.text, "section": claim.section, "verdict": _verdict(parts)}
        rows += [common | part for part in parts]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _verdict(parts: list[Row]) -> str:
    outcomes = {part["outcome"] for part in parts}
    if "contradicted" in outcomes:
        return "contradicted"
    return str(outcomes.pop()) if len(outcomes) == 1 else "inconclusive"


def _comparisons(claim: Claim, evidence: Evidence) -> list[Row]:
    """One for each benchmark, other arm and, if the claim is about each, task."""
    named = [b for b in evidence.experiment.benchmarks if claim.benchmark == b.name]
    ends = [b for b in evidence.experiment.benchmarks if b.share == 1 and claim.benchmark in (None, b.suite)]
    cases = []
    for benchmark in named or ends:
        runs = evidence.values(benchmark, claim.metric, claim.of)
        tasks = [task for task in claim.tasks or dict.fromkeys(runs["task"]) if task.startswith(f"{benchmark.suite}/")]
        groups = [[task] for task in tasks] if claim.each_task else [tasks] * bool(tasks)
        for group, other in product(groups, claim.against or [""]):
            where = group[0] if len(group) == 1 else evidence.title(benchmark)
            name = f"{claim.arm}{f' vs {other}' * bool(other)}, {where}"
            pair = [
                Arm(label, runs[(runs["label"] == label) & runs["task"].isin(group)])
                for label in (claim.arm, other)
                if label
            ]
            cases.append((name, pair, group))
    if not cases:
        return [{"comparison": claim.arm, "outcome": "not run", "runs": "0", "note": "none of its tasks is planned"}]
    return [{"comparison": name} | _compare(claim, pair, tasks, evidence, len(cases)) for name, pair, tasks in cases]


def _compare(claim: Claim, pair: list[Arm], tasks: list[str], evidence: Evidence, comparisons: int) -> Row:
    row: Row = {"runs": " vs ".join(str(len(arm.done)) for arm in pair), "outcome": "inconclusive", "note": ""}
    for arm in pair:
        if arm.label in evidence.experiment.file.not_implemented and arm.runs.empty:
            return row | {"outcome": "not run", "note": f"{arm.label} is not implemented"}
        if arm.done["task"].nunique() < len(tasks):
            note = f"{arm.label} lacks a finished run on a task" + f" ({arm.left_out})" * bool(arm.left_out)
            return row | {"outcome": "inconclusive" if "failed" in arm.left_out else "not run", "note": note}
    if claim.test == "figure":
        return row | {"note": "no number decides this; see the figure"}
    if claim.test == "value" and evidence.experiment.scale != "paper":
        return row | {"outcome": "not run", "note": "a published value is judged at paper scale only"}
    if unlike := _unlike(pair):
        return row | {"note": unlike}
    first, second = [*(arm.tasks or [] for arm in pair), []][:2]
    row["note"] = too_few(claim, first) or (too_few(claim, second) if second else "")
    fewest = min(map(len, first + second)) - (claim.statistic == "spread")  # a spread takes one run more
    if fewest < 2:
        return row | {"effect": float(effect_value(claim, first, second)) if fewest else np.nan}
    found = effect(claim, first, second)
    row |= dict(zip(("effect", "low", "high"), map(float, (found.value, *found.interval())), strict=True))
    lacking = [f"{arm.label}: {arm.left_out}" for arm in pair if arm.left_out]
    if row["note"] or lacking:  # the runs that are absent may be the bad ones
        return row | {"note": "; ".join(filter(None, [row["note"], *lacking]))}
    if supports(claim, found):
        return row | {"outcome": "supported"}
    return row | {"outcome": "contradicted"} if contradicts(claim, found, comparisons) else row


def _unlike(pair: list[Arm]) -> str:
    """Why these runs may not be compared."""
    runs = pd.concat([arm.done for arm in pair])
    if (runs.groupby("task")["env_steps"].nunique() > 1).any():
        return "the arms have different budgets"
    return "the runs have different renderers" if len(set(runs["renderer"]) - {""}) > 1 else ""
