"""What all figures share."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import seaborn as sns
from matplotlib.figure import Figure

from viewrl.spec.folder import atomically
from viewrl.spec.run import Scale

Color = tuple[float, float, float]

METRIC_NAMES = {"return": "Return", "success": "Success (any step)", "final_success": "Success (final step)"}
_SCALE_NOTES: dict[Scale, str] = {
    "smoke": "Smoke scale: a test of the pipeline, not a result.",
    "laptop": "Laptop scale: smaller images, networks and budgets than the papers'.",
    "paper": "Paper scale.",
}


def new_figure(width: float, height: float, scale: Scale, caption: str) -> Figure:
    """A figure that says on its face at which scale it was made."""
    sns.set_theme(context="paper", style="whitegrid", rc={"text.parse_math": False, "pdf.fonttype": 42})
    figure = Figure(figsize=(max(width, 5.5), height + 0.4), layout="constrained")
    figure.suptitle(f"{_SCALE_NOTES[scale]}\n{caption}", fontsize=8, color="0.3")
    return figure


def palette(labels: Iterable[str]) -> dict[str, Color]:
    """One colour per arm, in the experiment's order; colour-blind-safe up to ten arms."""
    names = list(dict.fromkeys(labels))
    return dict(zip(names, sns.color_palette("colorblind" if len(names) <= 10 else "husl", len(names)), strict=True))


def save(figure: Figure, paths: Sequence[Path]) -> None:
    """Without a date, so that equal data give equal files."""
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        metadata = {"CreationDate": None} if path.suffix == ".pdf" else {}
        with atomically(path) as partial:
            figure.savefig(partial, format=path.suffix[1:], dpi=160, metadata=metadata)
