"""Whether each task leaves room between an experiment's floor and its ceiling."""

from viewrl.analysis.scores.evidence import Evidence
from viewrl.analysis.stats.verdicts import judge
from viewrl.study.claims import Claim


def reference_warnings(evidence: Evidence) -> list[str]:
    """A sentence for each task on which the rule for claims does not put the ceiling above the floor."""
    floor, ceiling = evidence.experiment.file.floor, evidence.experiment.file.ceiling
    if not (floor and ceiling):
        return []
    warnings = []
    for task in evidence.experiment.tasks:
        metric = evidence.score(task.partition("/")[0]).metric
        claim = Claim(text=task, test="higher", arm=[ceiling], against=[floor], tasks=[task], metric=metric)
        (row,) = judge(evidence, [claim]).to_dict("records")
        if row["outcome"] == "supported":
            continue
        if row["note"]:
            warnings.append(f"It is not known whether {task} separates the ceiling from the floor: {row['note']}.")
        else:
            warnings.append(
                f"{task} does not separate the ceiling from the floor: {ceiling} minus {floor} is {row['effect']:+.3g} "
                f"in {metric} ({row['low']:+.3g} to {row['high']:+.3g}). So it cannot show which arm sees better."
            )
    return warnings
