"""Read any files of scores into one tidy table, and say how they were read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from viewrl.external.files import find_files, some
from viewrl.external.formats import read_sheets
from viewrl.external.identity import UNNAMED_TASK, split_run_names, supply_names
from viewrl.external.options import Options
from viewrl.external.other_columns import ways_to_use
from viewrl.external.roles import check_named_columns, lay_out
from viewrl.external.score_text import clean
from viewrl.external.sheet import Sheet
from viewrl.external.tidy import Reading, Tidier, unify_spellings
from viewrl.external.vocabulary import Vocabulary


@dataclass
class ScoreTable:
    """`rows` has a row for each run and step, in that order.

    Its columns are run (a number), algorithm, task, seed, step (NaN for a final score), score, quantity and episodes
    (empty if the file does not say), and file (a position in `readings`).
    """

    rows: pd.DataFrame
    readings: list[Reading]
    notes: list[str]


@pd.option_context("mode.copy_on_write", True)  # so that adding or dropping a column copies no other
def read_table(sources: Iterable[Path], options: Options, vocabulary: Vocabulary) -> ScoreTable:
    """`sources` are files, folders or patterns."""
    paths, notes = find_files(sources)
    sheets = list(read_sheets(paths, options, vocabulary.tasks))
    check_named_columns(sheets, options)
    layouts = [lay_out(sheet, options, vocabulary) for sheet in sheets]
    for sheet, layout in zip(sheets, layouts, strict=True):
        split_run_names(sheet, layout, options, vocabulary)
    supplied, options = supply_names(sheets, layouts, options, vocabulary)
    parts, readings = [], []
    for index, (sheet, layout, given) in enumerate(zip(sheets, layouts, supplied, strict=True)):
        tidier = Tidier(sheet, layout, options, vocabulary)
        if len(part := tidier.tidy(given)):
            parts.append(part.assign(file=index))
            # Only the unused columns are needed from here on, to explain a duplicate.
            sheet.cells = sheet.cells[[name for name in tidier.reading.unused if name in sheet.cells]]
        elif not options.where:
            raise sheet.error("there is no score in it. Rows such as `mean` or `std` are not runs, and do not count.")
        origins = {options.algorithm: "an option", options.task: "an option", UNNAMED_TASK: ""}
        supplied_by = {role: origins.get(name, "the path") for role, name in given.items() if name}
        tidier.reading.given = {role: text for role, text in supplied_by.items() if text and role not in layout.roles}
        readings.append(tidier.reading)
    if not parts:
        asked = " and ".join(options.show("where", f"{key}={','.join(kept)}") for key, kept in options.where.items())
        raise sheets[0].error(f"no row is left after {asked}.")
    rows = pd.concat(parts, ignore_index=True) if len(parts) > 1 else parts[0].reset_index(drop=True)
    del parts, part, tidier
    rows = _without_duplicates(_in_order(rows), sheets, readings, options)
    notes += _merged(sheets) + _task_notes(readings, vocabulary)
    units = {reading.step_unit or "steps": reading.file for reading in readings if "step" in reading.columns}
    if len(units) > 1:
        counted = " and ".join(f"{file} counts {unit}" for unit, file in units.items())
        notes.append(f"{counted}, so the same number may stand for different budgets")
    return ScoreTable(rows.drop(columns="position"), readings, notes)


def _in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Number and sort the runs."""
    unify_spellings(rows)
    rows["run"] = rows.groupby(["algorithm", "task", "seed"], sort=False).ngroup()
    order = np.lexsort((rows["step"].to_numpy(dtype=float), rows["run"].to_numpy()))
    return rows if (np.diff(order) == 1).all() else rows.take(order).reset_index(drop=True)


def _without_duplicates(
    rows: pd.DataFrame, sheets: Sequence[Sheet], readings: Sequence[Reading], options: Options
) -> pd.DataFrame:
    """A row that is there twice counts once. Two scores for one run and step are an error."""
    steps, scores = rows["step"].to_numpy(dtype=float), rows["score"].to_numpy()
    same_run = np.diff(rows["run"].to_numpy()) == 0
    repeated = same_run & ((steps[1:] == steps[:-1]) | np.isnan(steps[1:]))
    clashing = repeated & (scores[1:] != scores[:-1])
    if not repeated.any():
        return rows
    position = int(np.argmax(clashing if clashing.any() else repeated))
    first, second = rows.iloc[position], rows.iloc[position + 1]
    sheet, other = sheets[second["file"]], sheets[first["file"]]
    run = f"{first['algorithm']} on {first['task']}, seed {first['seed']}"
    place = f"{other.place} {other.cells.index[first['position']]}"
    place = place if other is sheet else f"{other.path}, {place}"
    row = sheet.cells.index[second["position"]]
    if clashing.any():
        advice = _advice(sheet, other, first, second, readings[second["file"]], options)
        raise sheet.error(f"duplicate of {run} ({place}) with another score. {advice}", row)
    more = f", as are {repeated.sum() - 1:,} more" if repeated.sum() > 1 else ""
    sheet.notes.append(f"{sheet.place} {row} is a duplicate of {run} ({place}), counted once{more}")
    return rows[np.concatenate([[True], ~repeated])].reset_index(drop=True)


def _advice(sheet: Sheet, other: Sheet, first: Any, second: Any, reading: Reading, options: Options) -> str:
    if other is not sheet:
        option = options.show("column", "algorithm=@file")
        return f"If the files are of different algorithms, add {option} (or `@folder`). Otherwise keep one."
    one, two = sheet.cells.iloc[first["position"]], sheet.cells.iloc[second["position"]]
    if differing := [name for name in reading.unused if name in one and clean(one[name]) != clean(two[name])]:
        telling = min(differing, key=lambda name: (name.startswith("unnamed"), sheet.cells[name].nunique()))
        return f"The two rows differ in '{telling}'. {ways_to_use(telling, options)}"
    return "Keep one."


def _merged(sheets: Sequence[Sheet]) -> list[str]:
    """A note that holds for many files is given once."""
    files: dict[str, list[Path]] = defaultdict(list)
    for sheet in sheets:
        for note in dict.fromkeys(sheet.notes):
            files[note].append(sheet.path)
    return [f"{some(paths, 1)}: {note}" for note, paths in files.items()]


def _task_notes(readings: Sequence[Reading], vocabulary: Vocabulary) -> list[str]:
    notes, variants = [], defaultdict[str, dict[str, str]](dict)
    for name in dict.fromkeys(name for reading in readings for name in reading.tasks):
        if (match := vocabulary.tasks.find(name)) and not match.sure:
            notes.append(f"'{name}' is read as {match.task}, although other suites have a task of that name too")
        elif match and match.variant and name != match.task:
            variants[match.task].setdefault(match.variant, name)
    for task, names in variants.items():
        if len(names) > 1:
            notes.append(f"{some(names.values())} all count as {task}, although their protocols may differ")
    return notes


def describe(readings: Sequence[Reading]) -> list[str]:
    """A sentence for each group of files that were read alike."""
    groups: dict[str, list[Reading]] = defaultdict(list)
    for reading in readings:
        parts = [f"{role} from '{column}'" for role, column in reading.columns.items() if column != "@value"]
        parts += [f"{role} from {source}" for role, source in reading.given.items()]
        parts += reading.details
        if reading.step_unit:
            parts.append(f"its steps are {reading.step_unit}, not simulator steps")
        if reading.unused:
            parts.append(f"not used: {some(reading.unused, 12)}")
        if reading.tasks:
            groups[f"read as {reading.format}: {'; '.join(parts)}"].append(reading)
    sentences = []
    for text, group in groups.items():
        tasks = {name: task for reading in group for name, task in reading.tasks.items()}
        spelt = some(task if name == task else f"{name} as {task}" for name, task in tasks.items())
        sentences.append(f"{some((reading.file for reading in group), 2)}: {text}; tasks: {spelt}")
    return sentences
