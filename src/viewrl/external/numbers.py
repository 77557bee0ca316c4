"""Columns of scores and of steps as numbers."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from viewrl.external.column_names import step_suffix
from viewrl.external.options import HEADER, Options
from viewrl.external.score_text import clean, number, step_count
from viewrl.external.sheet import Sheet, each

_THOUSANDS_OR_DECIMALS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}%?")


def decimal_mark(sheet: Sheet, options: Options) -> str:
    """The first score that can only be read one way decides. If none does, as in `4,250`, the user is asked."""
    if options.decimal or not sheet.delimiter or "@score" not in sheet.cells:
        return options.decimal or "."
    example, all_points = "", True
    for row, cell in sheet.cells["@score"].items():
        marks = re.findall("[.,]", cell)
        if len(marks) > 1 and marks[0] == marks[-1]:
            return "." if marks[0] == "," else ","
        if marks and not _THOUSANDS_OR_DECIMALS.fullmatch(clean(cell)):
            return str(marks[-1])
        example = example or (f"{clean(cell)} ({sheet.place} {row})" if marks else "")
        all_points &= marks == ["."] or not cell.strip("0 ")
    if example and (not all_points or sheet.delimiter == ";"):
        sheet.questions["decimal"] = (
            f"In scores such as {example} the mark may set off decimals or thousands. Name the decimal mark with "
            f"{options.show('decimal', '.')} or {options.show('decimal', ',')}."
        )
    elif example and sheet.delimiter != ",":
        option = options.show("decimal", ",")
        sheet.notes.append(f"the point in {example} is read as a decimal point. If it sets off thousands, add {option}")
    return "."


def scores_of(sheet: Sheet, options: Options) -> tuple["pd.Series[float]", bool]:
    """The numbers, and whether any cell has a percent sign, which divides it by 100."""
    with suppress(ValueError, TypeError, OverflowError):
        if sheet.decimal == "." and np.isfinite(values := sheet.cells["@score"].astype(float)).all():
            return values, False
    texts = sheet.text("@score")
    values = each(texts, lambda text: number(text, sheet.decimal), float)
    if (faulty := np.flatnonzero(values.isna())).size:
        text, advice = texts.iloc[faulty[0]], "Correct or remove the row."
        if re.search(r"±|\+/?-|\\pm|\d\s*\(", text):
            advice = "A mean with its spread is not a run: give each run's score in a row of its own."
        elif HEADER in sheet.cells:
            advice = f"Correct it, or add {options.show('ignore', sheet.cells[HEADER].iloc[faulty[0]])}."
        raise sheet.error(f"the score '{text[:80]}' is missing or no number. {advice}", texts.index[faulty[0]])
    return values, any(text.endswith("%") for text in texts.unique())


def steps_of(sheet: Sheet, options: Options) -> "pd.Series[float]":
    """In the file's own unit, times `options.step_size`."""
    column = sheet.roles["step"][0]
    suffix = step_suffix(column)

    def parse(cell: object) -> float | None:
        if isinstance(cell, int | float) and 0 <= cell < 1e15 and not suffix:
            return cell
        return step_count((re.sub(r"^[^\d.]+", "", clean(cell)) if column == HEADER else clean(cell)) + suffix)

    steps = each(sheet.cells[column], parse, float)
    if (faulty := np.flatnonzero(steps.isna())).size:
        text = clean(sheet.cells[column].iloc[faulty[0]])[:80]
        column = text if column == HEADER else column
        advice = f"Correct or remove the row; if '{column}' holds no steps, add {options.show('ignore', column)}."
        raise sheet.error(f"the step '{text}' is missing or no number. {advice}", steps.index[faulty[0]])
    return (steps * (options.step_size or 1)).round()
