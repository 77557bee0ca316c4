"""Every command in the manual, through a shell. Those that would take hours are cut to smoke scale or to a dry run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from viewrl.analysis.scores.csv_io import read_table

from support import ROOT, copy_project, train_smoke

pytestmark = [pytest.mark.whole, pytest.mark.xdist_group("studies")]

# They need a network, a daemon, a cluster or a GPU.
NOT_HERE = (
    "pip install",
    "docker build",
    "apptainer build",
    "module load",
    "viewrl doctor",
    "python scripts/gpu_check",
)
SHORTER = {
    r"^srun .*?(?=viewrl)": "",
    r" --measure": "",
    r"\bmake ": "make --dry-run ",
    r"(&& )?source \.venv/bin/activate": "",
    r"scale=paper": "scale=smoke",
    r"experiments=all": "experiments=quickstart",
    r"snakemake (?!.*results=reference)": "snakemake --dry-run ",
    r"viewrl train ": "viewrl train --scale smoke ",
    r"/scratch/me/": "",
}


def commands():
    pages = "\n".join(path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])
    lines = "".join(re.findall(r"(?s)```bash\n(.*?)```", pages)).replace("\\\n", "").splitlines()
    return [line for line in dict.fromkeys(" ".join(line.partition("#")[0].split()) for line in lines) if line]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """With the files that the manual takes its reader to have."""
    folder = copy_project(tmp_path_factory.mktemp("manual") / "clone")
    shutil.copytree(ROOT / "reference/laptop/runs", folder / "reference/laptop/runs")
    train_smoke(folder / "results/smoke/runs/one", "ppo", "probe/reach")
    rows = [f"A,dmc/cheetah-run,{seed},{100 * seed},100000\n" for seed in range(3)]
    for name in ("scores.csv", "curves.csv"):
        (folder / name).write_text("algorithm,task,seed,score,env_steps\n" + "".join(rows))
    return folder


@pytest.mark.parametrize("command", [command for command in commands() if not command.startswith(NOT_HERE)])
def test_a_command_of_the_manual(command, clone):
    if re.search("--use-singularity|--profile", command) and not any(map(shutil.which, ("apptainer", "singularity"))):
        pytest.skip("even a dry run needs Apptainer")
    for pattern, shorter in SHORTER.items():
        command = re.sub(pattern, shorter, command)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", command], cwd=clone, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    if name := re.search(r"experiments=(\S+) results=reference", command):
        tables = list(clone.glob(f"reference/laptop/tables/{name[1]}*-scores.csv"))
        assert any("done" in set(read_table(path)["status"]) for path in tables)
