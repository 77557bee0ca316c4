"""The benchmarks' own logic. No test here asserts a speed."""

import subprocess
import sys

import pytest

from benchmarks.harness import ratio

from support import ROOT

ABSENT = (
    *("scipy", "pandas", "PIL", "matplotlib", "snakemake"),
    *("mujoco", "gymnasium", "ale_py", "pybullet"),
)


def test_a_ratio_pairs_its_rounds_and_leaves_out_the_warm_up():
    top, bottom = iter([99, 4, 9, 8]), iter([1, 2, 3, 1])
    row = ratio("it", top.__next__, bottom.__next__, 3, 4)
    assert str(row) == "| it | 3 x (2 to 8) | ≥ 4: missed | 8,000 ms against 2,000 ms |"


@pytest.mark.verify
def test_the_gpu_check_needs_no_simulator(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({ABSENT}))")
    command = [sys.executable, ROOT / "scripts/gpu_check.py", "--rehearse"]
    said = subprocess.check_output(command, text=True, env={"PYTHONPATH": str(tmp_path), "OMP_NUM_THREADS": "1"})
    assert (" passed" in said, said.count("plain over default"), said.count("throughput")) == (True, 3, 1)
