"""Check rendering, CUDA, Apptainer, SLURM and disk, and give the fix for each failure."""

import shutil
import subprocess
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock, Timeout

from viewrl.study.catalog import Catalog
from viewrl.workflow.gpus import visible_gpus
from viewrl.workflow.image import apptainer

_LOW_DISK_GB = 10


class Finding(NamedTuple):
    """`absent` is for what a laptop can do without."""

    verdict: Literal["ok", "absent", "FAILED"]
    subject: str
    detail: str


def configure(parser: ArgumentParser) -> None:
    """Add the arguments."""
    parser.add_argument("--results", type=Path, default=Path("results"), metavar="DIR", help="the folder to check")


def run(arguments: Namespace) -> int:
    """Return 1 if something that is there does not work."""
    failed = False
    for findings in (_rendering(), _cuda(), _apptainer(), _slurm(), _disk(arguments.results)):
        for finding in findings:
            print(f"{finding.verdict:7}{finding.subject:18}{finding.detail}", flush=True)
            failed |= finding.verdict == "FAILED"
    return int(failed)


def _try(*command: str, seconds: float = 120) -> tuple[bool, str]:
    """Whether a command works, and its last line. A broken driver may crash or hang, so each check is a process."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=seconds, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    lines = (done.stderr if done.returncode else done.stdout).strip().splitlines()
    return done.returncode == 0, lines[-1].removeprefix("viewrl: ") if lines else f"exit status {done.returncode}"


def _rendering() -> Iterator[Finding]:
    for suite in (name for name, file in Catalog().suites.items() if file.names):
        works, said = _try(
            sys.executable, "-Pm", "viewrl.training.selftest", suite, "cuda" if visible_gpus() else "cpu"
        )
        yield Finding("ok" if works else "absent" if "pip install" in said else "FAILED", f"render {suite}", said)


def _cuda() -> Iterator[Finding]:
    if not visible_gpus():
        yield Finding("absent", "CUDA", "no NVIDIA GPU, so runs use the CPU. On a cluster, run this on a GPU node.")
        return
    works, said = _try(sys.executable, "-c", "import torch; torch.ones(1).cuda(); print(torch.cuda.get_device_name())")
    fix = "Install the CUDA build with `make clean env TORCH=cuda`; it needs a driver for CUDA 13."
    yield Finding("ok", "CUDA", said) if works else Finding("FAILED", "CUDA", f"{said}. {fix}")


def _apptainer() -> Iterator[Finding]:
    fix = "Try `module load apptainer`, or `conda install -c conda-forge apptainer`."
    if not (program := apptainer()):
        yield Finding("absent", "Apptainer", f"needed for --use-singularity and the SLURM profile. {fix}")
        return
    works, said = _try(program, "--version")
    yield Finding("ok", "Apptainer", said) if works else Finding("FAILED", "Apptainer", f"{said}. {fix}")


def _slurm() -> Iterator[Finding]:
    if not shutil.which("sbatch"):
        yield Finding("absent", "SLURM", "no sbatch. To use a cluster, run viewrl on its login node.")
        return
    works, said = _try("sinfo", "--noheader", "--format=%P", "--summarize", seconds=20)
    if works:
        yield Finding("ok", "SLURM", "the controller answers; `sinfo -o '%P %G %l'` shows what to put in the profile")
    else:
        yield Finding("FAILED", "SLURM", f"{said}. Check SLURM_CONF and `scontrol ping`, or ask the administrators.")


def _disk(results: Path) -> Iterator[Finding]:
    folder = next(path for path in (results, *results.absolute().parents) if path.exists())
    fix = "Choose another place with --config results=DIR."
    try:
        with tempfile.TemporaryDirectory(dir=folder) as scratch, FileLock(lock := Path(scratch, "lock"), timeout=0):
            FileLock(lock, timeout=0).acquire()
    except Timeout:  # the second taker was refused, as it must be
        free = shutil.disk_usage(folder).free / 1e9
        detail = f"{free:,.0f} GB free in {folder}; `viewrl plan` tells what a study needs"
        yield Finding("ok", "disk", detail) if free >= _LOW_DISK_GB else Finding("FAILED", "disk", f"{detail}. {fix}")
    except (OSError, NotImplementedError) as error:
        yield Finding("FAILED", "disk", f"cannot write and lock files in {folder} ({error}). {fix}")
    else:
        yield Finding("FAILED", "disk", f"file locks have no effect in {folder}. {fix}")
