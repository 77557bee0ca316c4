"""What the report says about the runs themselves. Each function gives a table whose first row is its header."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from viewrl.analysis.scores.evidence import Evidence
from viewrl.analysis.tables.hyperparameters import shown
from viewrl.core.errors import UserError
from viewrl.runs.folder import read_json
from viewrl.study.study import Study

Table = list[list[str]]


def ended_results(study: Study) -> dict[str, dict[str, Any]]:
    """Each `result.json`, by run id."""
    return {run: read_json(folder.result) for run, folder in study.folders.items() if folder.ended}


def _listed(names: Any, most: int = 8) -> str:
    names = list(dict.fromkeys(map(str, names)))
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def absent_runs(every: list[Evidence]) -> Table:
    """Failed runs one by one, and then the missing ones by arm."""
    rows = [["Status", "Experiment", "Arm", "Tasks", "Seeds", "Runs", "Reason"]]
    for status, keys in (("failed", ["label", "task", "seed"]), ("missing", ["label"])):
        for evidence in every:
            for _, runs in evidence.scores[evidence.scores["status"] == status].groupby(keys, sort=False):
                cells = [_listed(runs[column]) for column in ("label", "task", "seed")]
                rows.append([status, evidence.experiment.name, *cells, str(len(runs)), runs["reason"].iloc[0]])
    return rows


def mixed_arms(every: list[Evidence]) -> Table:
    """Arms whose runs on one suite were made with different code or renderers."""
    rows = [["Experiment", "Arm", "Suite", "Differs in", "Values"]]
    for evidence in every:
        suites = evidence.scores["task"].str.partition("/")[0]
        for (label, suite), runs in evidence.scores.groupby(["label", suites], sort=False):
            for column in ("code", "renderer"):
                if len(values := sorted({part for text in runs[column] for part in text.split("+")} - {""})) > 1:
                    rows.append([evidence.experiment.name, str(label), str(suite), column, _listed(values)])
    return rows


def deviations(study: Study) -> Table:
    """Every setting that differs from what the same algorithm and task have at `paper` scale."""
    users: dict[tuple[str, str, str, str], list[str]] = defaultdict(list)
    members = (member for experiment in study.experiments.values() for member in experiment.members)
    for member in {(m.label, m.run.task, id(m.run.settings)): m for m in members}.values():
        run = member.run
        try:
            paper = study.catalog.resolve(run.algorithm, run.task, "paper").flat()
        except UserError:
            users[run.suite, "learner", "no such pairing", run.settings.learner].append(member.label)
            continue
        for key, value in run.settings.flat().items():
            if value != paper.get(key):
                users[run.suite, key, shown(paper[key]) if key in paper else "unused", shown(value)].append(
                    member.label
                )
    rows = [[*key, _listed(labels, 30)] for key, labels in sorted(users.items())]
    return [["Suite", "Setting", "At paper scale", "Here", "Arms"], *rows]


def compute(study: Study, results: Mapping[str, Mapping[str, Any]]) -> Table:
    """Hours by suite and device, each run counted once."""
    phases = ("simulating", "updating", "evaluating")
    frame = pd.DataFrame(
        [
            [
                study.runs[run].suite,
                result.get("provenance", {}).get("device", "unknown"),
                3600,
                result.get("cpu_seconds", 0),
            ]
            + [result.get("seconds", {}).get(phase, 0) for phase in phases]
            for run, result in results.items()
        ],
        columns=["Suite", "Device", "Runs", "Processor hours", *(f"Hours {phase}" for phase in phases)],
    )
    sums = frame.groupby(["Suite", "Device"]).sum() / 3600
    rows = [[*map(str, key), f"{runs:.0f}", *(f"{h:,.3f}" for h in hours)] for key, runs, *hours in sums.itertuples()]
    return [list(frame.columns), *rows]


def provenance(results: Mapping[str, Mapping[str, Any]]) -> Table:
    """Each commit, image, renderer and package version, with its number of runs."""
    counts: Counter[tuple[str, str]] = Counter()
    for result in results.values():
        facts = dict(result.get("provenance", {}))
        facts |= facts.pop("packages", {})
        counts.update((name, str(value)) for name, value in facts.items() if value and name != "fingerprints")
    return [["Item", "Value", "Runs"], *([*key, str(count)] for key, count in sorted(counts.items()))]
