"""Tidy tables from run folders."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

import pandas as pd

from viewrl.spec.experiment import Experiment
from viewrl.spec.folder import RunFolder, read_json

METRICS = ("return", "success", "final_success")
_KEYS = ["label", "algorithm", "task", "seed", "id"]


def tidy(experiment: Experiment, folders: Mapping[str, RunFolder]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores, with a row for every planned run, and the curves of the runs that are done.

    A score is the mean over the last evaluation, never the best one. `status` is done, failed or missing.
    """
    scores: list[dict[str, Any]] = []
    curves: list[dict[str, Any]] = []
    for member in experiment.members:
        run, folder = member.run, folders[member.run.id]
        keys = dict(zip(_KEYS, (member.label, run.algorithm, run.task, run.seed, run.id), strict=True))
        result: dict[str, Any] = read_json(folder.result) if folder.ended else {"status": "missing"}
        status, reason = result["status"], result.get("reason") or ""
        points = [_means(evaluation) for evaluation in result["evaluations"]] if status == "done" else []
        if status == "done" and [point["env_steps"] for point in points[-1:]] != [run.settings.steps]:
            status, reason, points = "failed", "result.json has no evaluation at the end of the budget", []
        last = points[-1] if points else {"env_steps": run.settings.steps}
        scores.append(keys | last | {"status": status, "reason": reason})
        curves += [keys | point for point in points]
    columns = [*_KEYS, "env_steps", *METRICS]
    return pd.DataFrame(scores, columns=[*columns, "status", "reason"]), pd.DataFrame(curves, columns=columns)


def shortfall(scores: pd.DataFrame) -> str:
    """How many of these runs have no score, and why: "1 failed, 2 missing"."""
    counts = scores["status"].value_counts()
    return ", ".join(f"{counts[status]} {status}" for status in ("failed", "missing") if status in counts)


def _means(evaluation: Mapping[str, Any]) -> dict[str, float]:
    return {"env_steps": evaluation["env_steps"]} | {m: fmean(evaluation[m]) for m in METRICS if m in evaluation}
