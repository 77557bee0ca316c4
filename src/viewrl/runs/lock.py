"""One trainer at a time in a run folder. The lock is the operating system's, so it dies with its process."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from viewrl.core.errors import UserError
from viewrl.runs.folder import RunFolder, write_json
from viewrl.runs.spec import RunSpec

_LOCK = ".lock"
_log = logging.getLogger(__name__)


def is_running(folder: RunFolder) -> bool:
    """Whether a trainer holds the folder now."""
    if not (folder.path / _LOCK).exists():
        return False
    try:
        with FileLock(folder.path / _LOCK, timeout=0):
            return False
    except Timeout:
        return True
    except PermissionError:  # somebody else's results
        return False


@contextmanager
def locked(folder: RunFolder, run: RunSpec, *, wait: bool = False) -> Iterator[None]:
    """Make `folder` this run's and this process's. Once the run has ended, remove what only served training."""
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"{folder.path}: cannot be created: {error.strerror}. Choose another folder.") from None
    _refuse_foreign(folder, run)
    lock = FileLock(folder.path / _LOCK)
    try:
        lock.acquire(timeout=1)  # outlasts the look that `is_running` takes
    except Timeout:
        if not wait:
            raise UserError(f"{folder.path}: another process is training this run. Wait for it, or stop it.") from None
        _log.info("%s: waiting for the process that is training it", run.name)
        lock.acquire(poll_interval=1)
    try:
        _refuse_foreign(folder, run)
        if not folder.spec.exists():
            write_json(folder.spec, run.to_record())
        yield
        if folder.ended:
            shutil.rmtree(folder.checkpoint, ignore_errors=True)
            (folder.path / _LOCK).unlink(missing_ok=True)
    finally:
        lock.release()


def _refuse_foreign(folder: RunFolder, run: RunSpec) -> None:
    if folder.spec.exists():
        if (other := folder.read_spec()).id != run.id:
            raise UserError(
                f"{folder.path}: holds another run ({other.name}, id {other.id}), not {run.id}. "
                "Repeat its settings to resume it, or choose another --out."
            )
    elif any(path.exists() for path in (folder.metrics, folder.model, folder.result, folder.checkpoint)):
        raise UserError(f"{folder.path}: has files that a run would overwrite, and no spec.json. Choose another --out.")
