"""Check rendering, CUDA, compilation, Apptainer, SLURM and disk, and give the fix for each failure."""

import shutil
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from viewrl.core.errors import UserError
from viewrl.core.gpus import gpu_present
from viewrl.runs.lock import check_locking
from viewrl.study.catalog import Catalog
from viewrl.workflow.image import apptainer

_LOW_DISK_GB = 10


class Finding(NamedTuple):
    """One line of the output. The verdict `absent` is for something optional, and does not fail the command."""

    verdict: Literal["ok", "absent", "FAILED"]
    subject: str
    detail: str


def configure(parser: ArgumentParser) -> None:
    """Add the arguments."""
    parser.add_argument("--results", type=Path, default=Path("results"), metavar="DIR", help="the folder to check")


def run(arguments: Namespace) -> int:
    """Return 1 if something that is there does not work."""
    failed = False
    for findings in (_computing(), _apptainer(), _slurm(), _disk(arguments.results)):
        for finding in findings:
            print(f"{finding.verdict:7}{finding.subject:18}{finding.detail}", flush=True)
            failed |= finding.verdict == "FAILED"
    return int(failed)


def _try(*command: str, seconds: float = 300) -> tuple[bool, str]:
    """Whether a command works, and its last line. A broken driver may crash or hang, so each check is a process."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=seconds, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    lines = (done.stderr if done.returncode else done.stdout).strip().splitlines()
    return done.returncode == 0, lines[-1].removeprefix("viewrl: ") if lines else f"exit status {done.returncode}"


def _selftest(*arguments: str) -> tuple[bool, str]:
    return _try(sys.executable, "-Pm", "viewrl.training.selftest", *arguments)


def _computing() -> Iterator[Finding]:
    """Frames are drawn as a run would draw them: on the GPU if torch can use it."""
    if gpu_present():
        works, said = _selftest("--gpu")
        cuda = Finding("ok" if works else "FAILED", "CUDA", said)
    else:
        cuda = Finding("absent", "CUDA", "no NVIDIA GPU, so runs use the CPU. On a cluster, run this on a GPU node.")
    device = "cuda" if cuda.verdict == "ok" else "cpu"
    for suite in (name for name, file in Catalog().suites.items() if file.names):
        works, said = _selftest(suite, device)
        if works:
            yield Finding("ok", f"render {suite}", said)
        else:
            yield Finding("absent" if "pip install" in said else "FAILED", f"render {suite}", said)
    yield cuda
    works, said = _selftest("--compiler", device)
    yield Finding("ok" if works else "absent", "compilation", said)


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
    try:
        check_locking(results)
    except UserError as error:
        yield Finding("FAILED", "disk", str(error))
        return
    folder = next(path for path in (results, *results.absolute().parents) if path.exists())
    free = shutil.disk_usage(folder).free / 1e9
    detail = f"{free:,.0f} GB free in {folder}; `viewrl plan` tells what a study needs"
    if free >= _LOW_DISK_GB:
        yield Finding("ok", "disk", detail)
    else:
        yield Finding("FAILED", "disk", f"{detail}. Choose another place with --config results=DIR.")
