"""Share compiled kernels between jobs, on any file system and without a lock.

Torch's own cache folder is not safe to share: a job that is killed leaves half-written libraries in it, and over NFS
concurrent jobs read each other's files before they are complete. So each process compiles in a local folder of its
own. It fills that folder from a shared archive first, and at its exit replaces the archive in one atomic rename.
"""

import atexit
import hashlib
import logging
import os
import platform
import secrets
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

import torch

from viewrl.core.settings import Settings

# Triton's files name their own absolute paths. Inductor's entries carry those kernels in a portable form.
_NOT_SHARED = {"triton", "locks", "precompiled_headers"}
_log = logging.getLogger(__name__)


class CompileCache:
    """One process's cache folder, `local`, and the shared archive that it starts from."""

    def __init__(self, archive: Path) -> None:
        self.archive = archive
        self.local = Path(tempfile.mkdtemp(prefix="viewrl-compile-"))
        try:
            with zipfile.ZipFile(archive) as shared:
                shared.extractall(self.local)  # which checks each file's checksum
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            if not isinstance(error, FileNotFoundError):
                _log.warning("%s cannot be read (%s), so this run compiles afresh", archive, error)
            shutil.rmtree(self.local)
            self.local.mkdir(mode=0o700)
        self._inherited = self._files()

    def _files(self) -> set[Path]:
        files = (path.relative_to(self.local) for path in self.local.rglob("*") if path.is_file())
        return {file for file in files if file.parts[0] not in _NOT_SHARED}

    def close(self) -> None:
        """Share what this process has compiled, if that is new, and remove the local folder."""
        try:
            if (files := self._files()) - self._inherited:
                self._publish(files)
        except OSError as error:
            _log.warning("%s cannot be written (%s), so later runs compile afresh", self.archive, error)
        shutil.rmtree(self.local, ignore_errors=True)

    def _publish(self, files: set[Path]) -> None:
        self.archive.parent.mkdir(parents=True, exist_ok=True)
        partial = self.archive.with_suffix(f".{secrets.token_hex(8)}.partial")
        try:
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as shared:
                for file in sorted(files):
                    shared.write(self.local / file, file)
            partial.replace(self.archive)
        finally:
            partial.unlink(missing_ok=True)


def archive_name(settings: Settings, device: torch.device) -> str:
    """Runs of one kind on one kind of hardware share an archive.

    Torch finds an entry by a hash of its graph, so the settings here only keep each archive small. The processor
    matters more: torch builds C++ kernels for the one that it runs on.
    """
    kind = {key: value for key, value in settings.flat().items() if isinstance(value, str)}
    gpu = torch.cuda.get_device_name(device) if device.type == "cuda" else None
    facts = [torch.__version__, platform.python_version(), platform.libc_ver(), _processor_features(), gpu, kind]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16] + ".zip"


def _processor_features() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((line for line in lines if line.startswith(("flags", "Features"))), platform.machine())


def share_compiled_kernels(folder: Path, settings: Settings, device: torch.device) -> None:
    """Make torch compile through the archives in `folder` for the rest of this process."""
    cache = CompileCache(folder / archive_name(settings, device))
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(cache.local)
    os.environ["TRITON_CACHE_DIR"] = str(cache.local / "triton")
    atexit.register(cache.close)
