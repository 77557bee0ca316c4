"""Run the CUDA tests and the GPU benchmark: python scripts/gpu_check.py.

It needs torch, NumPy, PyYAML and pytest, but no simulator and no installed viewrl. `--rehearse` tries it on a CPU.
"""

import argparse
import importlib.util
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TESTS = [str(ROOT / f"tests/learners/test_{name}.py") for name in ("devices", "compiling", "execution")]

# Outside `main`, since the processes of the packed runs import this file again.
sys.path[:0] = [str(ROOT / "src"), str(ROOT)]
if not importlib.util.find_spec("pydantic"):
    import plain_pydantic

    plain_pydantic.install()


def main() -> int:
    """The benchmark runs even if a test fails."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="on a CPU, with small networks and no compilation")
    rehearse = parser.parse_args().rehearse

    import pytest
    import torch

    from benchmarks import gpu, harness

    if not (rehearse or torch.cuda.is_available()):
        parser.error("torch finds no GPU. Run `viewrl doctor`.")
    chosen = "cpu and not machine_code" if rehearse else "cuda"
    failed = pytest.main([*TESTS, "-q", "-m", "not verify" if rehearse else "", "-k", chosen, "-p", "no:cacheprovider"])
    torch.compiler.reset()
    print(harness.hardware(), harness.HEADER, sep="\n\n", flush=True)
    for row in gpu.rows("cpu", "smoke", 1) if rehearse else gpu.rows():
        print(row, flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
