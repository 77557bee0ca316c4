"""Print docs/results.md: the text of results.md.j2, with tables from the runs and the measurements in reference/."""

from functools import cache
from pathlib import Path
from statistics import fmean

import jinja2
import pandas as pd

from viewrl.catalog import Catalog
from viewrl.catalog.published import read_published
from viewrl.core.text import markdown_table
from viewrl.evidence import Evidence
from viewrl.evidence.percentiles import percentiles
from viewrl.runs.folder import read_json
from viewrl.study.study import Study
from viewrl.verdicts.judge import judge

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "reference"
CATALOG = Catalog(ROOT / "config")


@cache
def evidence(names: str, scale: str) -> list[Evidence]:
    """Of each of these experiments, from the shipped runs."""
    study = Study({"": {"experiments": names, "scale": scale, "results": str(REFERENCE)}}, CATALOG)
    return [Evidence.of(each, CATALOG, study.root, study.folders) for each in study.experiments.values()]


def number(value: float, size: float | None = None) -> str:
    """With the decimals that suit a value of that `size`."""
    size = abs(value if size is None else size)
    return f"{value:,.{0 if size >= 20 else 1 if size >= 2 else 2}f}".replace("-", "\N{MINUS SIGN}")


def spread(values: list[float]) -> str:
    """The mean, and the range of several."""
    low, high = (number(value, max(values)) for value in (min(values), max(values)))
    return number(fmean(values), max(values)) + f" ({low} to {high})" * (len(values) > 1)


def returns(names: str, scale: str = "laptop") -> str:
    """The final returns, with a row for each arm and a column for each task."""
    runs = pd.concat(each.scores for each in evidence(names, scale)).drop_duplicates(["label", "id"])
    cells = {key: spread(list(own["return"])) for key, own in runs[runs["status"] == "done"].groupby(["label", "task"])}
    tasks = list(runs["task"].unique())
    rows = [[label, *(cells.get((label, task), "") for task in tasks)] for label in runs["label"].unique()]
    return markdown_table(["Arm", *(f"`{task}`" for task in tasks)], rows)


def claims(names: str, scale: str = "laptop") -> str:
    """A row for each claim. One with a single comparison has its effect."""
    rows = []
    for each in evidence(names, scale):
        for _, comparisons in judge(each).groupby("number"):
            first, count = comparisons.to_dict("records")[0], len(comparisons)
            effect = f"{sum(comparisons['outcome'] == 'supported')} of {count} comparisons supported"
            if count == 1:
                size = max(abs(first["low"]), abs(first["high"]))
                effect = "{} ({} to {})".format(*(number(first[key], size) for key in ("effect", "low", "high")))
            margin = "" if pd.isna(first["margin"]) else f"{first['margin']:,g}"
            rows.append(
                [first["claim"], effect, margin, first["verdict"] + ", exploratory" * bool(first["exploratory"])]
            )
    return markdown_table(["Claim", "Effect (95% interval)", "Margin", "Verdict"], rows)


def among_published(name: str, published: str) -> str:
    """Each finished run at `paper` scale, beside the published runs of its task."""
    (each,) = evidence(name, "paper")
    runs = percentiles(each, each.experiment.benchmarks[-1], published)
    runs = runs[runs["status"] == "done"]
    rows = [
        [f"`{run['task']}`", number(run["return"]), number(score), number(100 * run["share"], 100)]
        for run, score in zip(runs.to_dict("records"), each.normalized(runs, "atari"), strict=True)
    ]
    return markdown_table(["Game", "Return", "Human-normalised", f"Percentile among {published}'s runs"], rows)


def minutes(each: Evidence, runs: pd.DataFrame) -> str:
    """The mean processor time of these runs."""
    mean = fmean(read_json(each.folders[run].result)["cpu_seconds"] for run in runs["id"]) / 60
    return f"{mean:.{int(mean < 1)}f}"


def beside_published(name: str, label: str, source: str, steps: int) -> str:
    """One arm's mean on each dm_control task, as a share of the published mean of the algorithm of that name."""
    (each,) = evidence(name, "laptop")
    file = read_published(CATALOG.root, "dmc", {label: source}, name)
    (means,) = (dict(zip(file.tasks, row.scores, strict=True)) for row in file.rows if row.steps == steps)
    rows = []
    for task, runs in each.scores.query("label == @label and status == 'done'").groupby("task"):
        mean = means[str(task).partition("/")[2]]
        assert mean is not None, f"{source} has no mean for {task}"
        cells = spread(list(runs["return"])), number(mean), f"{runs['return'].mean() / mean:.0%}", minutes(each, runs)
        rows.append([f"`{task}`", f"{runs['env_steps'].max():,}", str(len(runs)), *cells])
    return markdown_table(["Task", "Steps", "Seeds", "Return", "Published", "Share", "Minutes"], rows)


def single_runs(names: str) -> str:
    """A row for each arm of experiments with one seed, by task."""
    rows = [
        [f"`{task}`", str(label), f"{run['env_steps'].item():,}", number(run["return"].item()), minutes(each, run)]
        for each in evidence(names, "laptop")
        for (task, label), run in each.scores.groupby(["task", "label"], sort=False)
    ]
    return markdown_table(["Task", "Algorithm", "Steps", "Return", "Minutes"], sorted(rows, key=lambda row: row[0]))


def measured(part: str) -> str:
    """A benchmark's output."""
    return (REFERENCE / "benchmarks" / f"{part}.md").read_text().strip()


if __name__ == "__main__":
    template = jinja2.Template(Path(__file__).with_name("results.md.j2").read_text(), undefined=jinja2.StrictUndefined)
    tables = returns, claims, among_published, beside_published, single_runs, measured
    print(template.render({each.__name__: each for each in tables}))
