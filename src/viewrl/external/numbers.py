"""Columns of scores and of steps as numbers. A mark such as that in 4,250 is judged by the whole column."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from viewrl.external.column_names import step_factor
from viewrl.external.options import Options
from viewrl.external.score_text import clean, number, step_count
from viewrl.external.sheet import Sheet, each

_THOUSANDS_OR_DECIMALS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")


def scores_of(sheet: Sheet, cells: "pd.Series[Any]", options: Options) -> tuple["pd.Series[float]", bool]:
    """The numbers, and whether any cell has a percent sign, which divides it by 100."""
    mark = options.decimal or (_decimal_mark(sheet, cells, options) if sheet.delimiter else ".")
    with suppress(ValueError, TypeError, OverflowError):
        if mark == "." and np.isfinite(values := cells.astype(float)).all():
            return values, False
    texts = each(cells, clean)
    values = each(texts, lambda text: number(text, mark), float)
    if (faulty := np.flatnonzero(values.isna())).size:
        text = texts.iloc[faulty[0]]
        advice = "Correct or remove the row."
        if re.search(r"±|\+/?-|\\pm|\d\s*\(", text):
            advice = "A mean with its spread is not a run: give each run's score in a row of its own."
        raise sheet.error(f"the score '{text[:80]}' is missing or no number. {advice}", texts.index[faulty[0]])
    return values, any(text.endswith("%") for text in texts.unique())


def steps_of(sheet: Sheet, column: str, options: Options) -> "pd.Series[float]":
    """In the file's own unit, times `options.step_size`."""
    factor, size = step_factor(column), options.step_size or 1

    def parse(cell: object) -> float | None:
        if factor == 1:
            return cell if isinstance(cell, int | float) and 0 <= cell < 1e15 else step_count(clean(cell))
        return step_count(clean(cell) + ("k" if factor == 1000 else "M"))

    steps = each(sheet.cells[column], parse, float)
    if (faulty := np.flatnonzero(steps.isna())).size:
        text = clean(sheet.cells[column].iloc[faulty[0]])[:80]
        advice = f"Correct or remove the row; if '{column}' holds no steps, add {options.show('ignore', column)}."
        raise sheet.error(f"the step '{text}' is missing or no number. {advice}", steps.index[faulty[0]])
    return (steps * size).round()


def _decimal_mark(sheet: Sheet, cells: "pd.Series[Any]", options: Options) -> str:
    """The first cell that can only be read one way decides. Failing that, the cells without a mark may."""
    doubtful: dict[str, object] = {}
    unmarked: set[str] = set()
    for row, cell in cells.items():
        if cell in doubtful or cell in unmarked:
            continue
        if not (marks := re.findall("[.,]", cell)):
            unmarked.add(cell)
        elif len(marks) > 1:
            return str(marks[-1]) if marks[0] != marks[-1] else _other(marks[0])
        elif _THOUSANDS_OR_DECIMALS.fullmatch(clean(cell)):
            doubtful[cell] = row
        else:
            return str(marks[0])
    return _settle(sheet, doubtful, unmarked, options) if doubtful else "."


def _settle(sheet: Sheet, doubtful: dict[str, object], unmarked: Iterable[str], options: Options) -> str:
    """For a column in which every mark has three digits after it."""
    (example, row), marks = next(iter(doubtful.items())), {"," if "," in cell else "." for cell in doubtful}
    mark, example = min(marks), clean(example)
    largest = max((abs(number(clean(cell), ".") or 0) for cell in unmarked), default=0)
    if len(marks) == 1 and largest >= 1000:  # so the writer does not separate thousands
        return mark
    # Whoever writes 975 rather than 975,000 does not write 4,250 to mean 4,25.
    padded = largest >= 100 and any(clean(cell).endswith("0") for cell in doubtful)
    if len(marks) == 1 and padded and (mark, sheet.delimiter) != (".", ","):
        sheet.notes.append(
            f"{example} is read as {example.replace(mark, '')}, since it stands beside {largest:g}. "
            f"If '{mark}' marks decimals, add {options.show('decimal', mark)}"
        )
        return _other(mark)
    if marks != {"."} or padded:
        raise sheet.error(
            f"in scores such as {example} the '{mark}' may mark decimals or thousands. Name the decimal mark with "
            f"{options.show('decimal', '.')} or {options.show('decimal', ',')}, or write thousands without a mark.",
            row,
        )
    if largest >= 100 or sheet.delimiter != ",":
        sheet.notes.append(
            f"the point in {example} is read as a decimal point. If it separates thousands, add "
            + options.show("decimal", ",")
        )
    return "."


def _other(mark: str) -> str:
    return "." if mark == "," else ","
