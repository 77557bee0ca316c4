"""Copy someone else's ended runs into a results folder. No file is ever overwritten or deleted."""

import filecmp
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from viewrl.core.errors import UserError
from viewrl.runs.folder import SET_ASIDE, RunFolder, atomically, find_runs, read_json
from viewrl.runs.lock import is_running
from viewrl.runs.set_aside import NOTE, free_place, set_aside, set_aside_runs
from viewrl.runs.spec import SCALES, RunSpec

Outcome = Literal["added", "already here", "unfinished", "set aside", "conflict", "unreadable"]

_NOT_COPIED = (".lock", "*.partial", "checkpoint")


@dataclass(frozen=True)
class Merged:
    """What became of one of their runs."""

    outcome: Outcome
    theirs: Path
    detail: str = ""


def merge(source: Path, results: Path) -> Iterator[Merged]:
    """Bring in every run at or below `source`, and their notes of what they set aside."""
    ours = {(path.parts[-6], path.name): RunFolder(path) for path in sorted(results.glob("*/runs/*/*/*/seed*"))}
    set_aside_by_them = [RunFolder(note.parent) for note in sorted(source.rglob(f"{SET_ASIDE}/*/{NOTE}"))]
    for theirs in dict.fromkeys([*find_runs(source), *set_aside_by_them]):
        bring_in = _merge_set_aside if theirs in set_aside_by_them else _merge_run
        try:
            yield bring_in(theirs, results, ours)
        except UserError as error:
            yield Merged("unreadable", theirs.path, str(error))


def difference(ours: RunFolder, theirs: RunFolder) -> str | None:
    """How two ended runs with one id differ, if they do. Times, hardware and versions do not count."""
    mine, other = read_json(ours.result), read_json(theirs.result)
    for key in ("status", "score"):
        if mine.get(key) != other.get(key):
            return f"the {key} is {mine.get(key)} here and {other.get(key)} there"
    if mine.get("evaluations") != other.get("evaluations"):
        return "the evaluations differ"
    for first, second in ((ours.metrics, theirs.metrics), (ours.model, theirs.model)):
        if first.exists() and second.exists() and not filecmp.cmp(first, second, shallow=False):
            return f"{first.name} differs"
    return None


def _merge_run(theirs: RunFolder, results: Path, ours: dict[tuple[str, str], RunFolder]) -> Merged:
    if not theirs.ended:
        return Merged("unfinished", theirs.path)
    run = _checked(theirs)
    root, name = results / run.scale, f"seed{run.seed}-{run.id}"
    folder = ours.setdefault((run.scale, name), RunFolder(root / "runs" / run.task / run.algorithm / name))
    if _same(folder, theirs):
        _add_missing_files(theirs, folder)
        return Merged("already here", theirs.path)
    if earlier := _set_aside_copy(theirs, root, run.id):
        return Merged("set aside", theirs.path, f"this very run was set aside, in {earlier}")
    if folder.ended:
        return Merged("conflict", theirs.path, f"{folder.path} has the same id, but {difference(folder, theirs)}")
    if is_running(folder):
        return Merged("conflict", theirs.path, f"{folder.path} has the same id, and is being trained now")
    detail = ""
    if folder.path.exists() and any(path != folder.spec for path in folder.path.iterdir()):
        note = set_aside(folder, "a finished copy of it was merged in")
        detail = f"your unfinished copy is now in {note.folder}"
    if folder.path.exists():  # it holds only the spec.json of a run that was waiting
        _add_missing_files(theirs, folder)
    else:
        _copy_folder(theirs.path, folder.path)
    return Merged("added", theirs.path, detail)


def _merge_set_aside(theirs: RunFolder, results: Path, ours: dict[tuple[str, str], RunFolder]) -> Merged:
    """A report must list what anybody set aside, so these folders travel too."""
    (note,) = (note for note in set_aside_runs(theirs.path.parents[1]) if note.folder == theirs.path)
    scale = theirs.path.resolve().parents[1].name
    if scale not in SCALES:
        scale = theirs.read_spec().scale
    if not note.id.isalnum():
        raise UserError(f"{theirs.path / NOTE}: '{note.id}' is not a run's id.")
    known = [each.model_dump(exclude={"folder"}) for each in set_aside_runs(results / scale)]
    if note.model_dump(exclude={"folder"}) not in known:
        _copy_folder(theirs.path, free_place(results / scale, note.id))
    mine = ours.get((scale, f"seed{note.seed}-{note.id}"))
    # On a CPU, a run that is trained again may repeat bit for bit. Then it counts for them too.
    again = map(RunFolder, theirs.path.parents[1].glob(f"runs/*/*/*/seed{note.seed}-{note.id}"))
    if mine and _same(mine, theirs) and not any(_same(folder, theirs) for folder in again):
        detail = f"they set it aside ({note.reason}), and it still counts here, in {mine.path}"
        return Merged("conflict", theirs.path, detail)
    return Merged("set aside", theirs.path, f"by them: {note.reason}")


def _checked(theirs: RunFolder) -> RunSpec:
    """The run, if its records agree with each other and its names can be used as folders."""
    run, result = theirs.read_spec(), read_json(theirs.result)
    for path, stated in ((theirs.spec, read_json(theirs.spec).get("id")), (theirs.result, result.get("id", run.id))):
        if stated != run.id:
            raise UserError(f"{path}: names the id {stated}, but the run's settings give {run.id}. Was it edited?")
    if result.get("status") not in ("done", "failed") or not {"score", "evaluations"} <= result.keys():
        raise UserError(f"{theirs.result}: lacks its status, score or evaluations. Copy it again.")
    names = [*run.task.split("/"), run.algorithm]
    if len(names) != 3 or any(not name or name.startswith(".") or "/" in name for name in names):
        raise UserError(f"{theirs.spec}: '{run.task}' and '{run.algorithm}' are not a task and an algorithm.")
    return run


def _set_aside_copy(theirs: RunFolder, root: Path, run_id: str) -> Path | None:
    folders = (RunFolder(note.folder) for note in set_aside_runs(root) if note.id == run_id)
    return next((folder.path for folder in folders if _same(folder, theirs)), None)


def _same(first: RunFolder, second: RunFolder) -> bool:
    with suppress(UserError):  # a run may have been set aside for its damaged result
        return first.ended and second.ended and not difference(first, second)
    return False


def _copy_folder(source: Path, target: Path) -> None:
    """The folder appears whole or not at all."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".merging-", dir=target.parent) as scratch:
        ignored = shutil.ignore_patterns(*_NOT_COPIED)
        shutil.copytree(source, copy := Path(scratch, "run"), ignore=ignored, copy_function=shutil.copyfile)
        copy.chmod(target.parent.stat().st_mode)  # theirs may be read-only
        copy.rename(target)


def _add_missing_files(theirs: RunFolder, ours: RunFolder) -> None:
    """Such as weights that an earlier copy came without. `result.json` comes last, since it marks a run as ended."""
    if theirs.final_checkpoint.is_dir() and not ours.final_checkpoint.exists():
        _copy_folder(theirs.final_checkpoint, ours.final_checkpoint)
    files = [*theirs.path.glob("*.*"), *theirs.path.glob("derived/*")]
    for path in sorted(files, key=lambda path: path == theirs.result):
        target = ours.path / path.relative_to(theirs.path)
        if path.is_file() and not target.exists() and not any(path.match(pattern) for pattern in _NOT_COPIED):
            target.parent.mkdir(exist_ok=True)
            with atomically(target) as partial:
                shutil.copyfile(path, partial)
