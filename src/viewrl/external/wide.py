"""Tables with a column of scores for each seed, step, task or algorithm become tables with a row for each."""

import re
from collections.abc import Callable, Collection
from typing import Any

import pandas as pd

from viewrl.external.column_names import is_incidental, is_summary, role_of, split_score_words
from viewrl.external.files import some
from viewrl.external.options import HEADER, Options, Role
from viewrl.external.score_text import clean, step_count
from viewrl.external.sheet import Sheet, each
from viewrl.external.vocabulary import Vocabulary

GYM_ID = re.compile(r"(?<![A-Za-z0-9])(?!DrQ-|Dreamer-)[A-Z][A-Za-z0-9]+-v\d+")
_SEED = re.compile(r"(seed|run|trial|s)? ?\d+")
_NO_VALUE = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "n/a", "na"}


def melt(sheet: Sheet, taken: dict[Role, list[str]], options: Options, vocabulary: Vocabulary) -> Role | None:
    """If the header holds one role's values, move them to the column `@header`, and return that role."""
    used = {column for columns in taken.values() for column in columns} | set(options.ignore)
    free = [column for column in sheet.cells.columns if column not in used and not column.startswith("@")]
    asked = next((role for role, name in options.columns.items() if name == HEADER), None)
    role, values = (asked, _numeric(sheet, free)) if asked else _recognise(sheet, free, taken, vocabulary)
    if role is None:
        return None
    if not values:
        raise sheet.error(f"no column of numbers is left for {HEADER}. Its columns are: {some(sheet.cells, 30)}.")
    if twice := [column for column in free if column.rpartition(" (column ")[0] in values]:
        raise sheet.error(f"'{twice[0]}' repeats another column's name. Give each column a name of its own.")
    parts = {column: ("", column) for column in values}
    if role == "step" or (role == "seed" and all(_SEED.fullmatch(split_score_words(name)[1]) for name in values)):
        parts = {column: split_score_words(column) for column in values}
    summaries = [
        column for column in free if column not in values and (is_summary(column) or role_of(column) == "score")
    ]
    rest = sheet.cells.drop(columns=[*values, *summaries])
    melted = []
    for column, (metric, value) in parts.items():
        added: dict[str, Any] = {HEADER: value, "@value": sheet.cells[column].to_numpy(), "@metric": metric or "score"}
        melted.append(rest.assign(**added))
    if unread := _numeric(sheet, [column for column in free if column in rest]):
        sheet.notes.append(f"these columns of numbers are not read as scores: {some(unread)}")
    sheet.cells = pd.concat(melted)
    sheet.details.append(f"a column of scores for each {role}: {some(values)}")
    if summaries:
        sheet.notes.append(f"these columns sum up the others, and are left out: {some(summaries)}")
    filled = each(sheet.cells["@value"], lambda cell: clean(cell).casefold() not in _NO_VALUE, bool)
    if not filled.all():
        empty = sheet.cells[HEADER][~filled.to_numpy()]
        places = (f"{value} ({sheet.place} {row})" for row, value in empty.items())
        sheet.notes.append(f"cells without a score are left out: {some(places)}")
        sheet.keep(filled)
    return role


def _recognise(
    sheet: Sheet, free: list[str], taken: Collection[Role], vocabulary: Vocabulary
) -> tuple[Role | None, list[str]]:
    def having(test: Callable[[str], object]) -> list[str]:
        return [column for column in free if test(split_score_words(column)[1])]

    if any(role_of(column) == "score" and not is_summary(column) for column in free):
        return None, []
    has_mean = any(role_of(column) == "score" for column in free)  # which may sum up the other columns
    seeds = having(lambda name: re.search(r"(^| )(seed|run|trial|s) ?\d+$", name))
    if "seed" not in taken and seeds:
        return "seed", seeds
    numbers = having(lambda name: "%" not in name and step_count(name) is not None)
    steps = [column for column in numbers if (step_count(split_score_words(column)[1]) or 0) % 1000 == 0]
    # A first line of bare numbers with no known name among them is more likely a row than a header.
    if any(role_of(name) or name.startswith("unnamed") for name in sheet.cells.columns):
        if "step" not in taken and steps == numbers and len(steps) >= (2 if has_mean else 1):
            return "step", steps
        if "seed" not in taken and len(numbers) > 1:
            return "seed", numbers
    if "task" not in taken and any(vocabulary.tasks.find(column) or GYM_ID.search(column) for column in free):
        return "task", _numeric(sheet, free)
    if "algorithm" not in taken and not has_mean and any(map(vocabulary.is_algorithm, free)):
        return "algorithm", _numeric(sheet, free)
    return None, []


def _numeric(sheet: Sheet, free: list[str]) -> list[str]:
    """The columns that mostly hold numbers, without those that sum up or describe the others."""

    def holds_scores(column: str) -> bool:
        cells = [cell for cell in sheet.text(column).unique()[:100] if cell.casefold() not in _NO_VALUE]
        return 2 * sum(bool(re.match(r"[-+\u2212]?[.,]?\d", cell)) for cell in cells) > len(cells)

    described = [column for column in free if is_summary(column) or is_incidental(column, numeric=True)]
    return [column for column in free if column not in described and holds_scores(column)]
