"""Read any files of scores into one tidy table, or refuse once with every question. The readers start here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from viewrl.core.errors import UserError
from viewrl.external.files import find_files
from viewrl.external.formats import read_sheets
from viewrl.external.labels import label_rows
from viewrl.external.naming import question_run_names, supply_names
from viewrl.external.numbers import decimal_mark
from viewrl.external.options import Options
from viewrl.external.other_columns import question_other_columns
from viewrl.external.reading import Reading, notes_on, reading_of
from viewrl.external.roles import assign_roles, check_named_columns, choose_scores
from viewrl.external.sheet import Sheet
from viewrl.external.tidy import tidy_rows
from viewrl.external.vocabulary import Vocabulary


@dataclass
class ScoreTable:
    """`rows` has a row for each run and step, in that order.

    Its columns are run (a number), algorithm, task, seed, step (NaN for a final score), score, quantity and episodes
    (empty if the file does not say), file (a position in `readings`) and row (the line or record in that file).
    """

    rows: pd.DataFrame
    readings: list[Reading]
    notes: list[str]


@pd.option_context("mode.copy_on_write", True)  # so that adding or dropping a column copies no other
def read_table(sources: Iterable[Path], options: Options, vocabulary: Vocabulary, *, at_step: bool) -> ScoreTable:
    """`sources` are files, folders or patterns. With `at_step`, curves will be read at a number of simulator steps."""
    paths, notes = find_files(sources)
    sheets = list(read_sheets(paths, options, vocabulary.tasks))
    check_named_columns(sheets, options)
    for sheet in sheets:
        assign_roles(sheet, options)
    supply_names(sheets, options, vocabulary.tasks)
    options = label_rows(sheets, options, vocabulary.tasks)
    for sheet in sheets:
        choose_scores(sheet, options, vocabulary)
        sheet.decimal = decimal_mark(sheet, options)
        question_run_names(sheet, options)
        question_other_columns(sheet, options)
        if at_step and sheet.step_unit and not options.step_size:
            sheet.questions["step size"] = (
                f"Its column '{sheet.roles['step'][0]}' counts {sheet.step_unit}. Say how many simulator steps each "
                f"one is with {options.show('step_size', 'N')} (for agent steps, the authors' action repeat)."
            )
    _refuse_if_unclear(sheets, options)
    parts, readings = [], []
    for index, sheet in enumerate(sheets):
        if len(sheet.cells):
            parts.append(tidy_rows(sheet, options, f"file {index + 1}" if len(sheets) > 1 else "").assign(file=index))
        readings.append(reading_of(sheet, options))
        sheet.cells = pd.DataFrame()  # its text takes most of the memory
    rows = pd.concat(parts, ignore_index=True) if len(parts) > 1 else parts[0].reset_index(drop=True)
    del parts
    rows = _without_duplicates(_in_order(rows), sheets, options)
    return ScoreTable(rows, readings, notes + notes_on(sheets, vocabulary.tasks))


def _refuse_if_unclear(sheets: Sequence[Sheet], options: Options) -> None:
    """One message has every question. One that many files raise is asked about the first."""
    lines: list[str] = []
    asked: set[str] = set()
    for sheet in sheets:
        if (len(sheet.cells) or not options.where) and (topics := [t for t in sheet.questions if t not in asked]):
            lines += [f"{sheet.path}: it needs options. {sheet.listing}", *(f"- {sheet.questions[t]}" for t in topics)]
            asked.update(topics)
    if lines:
        raise UserError("\n".join(lines))
    empty = [sheet for sheet in sheets if not len(sheet.cells)]
    if empty and not options.where:
        raise empty[0].error("there is no score in it. Rows such as `mean` or `std` are not runs, and do not count.")
    if len(empty) == len(sheets):
        kept = " and ".join(options.show("where", f"{key}={','.join(kept)}") for key, kept in options.where.items())
        raise empty[0].error(f"no row is left after {kept}.")


def _in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Number and sort the runs."""
    rows["run"] = rows.groupby(["algorithm", "task", "seed"], sort=False).ngroup()
    order = np.lexsort((rows["step"].to_numpy(dtype=float), rows["run"].to_numpy()))
    return rows if (np.diff(order) == 1).all() else rows.take(order).reset_index(drop=True)


def _without_duplicates(rows: pd.DataFrame, sheets: Sequence[Sheet], options: Options) -> pd.DataFrame:
    """A row that is there twice counts once. Two scores for one run and step are an error."""
    steps, scores = rows["step"].to_numpy(dtype=float), rows["score"].to_numpy()
    repeated = (np.diff(rows["run"].to_numpy()) == 0) & ((steps[1:] == steps[:-1]) | np.isnan(steps[1:]))
    clashing = repeated & (scores[1:] != scores[:-1])
    if not repeated.any():
        return rows
    position = int(np.argmax(clashing if clashing.any() else repeated))
    first, second = rows.iloc[position], rows.iloc[position + 1]
    sheet, other = sheets[second["file"]], sheets[first["file"]]
    place = f"{other.place} {first['row']}" if other is sheet else f"{other.path}, {other.place} {first['row']}"
    duplicate = f"duplicate of {first['algorithm']} on {first['task']}, seed {first['seed']} ({place})"
    if clashing.any():
        advice = f"If a column tells the two runs apart, add {options.show('column', 'seed=NAME')}"
        if other is not sheet:
            advice = f"If the files are of two algorithms, add {options.show('column', 'algorithm=@file')} or `@folder`"
        raise sheet.error(f"{duplicate} with another score. {advice}. Otherwise keep one.", second["row"])
    more = f", as are {repeated.sum() - 1:,} more" if repeated.sum() > 1 else ""
    sheet.notes.append(f"{sheet.place} {second['row']} is a {duplicate}, counted once{more}")
    return rows[np.concatenate([[True], ~repeated])].reset_index(drop=True)
