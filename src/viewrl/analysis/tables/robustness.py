"""Every arm's score with each camera missing, noisy or frozen, from what the inspect jobs wrote."""

from statistics import fmean

import pandas as pd

from viewrl.analysis.scores.evidence import Evidence
from viewrl.analysis.tables.formats import number
from viewrl.runs.derived import applies, derived
from viewrl.runs.folder import read_json


def robustness(evidence: Evidence) -> pd.DataFrame:
    """A row per task and arm: means over seeds of the suite's raw metric."""
    groups: dict[tuple[str, str], list[dict[str, float]]] = {}
    for member in (member for member in evidence.experiment.members if applies("robustness", member.run)):
        run, scores = member.run, {}
        if (path := derived(evidence.study.folders[run.id], "robustness")).exists():
            for condition in read_json(path)["conditions"]:
                name = f"Camera {condition['camera']} {condition['fault']}" if condition["camera"] else "All cameras"
                scores[name] = fmean(condition[evidence.score(run.suite).metric])
        groups.setdefault((run.task, member.label), []).append(scores)
    rows, tasks = [], list(dict.fromkeys(task for task, _ in groups))
    for (task, label), runs in sorted(groups.items(), key=lambda item: tasks.index(item[0][0])):
        metric, found = evidence.score(task.partition("/")[0]).metric, [scores for scores in runs if scores]
        means = {
            str(name): number(mean, 1 if metric == "return" else 2) for name, mean in pd.DataFrame(found).mean().items()
        }
        rows.append({"Task": task, "Arm": label, "Metric": metric, "Runs": f"{len(found)} of {len(runs)}"} | means)
    return pd.DataFrame(rows, columns=None if rows else ["Task"])
