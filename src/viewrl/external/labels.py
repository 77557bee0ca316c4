"""Label each row with its algorithm, task and seed, and keep the rows that are runs and are asked for."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from viewrl.external.column_names import is_summary
from viewrl.external.files import some
from viewrl.external.options import NAMED_ROLES, Options
from viewrl.external.roles import matching
from viewrl.external.score_text import plain
from viewrl.external.sheet import Sheet, each
from viewrl.external.task_names import TaskNames


def label_rows(sheets: Sequence[Sheet], options: Options, tasks: TaskNames) -> Options:
    """Fill `@algorithm`, `@task` and `@seed`. The options that come back have every selection in `where`."""
    for sheet in sheets:
        _join_columns(sheet)
        _drop_summaries(sheet, options, tasks)
    options = _select_or_rename(sheets, options, tasks)
    for sheet in sheets:
        _select(sheet, options, tasks.spell)
        sheet.tasks = {name: tasks.spell(name) for name in sheet.cells["@task"].unique()}
        sheet.put("@task", each(sheet.cells["@task"], sheet.tasks.__getitem__))
    _unify(sheets, "@algorithm", lambda name: name.casefold().rstrip("."))
    _unify(sheets, "@task", lambda name: plain(name) or name)
    return options


def _unify(sheets: Sequence[Sheet], column: str, key: Callable[[str], str]) -> None:
    """Names with one key, such as `SAC` and `sac`, take the spelling that comes first."""
    first: dict[str, str] = {}
    for sheet in sheets:
        names = {name: first.setdefault(key(name), name) for name in sheet.cells[column].unique()}
        if any(name != unified for name, unified in names.items()):
            sheet.put(column, sheet.cells[column].map(names))


def _join_columns(sheet: Sheet) -> None:
    for role in NAMED_ROLES:
        if role in sheet.roles:
            first, *others = (sheet.text(column) for column in sheet.roles[role])
            join = _join_task if role == "task" else lambda *parts: " ".join(parts).strip()
            sheet.put(f"@{role}", [*map(cache(join), first, *others)] if others else first)
    if "seed" in sheet.roles:
        sheet.put("@seed", each(sheet.cells["@seed"], lambda s: re.sub(r"^(?:seed ?)?0*(\d+)([.,]0+)?$", r"\1", s)))


def _join_task(*parts: str) -> str:
    """`walker` and `walk` make walker-walk. `walker` adds nothing to `walker_walk`."""
    task = parts[-1]
    for domain in reversed(parts[:-1]):
        task = task if not task or plain(task).startswith(plain(domain)) else f"{domain}-{task}"
    return task


def _drop_summaries(sheet: Sheet, options: Options, tasks: TaskNames) -> None:
    """An algorithm may be called anything, so `Total` in its column marks a summary only if the row has no task."""
    for role in NAMED_ROLES:
        if role in sheet.roles and role not in sheet.given:
            cells, wanted = sheet.cells[f"@{role}"], options.where.get(role, ())
            summaries = [name for name in cells.unique() if is_summary(name) and not tasks.find(name)]
            rows = cells.isin([name for name in summaries if name not in wanted]).to_numpy()
            if role == "algorithm":
                rows = rows & (sheet.cells["@task"] == "").to_numpy()
            if rows.any():
                names = some(cells[rows].unique())
                sheet.notes.append(f"rows whose {role} is {names} sum up other rows, and are left out")
                sheet.keep(~rows)
    seeds = sheet.cells["@seed"].unique() if "seed" in sheet.roles else ()
    if 0 < len(odd := [seed for seed in seeds if seed and not any(map(str.isdecimal, seed))]) <= len(seeds) / 2:
        sheet.notes.append(f"rows whose seed is {some(odd)} count as runs. If they sum up runs, remove them")


def _select_or_rename(sheets: Sequence[Sheet], options: Options, tasks: TaskNames) -> Options:
    """If every file names its own, `--algorithm` and `--task` select one of them, or rename the only one."""
    for role in NAMED_ROLES[:2]:
        if not (asked := getattr(options, role)) or any(sheet.given.get(role) == "an option" for sheet in sheets):
            continue
        present = sorted({name for sheet in sheets for name in sheet.cells[f"@{role}"].unique()})
        spell = tasks.spell if role == "task" else str
        if same := [name for name in present if plain(spell(name)) == plain(spell(asked))]:
            options = replace(options, where={**options.where, role: same})
        elif len(present) != 1 or (role == "task" and tasks.find(present[0])):
            raise sheets[0].error(f"{options.show(role, asked)} is none of its own: {some(present, 10)}.")
        else:
            for sheet in sheets:
                sheet.put(f"@{role}", asked)
                sheet.details.append(f"its {role} {present[0]} is called {asked}")
    return options


def _select(sheet: Sheet, options: Options, spell: Callable[[str], str]) -> None:
    """Apply `--where` to the algorithm, the task and the seed. A task matches in any spelling."""
    for role in NAMED_ROLES:
        if patterns := options.where.get(role):
            if role not in sheet.roles:
                raise sheet.error(f"{options.show('where', f'{role}=...')}: it has no {role} column.")
            wanted = matching(sheet.cells[f"@{role}"], patterns).to_numpy()
            if role == "task":
                spelt = each(sheet.cells["@task"], spell)
                wanted = wanted | matching(spelt, [*patterns, *map(spell, patterns)]).to_numpy()
            sheet.keep(wanted)
