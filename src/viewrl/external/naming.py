"""Where no column names the algorithm, the task or the seed, take it from a path, a run's name or an option."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from viewrl.core.errors import UserError
from viewrl.external.files import some
from viewrl.external.options import NAMED_ROLES, Options
from viewrl.external.score_text import stem, words
from viewrl.external.sheet import Sheet
from viewrl.external.task_names import TaskNames

UNNAMED_TASK = "unnamed task"
# These need no option. The first is TD-MPC2's, and the second that of Stable-Baselines3's zoo.
_USUAL = ("{algorithm}/{task}.csv", "{algorithm}/{task}_{seed}/*", "{algorithm}/{task}/seed{seed}/*", "{task}.csv")
_EXAMPLE = "{algorithm}/{task}/run{seed}/eval.csv"


def supply_names(sheets: Sequence[Sheet], options: Options, tasks: TaskNames) -> None:
    """Afterwards each sheet has an algorithm and a task, or a question about them."""
    if options.naming:
        for sheet in sheets:
            _apply_naming(sheet, options.naming, options)
    _apply_usual([sheet for sheet in sheets if not {"algorithm", "task"} <= sheet.roles.keys()], options, tasks)
    common = os.path.commonpath([_absolute(sheet.path).parent for sheet in sheets])
    distinct = len({stem(sheet.path.name) for sheet in sheets}) == len(sheets)
    for sheet in sheets:
        path = stem(_absolute(sheet.path).relative_to(common).as_posix())
        if "algorithm" not in sheet.roles:
            name = stem(sheet.path.name) if distinct else path
            sheet.give("algorithm", options.algorithm or name, "an option" if options.algorithm else "the file's name")
        if "task" not in sheet.roles:
            sheet.give("task", options.task or UNNAMED_TASK, "an option" if options.task else "")
            _question_task(sheet, path if len(sheets) > 1 else "", options, tasks)


def _question_task(sheet: Sheet, path: str, options: Options, tasks: TaskNames) -> None:
    """`path` is what tells the file from the others, if there are any."""
    naming = f"say what its path names, as in {options.show('naming', _EXAMPLE)}"
    if options.task:
        parts = words(path)
        named = (tasks.find("".join(parts[start : start + n])) for n in range(5, 0, -1) for start in range(len(parts)))
        if (match := next(filter(None, named), None)) and match.task != tasks.spell(options.task):
            sheet.questions["task"] = f"Its path speaks of {match.task}, and not of {options.task}. Please {naming}."
    elif sheet.is_log and not path:
        sheet.notes.append(f"it names no task. Name one with {options.show('task', 'NAME')}")
    else:
        sheet.questions["task"] = (
            f"No column names the task. Name the column with {options.show('column', 'task=NAME')}, name the task "
            f"itself with {options.show('task', 'NAME')}, or {naming}."
        )


def question_run_names(sheet: Sheet, options: Options) -> None:
    """Runs with names such as `sac-s1` and `ppo-s1` need not be of one algorithm."""
    if (
        "algorithm" in sheet.given
        and "seed" in sheet.roles
        and not (options.algorithm or "{algorithm}" in (options.naming or ""))
    ):
        runs = sheet.cells["@seed"].unique()
        kinds = {re.sub(r"(?i)(^|[-_ =]|seed|run|trial|(?<![a-z])s)\d+$", "", run) for run in runs}
        if len(kinds) > 1 and "" not in kinds:
            sheet.questions["algorithm"] = (
                f"No column names the algorithm of the runs {some(runs, 3)}. If they share one, name it with "
                f"{options.show('algorithm', 'NAME')}. Otherwise say what their names hold, as in "
                f"{options.show('naming', '{algorithm}-{task}-s{seed}')}."
            )


def _apply_naming(sheet: Sheet, naming: str, options: Options) -> None:
    """A naming with a slash or a dot describes the file's path, and any other the runs' names."""
    of_path = "/" in naming or "." in naming
    if not of_path and "seed" not in sheet.roles:
        raise sheet.error(f"no column names its runs, so end {options.show('naming', naming)} as the file's name ends.")
    pattern = _pattern(naming, options)
    names = [_path_of(sheet, options)] if of_path else sheet.text(sheet.roles["seed"][0]).tolist()
    found = {name: pattern.fullmatch(name) for name in dict.fromkeys(names)}
    if misfits := [name for name, match in found.items() if not match]:
        raise sheet.error(
            f"{options.show('naming', naming)} does not fit '{misfits[0]}'. Correct it, or leave that out."
        )
    if not of_path:
        sheet.ignored.add(sheet.roles["seed"][0])
    for role in NAMED_ROLES:
        if role in pattern.groupindex and not (of_path and role in options.columns):
            values = [match[role] for name in names if (match := found[name])]
            sheet.give(role, values[0] if of_path else values, "the path" if of_path else "the runs' names")


def _apply_usual(sheets: Sequence[Sheet], options: Options, tasks: TaskNames) -> None:
    """A usual naming holds if it fits all files in one folder, and finds a known task, or in a log's path a Gym id."""
    paths, logs = [_path_of(sheet, options) for sheet in sheets], all(sheet.is_log for sheet in sheets)
    for naming in _USUAL:
        found = [*filter(None, map(_pattern(naming, options).fullmatch, paths))]
        fits = len(found) == len(paths) and len({match["above"] for match in found}) == 1
        if fits and any(tasks.find(m["task"]) or (logs and re.fullmatch(r"\w+-v\d+", m["task"])) for m in found):
            for sheet, match in zip(sheets, found, strict=True):
                for role in NAMED_ROLES:
                    if role in match.groupdict() and role not in sheet.roles:
                        sheet.give(role, match[role], "the path")
            return


def _pattern(naming: str, options: Options) -> re.Pattern[str]:
    """`{seed}` stands for a number, and the others and `*` for text within one name. Any folders may come first."""
    roles = re.findall(r"\{(.*?)\}", naming)
    if not roles or len(set(roles) & set(NAMED_ROLES)) < len(roles):
        raise UserError(
            f"{options.show('naming', naming)} needs some of {{algorithm}}, {{task}} and {{seed}}, each at most once."
        )
    parts = {"{seed}": r"(?P<seed>\d+)", "{algorithm}": "(?P<algorithm>[^/]+?)", "{task}": "(?P<task>[^/]+?)"}
    pieces = re.split(r"(\{\w+\}|\*+)", stem(naming))
    text = "".join("[^/]*" if "*" in piece else parts.get(piece, re.escape(piece)) for piece in pieces)
    return re.compile(f"(?P<above>.*/)?{text}")


def _path_of(sheet: Sheet, options: Options) -> str:
    """Without the folders that also hold the experiment, so that a study can be moved."""
    path = _absolute(sheet.path)
    if options.study:
        path = path.relative_to(os.path.commonpath([_absolute(options.study), path]))
    return stem(path.as_posix())


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100  links keep their own names
