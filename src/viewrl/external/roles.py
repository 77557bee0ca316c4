"""Give columns their roles: by the options, then by the format, then by their names. Content decides nothing."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from viewrl.external.column_names import episodes_of, is_summary, quantity_of, rank, role_of, step_unit
from viewrl.external.files import some
from viewrl.external.options import FILE, FOLDER, HEADER, NAMED_ROLES, Options, Quantity, Role
from viewrl.external.score_text import clean, number, plain, stem
from viewrl.external.sheet import Sheet, each
from viewrl.external.vocabulary import Vocabulary

_NO_VALUE = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "n/a", "na"}


def check_named_columns(sheets: Sequence[Sheet], options: Options) -> None:
    """A column that an option names must be in at least one of the files."""
    named = [(options.show("column", f"{role}={name}"), name) for role, name in options.columns.items()]
    named += [(options.show("ignore", name), name) for name in options.ignore]
    named += [(options.show("where", f"{name}=..."), name) for name in options.where if name not in NAMED_ROLES]
    for option, name in named:
        if name != HEADER and not any(_find(sheet, name) for sheet in sheets):
            raise sheets[0].error(f"{option}: there is no column '{name}'. {sheets[0].listing}")


def assign_roles(sheet: Sheet, options: Options) -> None:
    """For all roles but the score, which depends on the task. `--where` is applied to the file's own columns."""
    for name, patterns in options.where.items():
        if name not in NAMED_ROLES and (columns := _find(sheet, name)):
            sheet.keep(matching(sheet.text(columns[0]), patterns))
            sheet.details.append(f"only rows whose {columns[0]} is {' or '.join(patterns)}")
    sheet.ignored |= {column for name in options.ignore for column in _find(sheet, name)}
    sheet.roles |= {role: found for role, name in options.columns.items() if (found := _find(sheet, name))}
    across = next((role for role, name in options.columns.items() if name == HEADER), None)
    for role in (*NAMED_ROLES, "step"):
        if role not in sheet.roles and role != across:
            _assign_by_name(sheet, role, options)
    if len(sheet.roles.get("task", [])) == 1:
        sheet.roles["task"][:0] = [c for c in sheet.free if plain(c) in ("suite", "domain", "domainname")]
    seeds = [column for column in sheet.free if re.fullmatch(r"(seed|run|trial)\d+", plain(column))]
    if across:
        _melt(sheet, across, [column for column in sheet.free if not is_summary(column)])
    elif seeds and not {"seed", "score"} & sheet.roles.keys():
        _melt(sheet, "seed", seeds)
    if "step" in sheet.roles:
        sheet.step_unit = sheet.step_unit or step_unit(sheet.roles["step"][0])


def _find(sheet: Sheet, name: str) -> list[str]:
    """The column of this name, in any case and punctuation, or the columns of `a+b`."""
    if name in (FILE, FOLDER):
        sheet.put(name, stem(sheet.path.name) if name == FILE else sheet.path.resolve().parent.name)
    if sheet.renamed.get(name, name) in sheet.cells:
        return [sheet.renamed.get(name, name)]
    if name != HEADER and len(alike := [column for column in sheet.cells.columns if plain(column) == plain(name)]) == 1:
        return alike
    parts = [_find(sheet, part.strip()) for part in name.split("+")] if "+" in name else [[]]
    return [part[0] for part in parts] if all(parts) else []


def matching(values: "pd.Series[str]", patterns: Iterable[str]) -> "pd.Series[bool]":
    """The rows that `--where` keeps. `*` stands for any text, and a number may be written in any way."""
    wanted = [pattern.casefold() for pattern in patterns]
    numbers = {number(pattern, ".") for pattern in wanted} - {None}

    def matches(value: str) -> bool:
        text = value.casefold()
        return text in wanted or number(text, ".") in numbers or any(fnmatchcase(text, pattern) for pattern in wanted)

    return each(values, matches, bool)


def _assign_by_name(sheet: Sheet, role: Role, options: Options) -> None:
    if ranks := {column: found for column in sheet.free if (found := rank(role, column)) is not None}:
        best = [column for column in ranks if ranks[column] == min(ranks.values())]
        sheet.roles[role] = [_the_only(sheet, role, best, options)]


def _the_only(sheet: Sheet, role: Role, columns: list[str], options: Options) -> str:
    """Ask if the columns differ. The first then stands in, so that the other questions can be found."""
    if not all(sheet.cells[column].equals(sheet.cells[columns[0]]) for column in columns[1:]):
        option = options.show("column", f"{role}={columns[0]}")
        sheet.questions[role] = f"The {role} could be any of: {some(columns, 20)}. Choose one, as in {option}."
    return columns[0]


def _melt(sheet: Sheet, role: Role, columns: list[str]) -> None:
    """Turn a column of scores for each of a role's values into a row for each."""
    if not columns or role == "score" or "score" in sheet.roles:
        raise sheet.error(f"{HEADER} reads the columns without a role as scores. Name no score. {sheet.listing}")
    if twice := [column for column in sheet.free if column.rpartition(" (column ")[0] in columns]:
        raise sheet.error(f"'{twice[0]}' repeats another column's name. Give each column a name of its own.")
    if summaries := [column for column in sheet.free if is_summary(column)]:
        sheet.notes.append(f"these columns sum up the others, and are left out: {some(summaries)}")
    if role == "step" and "seed" not in sheet.roles:
        sheet.give("seed", sheet.cells.index, f"the {sheet.place}")
    rest = sheet.cells.drop(columns=[*columns, *summaries])
    added: list[dict[str, Any]] = [{HEADER: column, "@score": sheet.cells[column].to_numpy()} for column in columns]
    sheet.cells = pd.concat([rest.assign(**own) for own in added])
    sheet.roles |= {role: [HEADER], "score": ["@score"]}
    sheet.details.append(f"a column of scores for each {role}: {some(columns)}")
    if (empty := each(sheet.cells["@score"], lambda cell: clean(cell).casefold() in _NO_VALUE, bool)).any():
        places = (f"{value} ({sheet.place} {row})" for row, value in sheet.cells[HEADER][empty.to_numpy()].items())
        sheet.notes.append(f"cells without a score are left out: {some(places)}")
        sheet.keep(~empty)


def choose_scores(sheet: Sheet, options: Options, vocabulary: Vocabulary) -> None:
    """Put each row's score into `@score`, and its column's name into `@name`. Suites may differ in that column."""
    candidates = sheet.roles.get("score") or [column for column in sheet.free if role_of(column) == "score"]
    if not candidates:
        sheet.questions["score"] = (
            f"It has no header row that names a score column. Name it with {options.show('column', 'score=NAME')}. "
            "If each algorithm (or task, seed or step) has a column of scores, add "
            f"{options.show('column', f'algorithm={HEADER}')}."
        )
        return
    wanted = each(sheet.cells["@task"], lambda task: options.quantity or vocabulary.scoring(task).metric)
    names, scores = np.empty(len(wanted), dtype=object), np.empty(len(wanted), dtype=object)
    for quantity in wanted.unique():
        rows = (wanted == quantity).to_numpy()
        filled = [name for name in candidates if any(map(clean, sheet.cells[name].to_numpy()[rows]))] or candidates
        merits = {name: _merit(name, quantity) for name in filled}
        name = _the_only(sheet, "score", [name for name in filled if merits[name] == min(merits.values())], options)
        names[rows], scores[rows] = name, sheet.cells[name].to_numpy()[rows]
    # In a table with a column for each step or seed, such as `return@100k`, the header says what is measured.
    across = HEADER in (options.columns.get("step"), options.columns.get("seed"))
    sheet.put("@name", sheet.cells[HEADER] if across else names)
    sheet.put("@score", scores)
    sheet.roles["score"] = [*pd.unique(names)]


def _merit(name: str, wanted: Quantity) -> tuple[int, int, bool]:
    """Prefer the wanted quantity, then evaluation to training, then raw scores to normalised ones."""
    quantity = quantity_of(name)
    fit = int(wanted != "return") if quantity in (None, "normalized") else 2
    episodes = ["evaluation", "", "training"].index(episodes_of(name))
    return 0 if quantity == wanted else fit, episodes, quantity == "normalized"
