import json
import re
import shutil
import subprocess

import pytest

from support import ROOT

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("cluster")]


def provenances(results):
    return [json.loads(path.read_text())["provenance"] for path in results.rglob("result.json")]


def test_the_smoke_quickstart_runs_in_the_image_and_sees_no_host_package(image, scratch, clone, in_clone):
    # Snakemake itself never imports torch, so only a job that could see this folder would trip.
    (trap := scratch / "clone/host-packages").mkdir()
    (trap / "torch.py").write_text("raise SystemExit('a host package leaked in')")
    results, env = scratch / "far away, outside", {"PYTHONPATH": str(trap)}
    command = ["--cores", "all", "--use-singularity", "--config", "scale=smoke", f"results={results}", f"image={image}"]
    said = in_clone(*command, env=env).stdout
    assert len(re.findall(r" 2/2 ", said)) >= 4
    assert [entry["image"] for entry in provenances(results)] == [str(image)] * 8
    assert (results / "smoke/figures/quickstart-curves.png").exists()

    image.touch()
    assert not re.search(r"(?m)^train +\d", in_clone("-n", *command).stdout)


def test_ones_own_method_runs_in_the_image_from_an_installed_viewrl(image, scratch, wheel_python):
    subprocess.run([wheel_python.with_name("viewrl"), "init", study := scratch / "study"], check=True, cwd=scratch)
    examples = shutil.copytree(ROOT / "examples", scratch / "elsewhere")
    config = ["scale=smoke", f"experiments={examples}/inverse.yaml", f"image={image}"]
    subprocess.run(
        [wheel_python, "-m", "snakemake", "-call", "--use-singularity", "--config", *config], check=True, cwd=study
    )
    assert [entry["image"] for entry in provenances(study / "results")] == [str(image)] * 2
    assert len(list(study.rglob("policy.gif"))) == 2


@pytest.mark.verify
def test_apptainer_alone_builds_the_missing_image_for_the_plain_command(base_folder, clone, in_clone):
    (clone / "config/experiments/one.yaml").write_text("algorithms: [sac]\ntasks: [dmc/cartpole-swingup]\nseeds: [0]")
    defaults = (path := clone / "config/config.yaml").read_text()
    path.write_text(defaults.replace("scale: laptop", "scale: smoke").replace(": quickstart", ": one"))
    try:
        in_clone("--cores", "all", "--use-singularity", env={"VIEWRL_BASE_IMAGE": str(base_folder)})
    finally:
        path.write_text(defaults)
    (built,), (entry,) = clone.glob(".images/*.sif"), provenances(clone / "results")
    assert entry["image"] == str(built)
    assert entry["renderer"]
