"""Find the algorithm, the task and the seed in a path such as `sac/walker_walk/seed0/eval.csv`, or in a run's name."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from viewrl.external.score_text import word_set, words
from viewrl.external.sheet import Sheet
from viewrl.external.task_names import TaskNames
from viewrl.external.wide import GYM_ID

_ANCESTORS = 3  # folders above a file that may say what it holds
_SEPARATORS = " -_.,=+"
_SEED = re.compile(r"(?i)(?<![a-z0-9])(?:(?:seed|run|trial)[-_ =]?|s)(\d+)(?![a-z0-9]|\.\d)|^(\d+)$")
_LAST_NUMBER = re.compile(r"[-_ ](\d+)$")
_MODIFIERS = {"back", "backward", "backwards", "front", "sparse", "easy", "hard", "random", "wall", "side"}
_GENERIC = word_set(
    "eval evaluation evaluations monitor progress train metrics scores results result logs log data runs curves csv "
    "json output outputs history tb tensorboard task env game"
)


@dataclass
class Names:
    """What a path or a run's name says."""

    task: str | None = None
    seed: str | None = None
    rest: list[str] = field(default_factory=list)  # its other parts that say something, the innermost first
    task_level: int | None = None  # the position of the part that is nothing but the task


def split_name(
    parts: Sequence[str], tasks: TaskNames, *, numbered: bool = False, task_level: int | None = None
) -> Names:
    """`parts` start with the innermost. With `numbered`, PPO_2 is the second run of PPO.

    The part at `task_level` is the task even if viewrl does not know it.
    """
    names = Names()
    for level, part in enumerate(parts):
        text = part
        if names.task is None and (span := _task_span(text, tasks)):
            names.task, before, after = text[span[0] : span[1]], text[: span[0]], text[span[1] :]
            text = (before.rstrip(_SEPARATORS) + after).strip(_SEPARATORS)
        seed = _SEED.search(text) or (_LAST_NUMBER.search(text) if numbered and not names.rest else None)
        if names.seed is None and seed:
            names.seed = str(int(seed[seed.lastindex or 1]))
            text = (text[: seed.start()].rstrip(_SEPARATORS) + text[seed.end() :]).strip(_SEPARATORS)
        if names.task is None and level == task_level:
            names.task = text
        elif not tasks.suite(text) and not all(word in _GENERIC or tasks.suite(word) for word in words(text)):
            names.rest.append(text)
        elif names.task is not None and names.task in part and names.task_level is None:
            names.task_level = level
    return names


def _task_span(text: str, tasks: TaskNames) -> tuple[int, int] | None:
    """Where the longest known task stands in a name. `cheetah-run-back` is not cheetah-run."""
    found = [*re.finditer(r"[^\W_]+", text)][:20]
    for length in range(min(len(found), 8), 0, -1):
        for start in range(len(found) - length + 1):
            span, following = (found[start].start(), found[start + length - 1].end()), found[start + length :][:1]
            match = tasks.find(text[span[0] : span[1]])
            if match and (match.sure or length == len(found)):
                return None if following and following[0][0].casefold() in _MODIFIERS else span
    return match_id.span() if (match_id := GYM_ID.search(text)) else None


def names_in_paths(sheets: Sequence[Sheet], tasks: TaskNames, study: Path | None) -> list[Names]:
    """For each sheet. An unknown task is recognised by standing where the other paths have a known one.

    The folders that also hold `study` name nothing, so that a study can be moved.
    """
    folders = [Path(os.path.abspath(sheet.path)).parent for sheet in sheets]  # noqa: PTH100  links keep their own names
    shared = len(Path(os.path.commonpath(folders)).parts)
    first = max(1, shared - _ANCESTORS)
    if study:
        first = max(first, len(Path(os.path.commonpath([study.absolute(), *folders])).parts))
    paths = [[sheet.stem, *reversed(folder.parts[first:])] for sheet, folder in zip(sheets, folders, strict=True)]
    found = [split_name(parts, tasks, numbered=sheet.one_run) for sheet, parts in zip(sheets, paths, strict=True)]
    level = next((names.task_level for names in found if names.task_level is not None), None)
    for index, (sheet, parts) in enumerate(zip(sheets, paths, strict=True)):
        # TD-MPC2 has these three columns, in a file named after the task.
        per_task = [*sheet.cells][::2] == ["step", "seed"] and sheet.cells.shape[1] == 3 and "-" in sheet.stem
        if found[index].task is None and (per_task or level is not None):
            own_level = 0 if level is None else level
            found[index] = split_name(parts, tasks, numbered=sheet.one_run, task_level=own_level)
    return found


def algorithms_in(found: Iterable[Names]) -> list[str]:
    """Each one's innermost remaining part, with as many outer parts as keep different paths apart."""
    rests = [tuple(names.rest) for names in found]
    alike: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
    for rest in rests:
        alike[rest[:1]].add(rest)

    def name(rest: tuple[str, ...]) -> str:
        telling = [part for part in rest[1:] if not all(part in other[1:] for other in alike[rest[:1]])]
        return "/".join(reversed([*rest[:1], *telling]))

    return [name(rest) for rest in rests]
