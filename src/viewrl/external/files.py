"""Find the files that a list of files, folders and patterns stands for."""

import glob
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from viewrl.core.errors import UserError

MOST_FILES = 10_000
_SCORE_FILE = re.compile(r"(?i).*\.(csv|tsv|txt|jsonl?|npz)(\.gz)?")
_SOMETHING_ELSE = re.compile(
    r"(?i)(readme|license|requirements|command|config|args|h?params|metadata|wandb-\w+)\.(txt|json)|~\$.*"
)
_EVALUATION_LOGS = ("evaluations.npz", "eval.csv")
_TRAINING_LOG = re.compile(r"(.*\.)?monitor\.csv|(train|progress)\.csv")


def find_files(sources: Iterable[Path]) -> tuple[list[Path], list[str]]:
    """Each file once, and notes on the files in folders that were passed over."""
    files: dict[Path, Path] = {}
    passed: list[Path] = []
    for source in sources:
        for path in _matches(source):
            found = [path]
            if path.is_dir():
                found, others = _in_folder(path)
                passed += others
            for file in found:
                files.setdefault(file.resolve(), file)
            if len(files) > MOST_FILES:
                raise UserError(f"{source}: at most {MOST_FILES:,} files of scores can be read. Name fewer.")
    note = f"passed over as settings, or as training logs beside an evaluation log: {some(map(str, passed))}"
    return list(files.values()), [note] if passed else []


def _matches(source: Path) -> list[Path]:
    if not re.search(r"[*?[]", str(source)) or source.exists():
        return [source]
    # The pattern starts at its first part that does not exist, since a folder's own name may have brackets.
    root = next(parent for parent in source.parents if parent.exists())
    found = glob.iglob(str(source.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207  skips hidden files
    if not (names := sorted(islice(found, MOST_FILES + 1))):
        raise UserError(f"{source}: no file matches this pattern.")
    return [root / name for name in names]


def _in_folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files of scores at any depth, and those that only look like such."""
    candidates = (
        path
        for path in folder.rglob("*")
        if _SCORE_FILE.fullmatch(path.name)
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )
    kept: list[Path] = []
    passed: list[Path] = []
    for path in sorted(islice(candidates, 4 * MOST_FILES)):
        outranked = _TRAINING_LOG.fullmatch(path.name) and any(path.with_name(n).exists() for n in _EVALUATION_LOGS)
        (passed if outranked or _SOMETHING_ELSE.fullmatch(path.name) else kept).append(path)
    if not kept:
        raise UserError(f"{folder}: this folder has no file of scores (.csv, .tsv, .txt, .json, .jsonl or .npz).")
    return kept, passed


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few of a list, for a message."""
    texts = [text if len(text) <= 120 else text[:120] + "..." for text in map(str, names)]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
