"""What the pipeline prints when it ends."""

import pandas as pd

from viewrl.analysis.scores.csv_io import read_table
from viewrl.analysis.scores.tidy import METRICS, shortfall
from viewrl.analysis.tables.formats import number
from viewrl.core.text import table
from viewrl.study.experiment import Experiment
from viewrl.study.outputs import OUTPUTS, output_paths, table_path
from viewrl.study.study import Study

_MOST_NAMED = 20


def summarize(study: Study, experiment: Experiment) -> str:
    """The score table, the runs without a score, and where the files are."""
    scores = read_table(path := table_path(study.root, experiment.name, "scores"))
    rows = [
        [task, label, f"{(runs['status'] == 'done').sum()}/{len(runs)}", *(_spread(runs[m], m) for m in METRICS)]
        for (task, label), runs in scores.groupby(["task", "label"], sort=False)
    ]
    lines = [
        f"{experiment.name} at {experiment.scale} scale: last evaluation, mean (lowest to highest) over seeds",
        table(["task", "algorithm", "runs", "return", "success (any step)", "success (final step)"], rows),
    ]
    if lacking := scores[scores["status"] != "done"].to_dict("records"):
        lines.append(f"Without a score ({shortfall(scores)}):")
        lines += [
            f"  {run['label']} {run['task']} seed {run['seed']}: {run['status']} {run['reason']}".rstrip()
            for run in lacking[:_MOST_NAMED]
        ]
        lines += [f"  and {len(lacking) - _MOST_NAMED} more, in the scores"] if len(lacking) > _MOST_NAMED else []
    lines.append(f"Scores: {path}")
    for name in experiment.file.outputs:
        paths = output_paths(study.root, experiment.name, name, OUTPUTS[name].form)
        lines += [f"{OUTPUTS[name].title}: {first}" for first in paths[:1]]
    verdicts = read_table(table_path(study.root, experiment.name, "claims")).drop_duplicates("number")["verdict"]
    if len(verdicts):
        lines.append("Claims: " + ", ".join(f"{count} {verdict}" for verdict, count in verdicts.value_counts().items()))
    return "\n".join(lines)


def _spread(values: "pd.Series[float]", metric: str) -> str:
    digits = 1 if metric == "return" else 2
    if values.isna().all():
        return "-"
    return f"{number(values.mean(), digits)} ({number(values.min(), digits)} to {number(values.max(), digits)})"
