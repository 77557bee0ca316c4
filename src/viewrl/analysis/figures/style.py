"""What all figures share."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from viewrl.analysis.scores.csv_io import write_table
from viewrl.runs.folder import atomically
from viewrl.runs.spec import Scale
from viewrl.study.outputs import SCALE_NOTES

METRIC_NAMES = {"return": "Return", "success": "Success (any step)", "final_success": "Success (final step)"}
STATISTIC_NAMES = {"median": "Median", "iqm": "IQM", "mean": "Mean", "optimality_gap": "Optimality gap"}
BOOTSTRAP_NOTE = "95% stratified bootstrap intervals; with few runs they are too narrow."


class Drawing(NamedTuple):
    """A figure, and the numbers in it."""

    figure: Figure
    numbers: pd.DataFrame


def new_figure(width: float, height: float, scale: Scale, caption: str) -> Figure:
    """A figure that says on its face at which scale it was made."""
    style.use(["seaborn-v0_8-paper", "seaborn-v0_8-whitegrid", {"text.parse_math": False, "pdf.fonttype": 42}])
    width = max(width, 5.5)
    lines = [SCALE_NOTES[scale], *textwrap.wrap(caption, int(15 * width))]
    figure = Figure(figsize=(width, height + 0.2 * len(lines)), layout="constrained")
    figure.suptitle("\n".join(lines), fontsize=8, color="0.3")
    return figure


def short(label: str, width: int = 36) -> str:
    """Wrapped, so that a long label does not squeeze its panel away."""
    return textwrap.fill(label, width)


def legend(figure: Figure | SubFigure, colors: Mapping[str, str], width: float) -> None:
    """Below the panels, in as many columns as fit `width` inches."""
    names = [short(name) for name in colors]
    longest = max((len(line) for name in names for line in name.splitlines()), default=1)
    columns = max(1, min(len(names), int(width / (0.6 + 0.07 * longest))))
    handles = [Line2D([], [], color=color, linewidth=2) for color in colors.values()]
    figure.legend(handles, names, loc="outside lower center", ncols=columns, frameon=False)


def band(axes: Axes, rows: pd.DataFrame, x: str, color: str) -> None:
    """The line of `value` over `x`, and the interval from `low` to `high`."""
    if rows["value"].notna().any():
        axes.plot(rows[x], rows["value"].astype(float), color=color, marker="o" if len(rows) == 1 else None)
        axes.fill_between(
            rows[x], rows["low"].astype(float), rows["high"].astype(float), color=color, alpha=0.18, linewidth=0
        )


def step_axis(axes: Axes) -> None:
    """Simulator steps along x."""
    axes.set_xlabel("Simulator steps")
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def save(drawing: Drawing, paths: Sequence[Path]) -> None:
    """As PNG, PDF and CSV. Without a date, so that equal data give equal files."""
    write_table(drawing.numbers, paths[-1])
    for path in paths[:-1]:
        metadata = {"CreationDate": None} if path.suffix == ".pdf" else {}
        with atomically(path) as partial:
            drawing.figure.savefig(partial, format=path.suffix[1:], dpi=160, metadata=metadata)
