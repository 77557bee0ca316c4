"""What an experiment can draw, and the names of the files."""

from pathlib import Path
from typing import Literal, NamedTuple

from viewrl.runs.derived import Inspection
from viewrl.runs.spec import Scale

Output = Literal[
    "curves", "returns", "successes", "intervals", "benchmarks", "efficiency", "improvement", "panels", "gradcam",
    "statistics", "task-scores", "hyperparameters", "robustness", "videos", "predictions", "protocols",
    "representations",
]  # fmt: skip


class Kind(NamedTuple):
    """`maker` is a module of `viewrl.analysis` and a function in it."""

    title: str
    caption: str
    form: Literal["figure", "table"] | None = None
    maker: str = ""
    inspection: Inspection | None = None


_CURVES = "Mean over seeds at each evaluation, with its 95% bootstrap interval."
_BOOTSTRAP = "95% stratified bootstrap intervals, which are too narrow with few seeds."
OUTPUTS: dict[Output, Kind] = {
    "curves": Kind("Learning curves", _CURVES, "figure", "figures.curves:curves"),
    "returns": Kind("Return", _CURVES, "figure", "figures.curves:returns"),
    "successes": Kind("Success", f"Success at any step of an episode. {_CURVES}", "figure", "figures.curves:successes"),
    "intervals": Kind(
        "Interval plots", f"Aggregate scores, with {_BOOTSTRAP}", "figure", "figures.intervals:intervals"
    ),
    "benchmarks": Kind(
        "Benchmarks",
        f"Aggregates and performance profiles, with {_BOOTSTRAP}",
        "figure",
        "figures.benchmarks:benchmarks",
    ),
    "efficiency": Kind(
        "Sample efficiency", f"IQM over tasks and seeds, with {_BOOTSTRAP}", "figure", "figures.comparisons:efficiency"
    ),
    "improvement": Kind(
        "Probability of improvement",
        f"That a run of the first arm beats one of another, with {_BOOTSTRAP}",
        "figure",
        "figures.comparisons:improvement",
    ),
    "panels": Kind("Ablations", f"Aggregate scores, with {_BOOTSTRAP}", "figure", "figures.panels:panels"),
    "gradcam": Kind(
        "Grad-CAM",
        "Each view, its Grad-CAM of the bisimulation loss, and the pixels of largest gradient over all views.",
        "figure",
        "figures.gradcam:gradcam",
        "gradcam",
    ),
    "statistics": Kind("Statistics", f"Aggregate scores, with {_BOOTSTRAP}", "table", "tables.score_tables:statistics"),
    "task-scores": Kind(
        "Scores per task",
        "Mean ± standard deviation over seeds, with their number.",
        "table",
        "tables.score_tables:task_scores",
    ),
    "hyperparameters": Kind(
        "Hyperparameters", "The first arm's resolved settings.", "table", "tables.hyperparameters:hyperparameters"
    ),
    "robustness": Kind(
        "Robustness",
        "Mean score with one camera missing, noisy or frozen.",
        "table",
        "tables.robustness:robustness",
        "robustness",
    ),
    "predictions": Kind(
        "Predicted frames",
        "Real frames above a world model's. It sees the first few, and then only the actions.",
        "figure",
        "figures.predicted_frames:predictions",
        "prediction",
    ),
    "protocols": Kind("Protocols", "What each arm sees, and how often it acts.", "table", "tables.protocols:protocols"),
    "representations": Kind(
        "Representations",
        "Mean ± standard deviation over seeds; docs/outputs.md defines each measure.",
        "table",
        "tables.representations:representations",
        "representation",
    ),
    "videos": Kind("Policies", "One evaluation episode, with the views side by side.", inspection="video"),
}
SCALE_NOTES: dict[Scale, str] = {
    "smoke": "Smoke scale: a test of the pipeline, not a result.",
    "laptop": "Laptop scale: smaller images, networks and budgets than the papers'.",
    "paper": "Paper scale.",
}
SUFFIXES = {"figure": ("png", "pdf", "csv"), "table": ("csv", "md", "tex")}


def table_path(root: Path, experiment: str, kind: str) -> Path:
    """`root` is `RESULTS/SCALE`."""
    return root / "tables" / f"{experiment}-{kind}.csv"


def output_paths(root: Path, experiment: str, kind: str, form: str | None) -> list[Path]:
    """A figure with the numbers behind it, or a table in three formats."""
    return [root / f"{form}s" / f"{experiment}-{kind}.{suffix}" for suffix in SUFFIXES.get(form or "", ())]
