"""Check viewrl on a real GPU: python scripts/gpu_check.py.

It needs torch, NumPy, PyYAML, pydantic, safetensors, filelock and pytest, but no installed viewrl. Suites whose
simulators are not installed are skipped. `--rehearse` tries the script itself on a CPU.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TESTS = [str(ROOT / f"tests/learners/test_{name}.py") for name in ("devices", "compiling", "execution")]
RUNS = [
    ("mfsc", "metaworld/drawer-close"),
    ("mfsc", "pybullet/ant"),
    ("vcd", "dmc/cartpole-swingup"),
    ("vcd", "atari/breakout"),
]
# Two OpenGL drivers differ along edges and shadows. An empty, flipped or wrongly lit frame differs by far more.
FRAME_TOLERANCE = 8  # the mean absolute difference, of 255
DRAW = """
import sys, numpy
from viewrl.envs.egl_devices import render_in_software
from viewrl.envs.simulator import make_simulator
from viewrl.study.catalog import Catalog
from viewrl.training.device import choose_device

algorithm, task, device, file = sys.argv[1:]
render_in_software() if device == "software" else choose_device(device)
simulator = make_simulator(task, Catalog().resolve(algorithm, task, "paper").env)
simulator.reset(0)
numpy.save(file, simulator.render())
"""

# Outside `main`, since the processes of the packed runs import this file again.
sys.path[:0] = [str(ROOT / "src"), str(ROOT)]


class CheckError(Exception):
    """A check failed, or a command that it ran."""


def python(*arguments: str) -> str:
    """Run this checkout's code in a process of its own, as a job is, and return all that it printed."""
    path = os.pathsep.join(filter(None, [str(ROOT / "src"), os.environ.get("PYTHONPATH")]))
    command, environment = [sys.executable, *arguments], os.environ | {"PYTHONPATH": path}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise CheckError(done.stderr.strip()[-2000:] or f"exit status {done.returncode}")
    return done.stdout + done.stderr


def train_and_resume(algorithm: str, task: str, device: str, folder: Path) -> str:
    """Train at smoke scale with the device's defaults, stopping once on the way. `cuda` refuses software OpenGL."""
    command = ["-m", "viewrl", "train", algorithm, task, "--scale=smoke", f"--device={device}", f"--out={folder}/run"]
    python(*command, "--stop-after=0.001")
    if "resuming" not in python(*command):
        raise CheckError("the second command did not resume from the first one's checkpoint")
    result = json.loads((folder / "run/result.json").read_text())
    how = result["provenance"]
    compiled = "compiled" if how["compiled"] else "not compiled"
    return f"{result['status']} on {how['device']}, {compiled}, drawn by {how['renderer']}"


def compare_frames(algorithm: str, task: str, device: str, folder: Path) -> str:
    """Draw the first frame at paper settings with the device's OpenGL, and in software."""
    import numpy as np

    for name in (device, "software"):
        python("-c", DRAW, algorithm, task, name, str(folder / f"{name}.npy"))
    own, software = (np.load(folder / f"{name}.npy").astype(float) for name in (device, "software"))
    verdict = f"the frame differs from software rendering by {(difference := np.abs(own - software).mean()):.2f} of 255"
    if difference > FRAME_TOLERANCE:
        raise CheckError(verdict)
    return verdict


def check_runs(device: str) -> bool:
    """Whole runs with the real simulators, through the command line."""
    from viewrl.core.errors import UserError
    from viewrl.core.registry import suite_card
    from viewrl.study.extras import require

    passed = True
    for algorithm, task in RUNS:
        suite = task.partition("/")[0]
        try:
            require([suite])
        except UserError as error:
            print(f"skipped {algorithm} on {task}: {error}", flush=True)
            continue
        for check in (train_and_resume, compare_frames) if suite_card(suite).opengl else (train_and_resume,):
            started = time.monotonic()
            with tempfile.TemporaryDirectory() as folder:
                try:
                    verdict, detail = "ok", check(algorithm, task, device, Path(folder))
                except CheckError as error:
                    verdict, detail, passed = "FAILED", str(error), False
            print(f"{verdict:8}{algorithm} on {task}: {detail} ({time.monotonic() - started:.0f} s)", flush=True)
    return passed


def check_tests(device: str) -> bool:
    """The tests of devices and of compilation."""
    import pytest
    import torch

    selection = ["-m", "", "-k", "cuda"] if device == "cuda" else ["-m", "not verify", "-k", "cpu and not machine_code"]
    failed = pytest.main([*TESTS, "-q", *selection, "-p", "no:cacheprovider"])
    torch.compiler.reset()
    return not failed


def benchmark(device: str) -> bool:
    """The GPU table of docs/performance.md. A missed target is no failure."""
    from benchmarks import gpu, harness

    print(harness.hardware(), harness.HEADER, sep="\n\n", flush=True)
    for row in gpu.rows() if device == "cuda" else gpu.rows("cpu", "smoke", 1):
        print(row, flush=True)
    return True


PARTS: dict[str, Callable[[str], bool]] = {"runs": check_runs, "tests": check_tests, "benchmark": benchmark}


def main() -> int:
    """Every part runs, even if an earlier one fails."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="default: all three")
    parser.add_argument("--rehearse", action="store_true", help="on a CPU, with small networks and no compilation")
    arguments = parser.parse_args()
    device = "cpu" if arguments.rehearse else "cuda"

    from viewrl.core.errors import UserError
    from viewrl.training.device import choose_device

    try:
        choose_device(device)
    except UserError as error:
        parser.error(str(error))
    failed = [name for name in arguments.only if not PARTS[name](device)]
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
