"""Ask about the columns without a role that tell apart rows which would otherwise be pooled."""

import re

import pandas as pd

from viewrl.external.column_names import is_about_scores
from viewrl.external.files import some
from viewrl.external.options import Options
from viewrl.external.score_text import clean, plain
from viewrl.external.sheet import Sheet

_UNFINISHED = {"failed", "crashed", "killed", "running", "missing", "preempted", "diverged"}
_GROUP = ["algorithm", "task"]


def question_other_columns(sheet: Sheet, options: Options) -> None:
    """Numbers that change along a curve are measurements. A column in which single runs differ gets a note."""
    if not (columns := [column for column in sheet.free if not is_about_scores(column)]):
        return
    keyed: dict[str, str] = {r: sheet.roles[r][0] for r in ("step", "episode") if r in sheet.roles}
    keyed |= {role: f"@{role}" for role in (*_GROUP, "seed") if role in sheet.roles}
    keys = pd.DataFrame({role: pd.factorize(sheet.cells[column].to_numpy())[0] for role, column in keyed.items()})
    run = [role for role in (*_GROUP, "seed") if role in keys]
    telling, differing = {}, []
    for column in columns:
        codes, distinct = pd.factorize(sheet.cells[column].to_numpy())
        values = [clean(value) for value in distinct[:1000]]
        table = keys.assign(value=codes)
        if plain(column) in ("state", "status") and (bad := [v for v in values if v.casefold() in _UNFINISHED]):
            sheet.questions[column] = (
                f"Some runs' {column} is {some(bad)}. Keep only the others with "
                f"{options.show('where', f'{column}=VALUE')}, or count all with {options.show('ignore', column)}."
            )
        elif _varies(table, run):
            has_words = any(re.match(r"(?i)(?!nan$|inf$)[^\W\d]", value) for value in values)
            if has_words or _varies(table, [*keys]):
                telling[column] = values
        elif _varies(table, _GROUP):
            if _divides(table[[*run, "value"]].drop_duplicates()):
                telling[column] = values
            elif plain(column) != "id":
                differing.append(column)
    if telling:
        sheet.questions[", ".join(telling)] = _question(telling, options)
    if differing:
        sheet.notes.append(
            f"runs that differ in {some(differing, 12)} count as runs of one algorithm. Keep them apart with "
            f"{options.show('column', 'algorithm=NAME+COLUMN')}, or confirm it with {options.show('ignore', 'COLUMN')}"
        )


def _varies(table: pd.DataFrame, within: list[str]) -> bool:
    return bool(table[[*within, "value"]].drop_duplicates().duplicated(within).any())


def _divides(runs: pd.DataFrame) -> bool:
    """Whether the column sorts an algorithm's runs on a task into groups, each of several runs."""
    sizes = runs.groupby([*_GROUP, "value"]).size()
    return bool((sizes[sizes.groupby(_GROUP).transform("size") > 1] > 1).all())


def _question(columns: dict[str, list[str]], options: Options) -> str:
    listed = some((f"column '{name}' ({some((v or 'nothing' for v in own), 3)})" for name, own in columns.items()), 40)
    name = next(iter(columns)) if len(columns) == 1 else "COLUMN"
    return (
        f"Rows that would be pooled differ in the {listed}. Give {'it' if len(columns) == 1 else 'each'} a role with "
        f"{options.show('column', f'ROLE={name}')}, where ROLE is algorithm, task, seed, step, score or episode (to "
        f"average over it); join it to a role's column, as in {options.show('column', f'algorithm=NAME+{name}')}; "
        f"keep one of its values with {options.show('where', f'{name}=VALUE')}; or add "
        f"{options.show('ignore', name)} if it does not matter."
    )
