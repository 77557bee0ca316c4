"""The cells of a finished table. Each is text, as the CSV holds it; some know more, for Markdown and LaTeX."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import pandas as pd

from viewrl.analysis.presentation import Presentation, chosen, with_notes


class Number(str):
    """A number and what follows it, as in "760.1 ± 84.5 (3)". A column is aligned where `head` ends."""

    head: str
    best = False  # printed in bold

    @classmethod
    def of(cls, head: str, *after: str) -> Self:
        """`head` is the formatted number, or empty if there is none."""
        cell = cls(" ".join(part for part in (head, *after) if part))
        cell.head = head
        return cell

    @property
    def tail(self) -> str:
        """What follows the number."""
        return self.removeprefix(self.head).strip()


class Summary(str):
    """The name of a row that sums up those above it, such as their mean."""


class Shape(NamedTuple):
    """What a table's DataFrame holds in `attrs["shape"]`, besides its cells."""

    keys: int = 1  # so many columns at the left name the row
    grouped: bool = False  # the first of them is a heading, shared by a run of rows
    notes: tuple[str, ...] = ()  # sentences for the caption


def number(value: float, digits: int = 3) -> str:
    """Empty if there is none."""
    return "" if pd.isna(value) else f"{value:z.{digits}f}"


def mean_and_deviation(values: "pd.Series[float]", digits: int, *after: str) -> Number:
    """One value has no standard deviation."""
    deviation = number(values.std(), digits)
    return Number.of(number(values.mean(), digits), f"± {deviation}" if deviation else "", *after)


def score_digits(shown: Presentation, metric: str) -> int:
    """The decimals of a raw score."""
    if shown.layout.digits is not None:
        return shown.layout.digits
    return 1 if metric == "return" else 2


def mark_best(cells: Iterable[Number], lowest: bool = False) -> None:
    """Cells that print alike are all best. A number without a rival is not."""
    rivals = [cell for cell in cells if cell.head]
    if len(rivals) > 1:
        values = [float(cell.head) for cell in rivals]
        best = min(values) if lowest else max(values)
        for cell, value in zip(rivals, values, strict=True):
            cell.best = value == best


Row = tuple[Sequence[str], dict[str, str]]  # the cells that name it, and the others by column


def assemble(
    shown: Presentation,
    keys: Sequence[str],
    rows: Sequence[Row],
    columns: Iterable[str] | None = None,
    notes: Iterable[str] = (),
    grouped: bool = True,
    across: str = "",
) -> pd.DataFrame:
    """The table as its layout asks: with the chosen columns, under their new names, and turned if wished.

    `columns` are by default the layout's, or all that the rows have. `across` says what they are, in a turned table.
    """
    present = [name for _, cells in rows for name in cells]
    originals = chosen(shown.layout.columns if columns is None else list(columns), present)
    names = [shown.name(name) for name in originals]
    lines = [[*named, *(cells.get(name, "") for name in originals)] for named, cells in rows]
    header = [*keys, *names]
    shape = Shape(len(keys), grouped, tuple(notes))
    if shown.layout.turn:
        header, lines = _turned(header, lines, shape, across)
        shape = shape._replace(keys=1 + grouped)
    frame = pd.DataFrame(lines, columns=pd.Index(header, dtype=object), dtype=object)
    frame.attrs["shape"] = shape
    return frame


def _turned(header: list[str], lines: list[list[str]], shape: Shape, across: str) -> tuple[list[str], list[list[str]]]:
    """Rows become columns, within each group. Summaries stay last."""
    headings = 1 if shape.grouped else 0
    groups: dict[tuple[str, ...], dict[str, list[str]]] = {}
    for line in lines:
        keys = line[headings : shape.keys]
        name = keys[0] if len(keys) == 1 else with_notes(keys[0], keys[1:])
        groups.setdefault(tuple(line[:headings]), {})[name] = line[shape.keys :]
    names = sorted(chosen(None, (name for group in groups.values() for name in group)), key=is_summary)
    turned = []
    for heading, group in groups.items():
        for index, column in enumerate(header[shape.keys :]):
            cells = [group[name][index] if name in group else "" for name in names]
            if any(cells):
                turned.append([*heading, column, *cells])
    return [*header[:headings], across, *names], turned


def is_summary(name: str) -> bool:
    """Whether a row or a column of that name sums up others."""
    return isinstance(name, Summary)
