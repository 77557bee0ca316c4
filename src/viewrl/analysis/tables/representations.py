"""The measures of each arm's representation, from what the inspect jobs wrote."""

from typing import Any

import pandas as pd

from viewrl.analysis.scores.evidence import Evidence
from viewrl.analysis.tables.formats import number
from viewrl.runs.derived import applies, derived
from viewrl.runs.folder import read_json

_MEASURES = {
    "probe": ("Linear probe R²", 2),
    "rank": ("Effective rank", 1),
    "value_correlation": ("Distance-value correlation", 2),
    "view_disagreement": ("View disagreement", 3),
}


def representations(evidence: Evidence) -> pd.DataFrame:
    """A row per task and arm."""
    tasks: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for member in (member for member in evidence.experiment.members if applies("representation", member.run)):
        path = derived(evidence.study.folders[member.run.id], "representation")
        runs = tasks.setdefault(member.run.task, {}).setdefault(member.label, [])
        runs.append(read_json(path) if path.exists() else {})
    rows = []
    for task, arms in tasks.items():
        for label, runs in arms.items():
            found = pd.DataFrame(list(filter(None, runs)), columns=["width", *_MEASURES], dtype=float)
            row = {"Task": task, "Arm": label, "Runs": f"{len(found)} of {len(runs)}"}
            row["Width"] = number(found["width"].max(), 0)
            for key, (name, digits) in _MEASURES.items():
                row[name] = " ± ".join(filter(None, [number(x, digits) for x in found[key].agg(["mean", "std"])]))
            rows.append(row)
    return pd.DataFrame(rows, columns=None if rows else ["Task"])
