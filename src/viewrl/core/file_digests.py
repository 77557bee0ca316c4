"""Hash a user's data files, once for as long as they do not change."""

import hashlib
from functools import cache
from pathlib import Path


def file_digest(file: Path) -> str:
    """The SHA-256 of the file's content."""
    status = file.stat()
    return _digest(file, status.st_size, status.st_ctime_ns)


@cache
def _digest(file: Path, size: int, changed: int) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
