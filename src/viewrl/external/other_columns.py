"""Refuse a sheet whose unused columns tell apart rows that would otherwise be pooled."""

import re
from typing import Any

import pandas as pd

from viewrl.core.errors import UserError
from viewrl.external.column_names import is_incidental, role_of
from viewrl.external.files import some
from viewrl.external.options import Options
from viewrl.external.roles import columns_found
from viewrl.external.score_text import clean, number, plain
from viewrl.external.sheet import Sheet

_UNFINISHED = {"failed", "crashed", "killed", "running", "missing", "preempted", "diverged"}


def check_other_columns(sheet: Sheet, rows: pd.DataFrame, columns: list[str], options: Options) -> None:
    """`rows` has the sheet's algorithm and task, and its seed and step if it has such columns."""
    keys = pd.DataFrame({name: pd.factorize(rows[name].to_numpy())[0] for name in rows.columns})
    for column in columns:
        sample = [text for value in sheet.cells[column].unique()[:200] if (text := clean(value))]
        if plain(column) in ("state", "status") and (bad := [s for s in sample if s.casefold() in _UNFINISHED]):
            raise sheet.error(
                f"some runs' {column} is {some(bad)}. Keep only the others with "
                f"{options.show('where', f'{column}=VALUE')}, or count all with {options.show('ignore', column)}."
            )
        numeric = all(
            number(text, ".") is not None or number(text, ",") is not None for text in sample if text != "nan"
        )
        incidental = is_incidental(column, numeric=numeric) or (numeric and _is_measured(sample))
        if len(sample) < 2 and not (sample and not numeric and (sheet.text(column) == "").any()):
            continue
        if "seed" in keys and incidental:
            continue
        table = keys.assign(value=pd.factorize(sheet.cells[column].to_numpy())[0])
        if "seed" in keys:
            _check_beside_seeds(sheet, table, column, numeric, options)
        elif _varies(table, [*keys] if numeric or incidental else ["algorithm", "task"]):
            if not incidental:
                raise tells_apart(sheet, column, options)
            if role_of(column) != "score" and not column.startswith("unnamed"):
                sheet.notes.append(
                    f"it has no seed column, and rows that differ in '{column}' count as different runs. "
                    f"If they are one run's curve, add {options.show('column', f'step={column}')}"
                )


def _check_beside_seeds(sheet: Sheet, table: pd.DataFrame, column: str, numeric: bool, options: Options) -> None:
    run, group = ["algorithm", "task", "seed"], ["algorithm", "task"]
    values = table[[*run, "value"]].drop_duplicates()
    if values.duplicated(run).any():
        # Numbers that change along a curve are measurements. Text that recurs divides the rows into kinds.
        if not numeric and len(values) < len(table):
            raise tells_apart(sheet, column, options)
        return
    runs = values.groupby([*group, "value"]).size()  # that have each value
    runs = runs[runs.groupby(group).transform("size") > 1]
    if len(runs) and (runs > 1).all():
        raise tells_apart(sheet, column, options)
    if len(runs) and role_of(column) != "seed" and plain(column) != "name":
        sheet.notes.append(
            f"runs that differ in '{column}' ({_values(sheet, column)}) count as runs of one algorithm. To keep them "
            f"apart, add {options.show('column', f'algorithm={column}')} or {options.show('where', f'{column}=VALUE')}"
        )


def _varies(table: pd.DataFrame, within: list[Any]) -> bool:
    return bool(table[[*within, "value"]].drop_duplicates().duplicated(within).any())


def _is_measured(sample: list[str]) -> bool:
    """Whether most of the numbers are fractions with more digits than anyone gives a setting."""
    digits = [re.sub(r"(?i)e.*|\D", "", text).strip("0") for text in sample if re.search(r"[.,]\d*[1-9]", text)]
    return 2 * sum(len(text) > 3 for text in digits) > len(sample)


def _values(sheet: Sheet, column: str) -> str:
    return some(value or "nothing" for value in sheet.text(column).unique())


def ways_to_use(column: str, options: Options) -> str:
    """The options that settle what a column means."""
    return (
        f"Give it a role with {options.show('column', f'ROLE={column}')}, where ROLE is algorithm, task, seed, step "
        f"or episode (to average over it); join it to a role's column, as in "
        f"{options.show('column', f'algorithm=NAME+{column}')}; or keep one of its values with "
        f"{options.show('where', f'{column}=VALUE')}."
    )


def tells_apart(sheet: Sheet, column: str, options: Options) -> UserError:
    """The refusal."""
    return sheet.error(
        f"the column '{column}' ({_values(sheet, column)}) tells rows apart that would otherwise be pooled. "
        f"{columns_found(sheet)} {ways_to_use(column, options)} If it does not matter, add "
        f"{options.show('ignore', column)}."
    )
