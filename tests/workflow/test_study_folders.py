"""Study folders: those that `viewrl init` writes now, and one that version 0.1 (commit 3bfcfcf) wrote."""

import json
import subprocess
import tarfile
from pathlib import Path

import pytest

from viewrl.analysis.scores.csv_io import read_table

from support import snakemake, viewrl

MINE = "algorithms: [ppo]\ntasks: [probe/reach]\nseeds: [0]\noutputs: [task-scores, representations]\n"


def planned(folder, *experiments):
    return json.loads(subprocess.check_output(viewrl("plan", "--json", *experiments), cwd=folder))["runs"]


@pytest.fixture
def released(tmp_path):
    """All that the released `viewrl init` wrote, with its copies of the rules and of the configuration."""
    with tarfile.open(Path(__file__).with_name("released_study.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_a_new_study_holds_the_users_files_and_finds_the_rest_in_viewrl(tmp_path):
    subprocess.run(viewrl("init", tmp_path), check=True)
    assert {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()} == {
        *("Snakefile", "config/config.yaml", "profiles/default/config.yaml", "workflow/profiles/slurm/config.yaml")
    }
    (tmp_path / "config/experiments/quickstart.yaml").write_text(MINE)
    assert len(planned(tmp_path, "quickstart,vcd-table3")) == 1 + 90
    assert "total 7" in " ".join(snakemake("-n", cwd=tmp_path).stdout.split())


def test_another_snakemake_project_is_not_taken_for_a_study(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text("samples: [a, b]")
    (tmp_path / "Snakefile").write_text("configfile: 'config/config.yaml'")
    assert len(planned(tmp_path)) == 8


def test_the_released_rules_plan_every_experiment_that_their_folder_kept(released):
    for path in released.glob("config/experiments/*.yaml"):
        if path.stem != "quickstart":
            path.unlink()
    said = snakemake("-n", "--config", "experiments=all", "max_runtime=5", cwd=released).stdout
    assert "train 8" in " ".join(said.split())


@pytest.mark.whole
def test_the_released_rules_train_through_a_time_limit_and_notice_an_edit(released):
    (path := released / "mine.yaml").write_text(MINE)
    command = ["--cores", "1", "--config", "scale=smoke", "experiments=mine.yaml", "max_runtime=10"]
    said = snakemake(*command, cwd=released).stdout
    assert "Updating checkpoint dependencies" not in said
    assert list(read_table(scores := released / "results/smoke/tables/mine-scores.csv")["status"]) == ["done"]
    (released / ".snakemake").rename(released / "lost")
    path.write_text(MINE.replace("[ppo]", "[{name: ppo, label: Mine}]"))
    snakemake(*command, cwd=released)
    assert list(read_table(scores)["label"]) == ["Mine"]
