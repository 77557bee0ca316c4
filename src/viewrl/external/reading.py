"""Tell the user how each file was read, and what to check."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from viewrl.external.files import some
from viewrl.external.options import ROLES, Options
from viewrl.external.sheet import Sheet
from viewrl.external.task_names import TaskNames


@dataclass
class Reading:
    """How one file was read."""

    file: str
    format: str
    columns: dict[str, str]  # by role, the column
    given: dict[str, str]  # by role without a column, where it comes from, such as "the path"
    unused: list[str]
    details: list[str]
    tasks: dict[str, str]  # the file's spelling, and viewrl's
    step_unit: str  # "agent steps" or "iterations" if the steps are known not to be simulator steps


def reading_of(sheet: Sheet, options: Options) -> Reading:
    """Columns go by the names that they have in the file."""
    original = {new: old for old, new in sheet.renamed.items()}
    columns: dict[str, str] = {
        role: (", " if role == "score" else "+").join(original.get(name, name) for name in sheet.roles[role])
        for role in ROLES
        if role in sheet.roles and sheet.roles[role] != [f"@{role}"]
    }
    given: dict[str, str] = {role: source for role, source in sheet.given.items() if source}
    unit = "" if options.step_size else sheet.step_unit
    return Reading(str(sheet.path), sheet.format, columns, given, sheet.unused, sheet.details, sheet.tasks, unit)


def describe(readings: Sequence[Reading]) -> list[str]:
    """A sentence for each group of files that were read alike."""
    groups: dict[str, list[Reading]] = defaultdict(list)
    for reading in readings:
        parts = [f"{role} from '{column}'" for role, column in reading.columns.items()]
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


def notes_on(sheets: Sequence[Sheet], tasks: TaskNames) -> list[str]:
    """Each sheet's notes, once for all files that share one, and then those on tasks and steps."""
    files: dict[str, list[Path]] = defaultdict(list)
    for sheet in sheets:
        for note in dict.fromkeys(sheet.notes):
            files[note].append(sheet.path)
    notes = [f"{some(paths, 1)}: {note}" for note, paths in files.items()]
    variants = defaultdict[str, dict[str, str]](dict)
    for name in dict.fromkeys(name for sheet in sheets for name in sheet.tasks):
        if (match := tasks.find(name)) and not match.sure:
            notes.append(f"'{name}' is read as {match.task}, although other suites have a task of that name too")
        elif match and match.variant and name != match.task:
            variants[match.task].setdefault(match.variant, name)
    for task, names in variants.items():
        if len(names) > 1:
            notes.append(f"{some(names.values())} all count as {task}, although their protocols may differ")
    if len(units := {sheet.step_unit or "steps": sheet.path for sheet in sheets if "step" in sheet.roles}) > 1:
        counted = " and ".join(f"{file} counts {unit}" for unit, file in units.items())
        notes.append(f"{counted}, so the same number may stand for different budgets")
    return notes
