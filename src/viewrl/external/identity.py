"""Where a sheet has no column for the algorithm or the task, take it from the runs' names, an option or the path."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from viewrl.external.column_names import is_summary
from viewrl.external.files import some
from viewrl.external.options import FILE, FOLDER, Options, Role
from viewrl.external.roles import Layout, columns_found
from viewrl.external.run_names import Names, algorithms_in, names_in_paths, split_name
from viewrl.external.score_text import number, plain, words
from viewrl.external.sheet import Sheet, each
from viewrl.external.vocabulary import Vocabulary

UNNAMED_TASK = "unnamed task"
_MOST_RUN_NAMES = 20_000


def split_run_names(sheet: Sheet, layout: Layout, options: Options, vocabulary: Vocabulary) -> None:
    """Names such as `sac-walker_walk-s1` hold the algorithm and the task. They become columns of their own."""
    roles = layout.roles
    used = {column for columns in roles.values() for column in columns}
    column = "Name" if "Name" in sheet.cells and "Name" not in used else next(iter(roles.get("seed", [])), None)
    if column is None or {"algorithm", "task"} <= roles.keys() or column == layout.metric:
        return
    texts = sheet.text(column)
    runs = [name for name in texts.unique() if name and number(name, ",") is None and not is_summary(name)]
    runs = [name for name in runs if number(name, ".") is None]
    if not 0 < len(runs) <= _MOST_RUN_NAMES:
        return
    found = {name: split_name(name.split("/")[::-1], vocabulary.tasks) for name in runs}
    telling = all(names.seed for names in found.values())
    if not telling:  # PPO_1 and PPO_2 are runs of PPO, but the number in a name that occurs once is no seed
        numbered = {name: split_name(name.split("/")[::-1], vocabulary.tasks, numbered=True) for name in runs}
        if max(Counter(tuple(names.rest) for names in numbered.values()).values()) > 1:
            found, telling = numbered, all(names.seed for names in numbered.values())
    if "task" not in roles and all(names.task for names in found.values()):
        _add(sheet, layout, "task", column, {name: str(names.task) for name, names in found.items()})
    algorithms = dict(zip(found, algorithms_in(found.values()), strict=True))
    if "algorithm" in roles or options.algorithm or len(set(algorithms.values())) < 2:
        return
    known = {word for name in algorithms.values() for word in words(name) if vocabulary.is_algorithm(word)}
    if all(algorithms.values()) and (telling or len(known) > 1):
        _add(sheet, layout, "algorithm", column, algorithms)
    else:
        sheet.notes.append(
            f"the runs {some(runs, 3)} count as runs of one algorithm. If each is another algorithm, add "
            + options.show("column", f"algorithm={column}")
        )


def _add(sheet: Sheet, layout: Layout, role: Role, source: str, values: dict[str, str]) -> None:
    column = f"the {role} in {source}"
    sheet.cells = sheet.cells.assign(**{column: each(sheet.text(source), lambda n: values.get(n, n)).to_numpy()})
    layout.roles[role] = [column]


def supply_names(
    sheets: Sequence[Sheet], layouts: Sequence[Layout], options: Options, vocabulary: Vocabulary
) -> tuple[list[dict[Role, str]], Options]:
    """For each sheet, the names that no column gives. The options that come back select what `--task` asks for."""
    paths = names_in_paths(sheets, vocabulary.tasks, options.study)
    given: list[dict[Role, str]] = []
    for sheet, layout, names, algorithm in zip(sheets, layouts, paths, algorithms_in(paths), strict=True):
        own: dict[Role, str] = {"seed": names.seed or (f"file {len(given) + 1}" if len(sheets) > 1 else "")}
        if "algorithm" not in layout.roles:
            whole_stem = len(sheets) == 1 and "task" in layout.roles and not sheet.one_run
            own["algorithm"] = options.algorithm or ("" if whole_stem else algorithm) or sheet.stem
        if "task" not in layout.roles:
            # A known task in the path outranks the option, so that the files of several tasks are never pooled.
            sure = names.task and vocabulary.tasks.find(names.task) and len(sheets) > 1
            own["task"] = (None if sure else options.task) or names.task or _unnamed(sheet, paths, options)
        given.append(own)
    role: Role
    for role in ("algorithm", "task"):
        asked = getattr(options, role)
        if asked and not any(own.get(role) == asked for own in given):
            options = _rename_or_select(role, asked, sheets, layouts, given, options, vocabulary)
    return given, options


def _unnamed(sheet: Sheet, paths: Sequence[Names], options: Options) -> str:
    """The logs of one program can do without a task, as long as nothing suggests that there are several."""
    if (sheet.one_run or sheet.fixed) and all(not names.task and names.rest == paths[0].rest for names in paths):
        sheet.notes.append(f"neither it nor its path names a task. Name one with {options.show('task', 'NAME')}")
        return UNNAMED_TASK
    raise sheet.error(
        f"no column names the task, and nor does the path. {columns_found(sheet)} Name the column with "
        f"{options.show('column', 'task=NAME')} (`{FILE}` or `{FOLDER}` if those are named after their task), or the "
        f"task itself with {options.show('task', 'NAME')}."
    )


def _rename_or_select(
    role: Role,
    asked: str,
    sheets: Sequence[Sheet],
    layouts: Sequence[Layout],
    given: list[dict[Role, str]],
    options: Options,
    vocabulary: Vocabulary,
) -> Options:
    """The files name this role themselves. The option selects one of their values, or renames their only one."""
    present: set[str] = set()
    for sheet, layout, own in zip(sheets, layouts, given, strict=True):
        present |= {own[role]} if role in own else set(sheet.text(layout.roles[role][0]).unique())
    present = {name for name in present if not is_summary(name)}
    spell = vocabulary.tasks.spell if role == "task" else str
    if same := [name for name in present if plain(spell(name)) == plain(spell(asked))]:
        return replace(options, where={**options.where, role: same})
    if any(layout.domain for layout in layouts) and role == "task":
        return replace(options, where={**options.where, role: [asked]})
    if len(present) != 1 or (role == "task" and vocabulary.tasks.find(min(present))):
        raise sheets[0].error(f"{options.show(role, asked)} is none of its own: {some(sorted(present), 10)}.")
    for sheet, own in zip(sheets, given, strict=True):
        own[role] = asked
        sheet.details.append(f"its {role} {min(present)} is called {asked}")
    return options
