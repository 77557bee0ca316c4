"""Tables of scores, with published ones beside them."""

import pandas as pd

from viewrl.analysis.scores.evidence import Evidence, arms
from viewrl.analysis.tables.formats import number

_STATISTICS = {"median": "Median", "iqm": "IQM", "mean": "Mean"}


def statistics(evidence: Evidence) -> pd.DataFrame:
    """Tables 1 to 3 of the VCD paper: a row per arm, with its `cells`, its aggregates and its `published` values."""
    entries = {member.label: member.entry for member in evidence.experiment.members}
    baseline, rows = evidence.experiment.file.baseline, []
    for benchmark, table in evidence.aggregates.groupby("benchmark", sort=False):
        found = {(row["label"], row["statistic"]): row for row in table.to_dict("records")}
        for label in dict.fromkeys(table["label"]):
            entry, mean = entries.get(label), found[label, "mean"]
            row = {"Benchmark": benchmark, "Arm": label} | (entry.cells if entry else {})
            for statistic, name in _STATISTICS.items():
                own = found[label, statistic]
                interval = f" [{number(own['low'])}, {number(own['high'])}]" * bool(pd.notna(own["low"]))
                row[name] = number(own["value"]) + interval
            if (base := found.get((baseline, "mean"), {}).get("value")) and pd.notna(base * mean["value"]):
                row["Gain"] = f"{(mean['value'] - base) / abs(base):+.1%}"
            for key, value in entry.published.items() if entry else ():
                row[f"Published {_STATISTICS.get(key, key)}"] = f"{value:+.1%}" if key == "gain" else number(value)
            rows.append(row | {"Runs": str(mean["runs"]) + f" ({mean['left_out']})" * bool(mean["left_out"])})
    return pd.DataFrame(rows, columns=None if rows else ["Arm"])


def task_scores(evidence: Evidence) -> pd.DataFrame:
    """A row per benchmark and task, and a column per arm, in the suite's raw metric."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for benchmark in evidence.experiment.benchmarks:
        title, metric = evidence.title(benchmark), evidence.score(benchmark.suite).metric
        digits = 1 if metric == "return" else 2
        for task, runs in evidence.values(benchmark, metric).groupby("task", sort=False):
            row = rows[title, str(task)] = {"Benchmark": title, "Task": str(task).partition("/")[2]}
            for arm in arms(runs):
                values = arm.done["value"][: 0 if arm.mixed_renderers else None]
                text = " ± ".join(filter(None, [number(values.mean(), digits), number(values.std(), digits)]))
                row[arm.label] = f"{text} ({', '.join(filter(None, [str(len(values)), arm.left_out]))})".strip()
        for label, scores in evidence.published(benchmark).items():
            for task in scores.keys() & {task for name, task in rows if name == title}:
                rows[title, task][label] = number(scores[task], digits)
    frame = pd.DataFrame(list(rows.values()))
    return frame[sorted(frame.columns, key=lambda name: name.endswith("(published)"))]
