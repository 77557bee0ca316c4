"""Decide which of a sheet's columns holds the algorithm, the task, the seed, the step and the score."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pandas as pd

from viewrl.core.errors import UserError
from viewrl.external.column_names import counts_iterations, meaning, rank, role_of
from viewrl.external.files import some
from viewrl.external.options import FILE, FOLDER, HEADER, ROLES, Options, Quantity, Role
from viewrl.external.score_text import number, plain
from viewrl.external.sheet import Sheet, each
from viewrl.external.vocabulary import Vocabulary
from viewrl.external.wide import melt

_DOMAINS = {"domain", "domainname", "suite", "benchmark"}
_METRICS = {"metric", "metricname", "tag", "key", "variable", "measure", "quantity", "name"}
_WANDB_COLUMNS = {"State", "Runtime", "Created", "Sweep", "_step"}


@dataclass
class Layout:
    """What a sheet's columns hold."""

    roles: dict[Role, list[str]]  # several columns are joined
    scores: list[str]  # the columns that may hold the score; in a long table, such values of `metric`
    metric: str | None = None  # the column of a long table that says what each row measures
    value: str | None = None  # and the column with the numbers
    domain: str | None = None  # the column that completes the task's name, as `walker` does `walk`


def check_named_columns(sheets: Sequence[Sheet], options: Options) -> None:
    """A column that an option names must be in at least one of the files."""
    named = [(options.show("column", f"{role}={name}"), name) for role, name in options.columns.items()]
    named += [(options.show("ignore", name), name) for name in options.ignore]
    named += [(options.show("where", f"{name}=..."), name) for name in options.where if name not in ROLES[:3]]
    for option, name in named:
        if name != HEADER and not any(_find(sheet, name) or _metric_holding(sheet, name) for sheet in sheets):
            raise sheets[0].error(f"{option}: there is no column '{name}'. {columns_found(sheets[0])}")


def columns_found(sheet: Sheet) -> str:
    """A sentence for refusals."""
    return f"Its columns are: {some((name for name in sheet.cells.columns if not name.startswith('@')), 40)}."


def lay_out(sheet: Sheet, options: Options, vocabulary: Vocabulary) -> Layout:
    """The options come first, then what the format defines, then the columns' names, and last their content."""
    _select_rows(sheet, options)
    roles: dict[Role, list[str]] = {role: [column] for role, column in sheet.fixed.items()}
    roles |= {role: found for role, name in options.columns.items() if (found := _find(sheet, name))}
    ignored = {column for name in options.ignore for column in _find(sheet, name)}

    def free() -> list[str]:
        used = ignored | {column for columns in roles.values() for column in columns}
        return [column for column in sheet.cells.columns if column not in used and not column.startswith("@")]

    for role in ("algorithm", "task", "seed", "step"):
        if role not in roles and options.columns.get(role) != HEADER and (best := _best(sheet, role, free(), options)):
            roles[role] = [best]
    # One number of epochs for all rows is a setting, and no curve.
    step = roles.get("step", [""])[0]
    if "step" not in options.columns and counts_iterations(step) and sheet.cells[step].nunique() == 1:
        del roles["step"]
    if "seed" not in roles and "Name" in free() and _WANDB_COLUMNS.intersection(sheet.cells.columns):
        roles["seed"] = ["Name"]
    if "task" not in roles and (column := _mostly(sheet, free(), vocabulary.tasks.find)):
        if vocabulary.tasks.find(column):
            raise sheet.error(
                f"it has no header row: its first line has the task {column}. Add: algorithm, task, seed, score."
            )
        roles["task"] = [column]
    if "algorithm" not in roles and (column := _mostly(sheet, free(), vocabulary.is_algorithm)):
        roles["algorithm"] = [column]
    if "score" not in roles and (header_role := melt(sheet, roles, options, vocabulary)):
        roles |= {header_role: [HEADER], "score": ["@value"]}

    layout = Layout(roles, roles.get("score") or [column for column in free() if role_of(column) == "score"])
    if len(roles.get("task", [])) == 1:
        layout.domain = next((c for c in free() if plain(c) in _DOMAINS or role_of(c) == "task"), None)
    _find_metric(sheet, layout, free(), options)
    roles.pop("score", None)
    if not layout.scores:
        raise sheet.error(
            f"no header row names a score column. {columns_found(sheet)} Name it with "
            f"{options.show('column', 'score=NAME')}. If each algorithm (or task, seed or step) has a column of "
            f"its own, add {options.show('column', f'algorithm={HEADER}')}."
        )
    return layout


def _find(sheet: Sheet, name: str) -> list[str]:
    """The column of this name, in any case and punctuation, or the columns of `a+b`."""
    if name in (FILE, FOLDER):
        sheet.cells = sheet.cells.assign(**{name: sheet.stem if name == FILE else sheet.path.resolve().parent.name})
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


def _select_rows(sheet: Sheet, options: Options) -> None:
    """Apply `--where` to the file's own columns. It is applied to algorithms, tasks and seeds once they are known."""
    for name, patterns in options.where.items():
        if name not in ROLES[:3] and (columns := _find(sheet, name)):
            sheet.keep(matching(sheet.text(columns[0]), patterns))
            sheet.details.append(f"only rows whose {columns[0]} is {' or '.join(patterns)}")


def _best(sheet: Sheet, role: Role, columns: list[str], options: Options) -> str | None:
    ranks = {column: found for column in columns if (found := rank(role, column)) is not None}
    best = [column for column in ranks if ranks[column] == min(ranks.values())]
    if not all(sheet.cells[column].equals(sheet.cells[best[0]]) for column in best[1:]):
        raise ambiguous(sheet, role, best, options)
    return best[0] if best else None


def ambiguous(sheet: Sheet, role: Role, names: list[str], options: Options) -> UserError:
    """Ask which of several columns is meant."""
    option = options.show("column", f"{role}={names[0]}")
    return sheet.error(f"the {role} could be any of: {some(names, 20)}. Choose one, as in {option}.")


def _mostly(sheet: Sheet, columns: list[str], known: Callable[[str], object]) -> str | None:
    """The first column in which most of the values are known names."""
    for column in columns:
        values = [value for value in sheet.cells[column].iloc[:1000].unique()[:20] if isinstance(value, str)]
        if 2 * sum(value[:1].isalpha() and bool(known(value)) for value in values) > len(values):
            return column
    return None


def _metric_holding(sheet: Sheet, name: str) -> str | None:
    columns = (column for column in sheet.cells.columns if plain(column) in _METRICS)
    return next((column for column in columns if (sheet.text(column) == name).any()), None)


def _find_metric(sheet: Sheet, layout: Layout, free: list[str], options: Options) -> None:
    """Recognise a long table, in which a column says what each row's value is."""
    if len(layout.scores) != 1:
        return
    asked = options.columns.get("score", "")
    for column in [name for name in (*free, "@metric") if name in sheet.cells and plain(name) in _METRICS]:
        names = [*sheet.text(column).unique()]
        scores = [asked] if asked and asked in names else [name for name in names[:10_000] if role_of(name) == "score"]
        if scores:
            layout.metric, layout.value, layout.scores = column, layout.scores[0], scores
            return
        if plain(layout.scores[0]) == "value" and plain(column) != "name" and not asked and names:
            raise sheet.error(
                f"none of the values of '{column}' names a score: {some(names, 20)}. "
                f"Choose one with {options.show('column', 'score=NAME')}."
            )


def choose_score(sheet: Sheet, names: list[str], wanted: Quantity, options: Options) -> str:
    """Prefer the wanted quantity, then evaluation to training, then raw scores, and last the more usual name."""

    def merit(name: str) -> tuple[int, int, bool]:
        said = meaning(name)
        if said.quantity == wanted or (said.quantity in (None, "normalized") and wanted == "return"):
            fit = 0
        else:
            fit = 1 if said.quantity in (None, "normalized") else 2
        return fit, ["evaluation", "", "training"].index(said.episodes), said.quantity == "normalized"

    rivals = [name for name in names if merit(name) == min(map(merit, names))]
    if len(rivals) == 1:
        return rivals[0]
    ranks = {name: rank("score", name) or 0 for name in rivals}
    best = [name for name in rivals if ranks[name] == min(ranks.values())]
    if len(best) > 1:
        raise ambiguous(sheet, "score", best, options)
    others = [name for name in rivals if name != best[0]]
    option = options.show("column", f"score={others[0]}")
    sheet.notes.append(f"'{best[0]}' is read as the score, and not {some(others)}. To change that, add {option}")
    return best[0]
