"""Share a machine's GPUs among its runs."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout


def visible_gpus() -> list[str]:
    """Names that `CUDA_VISIBLE_DEVICES` accepts, one per GPU that this process may use."""
    try:
        command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        present = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout.split()
    except (OSError, subprocess.SubprocessError):
        return []
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed is None or not present:
        return present
    return [name for name in allowed.replace(" ", "").split(",") if name and not name.startswith("-")]


@contextmanager
def gpu_slot(gpus: Sequence[str], runs_per_gpu: int) -> Iterator[str]:
    """Wait for a free place, and yield its GPU. Every GPU gets a first run before any gets a second."""
    folder = Path(tempfile.gettempdir()) / f"viewrl-gpus-{os.getuid()}"
    folder.mkdir(exist_ok=True)
    while True:
        for place in range(runs_per_gpu):
            for gpu in gpus:
                try:
                    held = FileLock(folder / f"{gpu.replace('/', '-')}.{place}").acquire(timeout=0)
                except Timeout:
                    continue
                with held:
                    yield gpu
                return
        time.sleep(1)
