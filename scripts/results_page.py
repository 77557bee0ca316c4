"""Print docs/results.md: the text of results.md.j2, with tables from the runs and the measurements in reference/."""

from collections import defaultdict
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
from viewrl.runs.folder import find_runs, read_json
from viewrl.study.study import Study
from viewrl.verdicts.judge import judge

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "reference"
CATALOG = Catalog(ROOT / "config")
TUNING_SEED = 110  # of the tuned studies; a run that served to choose a setting is not reported
SHOWN_TASKS = ("metaworld/window-open", "dmc/cartpole-swingup", "atari/breakout", "pybullet/ant")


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


def beside_published(name: str, algorithm: str, source: str, steps: int) -> str:
    """Each dm_control run of an experiment with one arm and one seed, as a share of a published mean."""
    (each,) = evidence(name, "laptop")
    file = read_published(CATALOG.root, "dmc", {algorithm: source}, name)
    (means,) = (dict(zip(file.tasks, row.scores, strict=True)) for row in file.rows if row.steps == steps)
    rows = []
    for run in each.scores.to_dict("records"):
        result, mean = read_json(each.folders[run["id"]].result), means[run["task"].partition("/")[2]]
        assert mean is not None, f"{source} has no mean for {run['task']}"
        cells = f"{result['env_steps']:,}", number(run["return"]), number(mean), f"{run['return'] / mean:.0%}"
        rows.append([f"`{run['task']}`", *cells, f"{result['cpu_seconds'] / 60:.0f}"])
    return markdown_table(["Task", "Steps", "Return", "Published", "Share", "Minutes"], rows)


def algorithms() -> str:
    """Each algorithm's runs with its own `laptop` settings, on the first of `SHOWN_TASKS` that has any."""
    found = defaultdict(list)
    for folder in find_runs(REFERENCE / "laptop"):
        run = folder.read_spec()
        is_shown = run.task in SHOWN_TASKS and run.seed != TUNING_SEED
        if is_shown and run.id == run.changed(settings=CATALOG.resolve(run.algorithm, run.task, "laptop")).id:
            found[run.algorithm, run.task].append(read_json(folder.result))
    rows, left = [], list(CATALOG.algorithms)
    for task in SHOWN_TASKS:
        for name in [name for name in left if (name, task) in found]:
            left.remove(name)
            results = found[name, task]
            scores, minutes = [each["score"] for each in results], fmean(each["cpu_seconds"] for each in results) / 60
            sizes = f"{results[0]['env_steps']:,}", str(len(results))
            rows.append([f"`{name}`", f"`{task}`", *sizes, spread(scores), f"{minutes:.{int(minutes < 1)}f}"])
    table = markdown_table(["Algorithm", "Task", "Steps", "Seeds", "Return", "Minutes"], rows)
    return table + f"\n\nThese have no such run: {', '.join(f'`{name}`' for name in left)}." * bool(left)


def measured(part: str) -> str:
    """A benchmark's output."""
    return (REFERENCE / "benchmarks" / f"{part}.md").read_text().strip()


if __name__ == "__main__":
    template = jinja2.Template(Path(__file__).with_name("results.md.j2").read_text(), undefined=jinja2.StrictUndefined)
    tables = returns, claims, among_published, beside_published, algorithms, measured
    print(template.render({each.__name__: each for each in tables}))
