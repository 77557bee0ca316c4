"""Pack a folder into one archive with checksums, and unpack such an archive."""

import hashlib
import os
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path

from viewrl.core.errors import UserError
from viewrl.runs.folder import atomically

SUFFIXES = (".tar.gz", ".tgz", ".zip")
CHECKSUMS = "SHA256SUMS"  # as `sha256sum --check` reads it


def stem(archive: Path) -> str:
    """The archive's name without its suffix, which is the name of the one folder in it."""
    for suffix in SUFFIXES:
        if archive.name.endswith(suffix) and (name := archive.name.removesuffix(suffix).strip(".")):
            return name
    raise UserError(f"{archive}: an archive's name must end in {' or '.join(SUFFIXES)}, as in paper.tar.gz.")


def pack(folder: Path, archive: Path) -> None:
    """Add the checksums to `folder`, and write the archive. A symbolic link is stored as the file that it names."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    (folder / CHECKSUMS).write_bytes(b"".join(_line(folder, name) for name in names))
    entries = {folder / name: f"{stem(archive)}/{name}" for name in [CHECKSUMS, *names]}
    with atomically(archive) as partial:
        if archive.suffix == ".zip":
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
                for path, name in entries.items():
                    zipped.write(path, name)
        else:
            with tarfile.open(partial, "w:gz", compresslevel=6, dereference=True) as tar:
                for path, name in entries.items():
                    tar.add(path, name, filter=_without_owner)


def unpack(archive: Path, folder: Path) -> None:
    """Unpack any zip or tar archive. If `viewrl export` wrote it, check its checksums."""
    try:
        if zipfile.is_zipfile(archive):
            shutil.unpack_archive(archive, folder, "zip")
        else:
            shutil.unpack_archive(archive, folder, "tar", filter="data")
    except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UserError(f"{archive}: cannot be unpacked ({error}). Give a folder, or copy the file again.") from None
    for checksums in folder.glob(f"*/{CHECKSUMS}"):
        for line in checksums.read_bytes().splitlines(keepends=True):
            name = os.fsdecode(line.partition(b"  ")[2].rstrip(b"\n"))
            if not (checksums.parent / name).is_file() or _line(checksums.parent, name) != line:
                raise UserError(f"{archive}: {name} is missing or does not match its checksum. Copy the archive again.")


def _line(folder: Path, name: str) -> bytes:
    with (folder / name).open("rb") as file:
        return os.fsencode(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {name}\n")


def _without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname, entry.mode = 0, 0, "", "", 0o644
    return entry
