"""What produced a run: code, packages and hardware."""

import ast
import hashlib
import os
import platform
import re
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import torch

from viewrl.envs.simulator import SUITES
from viewrl.learners.building import LEARNERS, REPRESENTATIONS
from viewrl.runs.spec import RunSpec

SOURCE = Path(__file__).parents[2]
_PACKAGES = ("viewrl", "torch", "numpy", "mujoco", "metaworld", "dm-control", "pybullet", "ale-py")
# The settings are in the id.
_NOT_SCIENCE = ("viewrl.core.", "viewrl.runs.", "viewrl.envs.gl", "viewrl.envs.watchdog", "viewrl.envs.workers")


def fingerprint(run: RunSpec, source: Path = SOURCE) -> str:
    """A hash of the modules that this run trains with, blind to comments, docstrings and layout."""
    chosen = (LEARNERS[run.settings.learner], REPRESENTATIONS[run.settings.representation], SUITES[run.suite])
    waiting = ["viewrl.training.loop", *(name.partition(":")[0] for name in chosen)]
    code: dict[str, str] = {}
    while waiting:
        name = waiting.pop()
        path = source / f"{name.replace('.', '/')}.py"
        if name in code or name.startswith(_NOT_SCIENCE) or not path.exists():
            continue
        tree = ast.parse(path.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module:
                waiting.append(node.module)
            elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
                node.body = node.body[1:]
        code[name] = ast.unparse(tree)
    return hashlib.sha256(repr(sorted(code.items())).encode()).hexdigest()[:12]


def provenance(device: torch.device, renderer: str | None) -> dict[str, Any]:
    """For `result.json`."""
    packages = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            packages[name] = metadata.version(name)
    return {
        "commit": _commit(),
        "packages": packages,
        "image": os.environ.get("APPTAINER_CONTAINER") or os.environ.get("SINGULARITY_CONTAINER"),
        "device": device_name(device),
        "threads": torch.get_num_threads(),
        "renderer": renderer,
    }


def device_name(device: torch.device) -> str:
    """A GPU's model, or a CPU's: a seed repeats bit for bit only on the same kind."""
    return torch.cuda.get_device_name(device) if device.type == "cuda" else f"cpu ({processor()})"


def processor() -> str:
    """Its model, or its architecture where Linux does not tell."""
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.machine()


def peak_memory_mb() -> int | None:
    """This process's own peak, on Linux. `getrusage` would count its parent's too."""
    with suppress(OSError):
        return round(int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6)
    return None


def _commit() -> str | None:
    command = ["git", "--git-dir=.git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    try:
        return subprocess.run(command, cwd=SOURCE.parent, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
