import csv
import json
from types import SimpleNamespace

import pytest
import safetensors.torch
import torch

from viewrl.cli import main
from viewrl.core.errors import UserError
from viewrl.envs.simulator import Outcome
from viewrl.runner import attempt
from viewrl.runner.attempt import train
from viewrl.runs.folder import RunFolder
from viewrl.runs.options import Options
from viewrl.runs.status import status_of
from viewrl.suites.probe.simulator import Reach
from viewrl.training.loop import Loop

from support import spec

TERMS = {
    "mfsc": {"policy", "value", "fusion", "reconstruction", "dynamics"},
    "vcd": {"critic", "actor", "temperature", "prediction", "consistency"},
}


@pytest.fixture
def folder(tmp_path):
    return RunFolder(tmp_path / "a run")


@pytest.mark.parametrize("algorithm", TERMS)
def test_a_finished_run_folder(algorithm, folder):
    command = ["train", algorithm, "probe/reach", "--scale", "smoke", "--out", str(folder.path)]
    assert main(command) == 0
    files = {path.name: path.stat().st_mtime_ns for path in folder.path.iterdir()}
    kept = {"final-checkpoint"} if algorithm == "vcd" else set()  # PPO's learning rate follows the budget
    assert set(files) == {"spec.json", "metrics.csv", "model.safetensors", "result.json", "observation.png", *kept}
    assert folder.read_spec().id == spec(algorithm, scale="smoke").id
    rows = list(csv.DictReader(folder.metrics.read_text().splitlines()))
    assert list(rows[0]) == ["env_steps", "agent_steps", "name", "value"]
    logged = {"latent/spread", "train/return", "eval/return", *(f"loss/{term}" for term in TERMS[algorithm])}
    assert logged <= {row["name"] for row in rows}
    result = json.loads(folder.result.read_text())
    last = result["evaluations"][-1]
    assert (result["status"], last["env_steps"], len(last["return"])) == ("done", 512, 4)
    assert result["score"] == pytest.approx(sum(last["return"]) / 4)
    assert min(result["seconds"][part] for part in ("simulating", "updating", "evaluating")) > 0
    assert result["provenance"]["packages"]["torch"] == torch.__version__
    assert any(name.startswith("representation.encoder") for name in safetensors.torch.load_file(folder.model))

    assert main(command) == 0
    assert {path.name: path.stat().st_mtime_ns for path in folder.path.iterdir()} == files


def test_the_time_left_is_not_shortened_by_the_fast_random_steps(folder, monkeypatch):
    clock, step = [0.0], Loop.step

    def timed_step(loop):
        step(loop)
        clock[0] += 2.0 if loop.updates else 0.01

    monkeypatch.setattr(Loop, "step", timed_step)
    monkeypatch.setattr(attempt, "time", SimpleNamespace(time=lambda: clock[0], process_time=lambda: 0.0))
    run = spec("sac", "probe/reach", "steps=100", "env.parallel=1", "sac.random_steps=40", scale="smoke")
    train(run, folder, Options(stop_at=20))
    assert status_of(run, folder).detail.endswith("20/100 steps (20%)")
    train(run, folder, Options(stop_at=60))
    assert status_of(run, folder).detail.endswith("60/100 steps (60%), 80 s left")


def test_a_diverged_run_is_recorded_and_not_tried_again(folder, monkeypatch):
    run = spec("ppo", "probe/reach", "ppo.lr=1e30", scale="smoke")
    train(run, folder, Options())
    status = status_of(run, folder)
    assert (status.state, folder.ended, folder.model.exists()) == ("failed", True, False)
    assert "diverged at step 256" in status.detail
    monkeypatch.setattr(attempt, "Loop", None)
    train(run, folder, Options())


def test_a_crash_is_explained_and_does_not_end_the_run(folder, monkeypatch):
    monkeypatch.setattr(Reach, "_advance", lambda self, action: Outcome(1 / 0))
    with pytest.raises(ZeroDivisionError):
        train(run := spec("ppo", scale="smoke"), folder, Options())
    assert not folder.ended
    assert status_of(run, folder).detail.startswith("ZeroDivisionError")


def test_new_settings_never_meet_an_old_checkpoint(folder):
    train(spec("ppo", scale="smoke"), folder, Options(deadline=1.0))
    with pytest.raises(UserError, match="holds another run"):
        train(spec("ppo", "probe/reach", "ppo.lr=0.5", scale="smoke"), folder, Options())


def test_a_users_files_are_not_overwritten(folder):
    folder.checkpoint.mkdir(parents=True)
    with pytest.raises(UserError, match="would overwrite"):
        train(spec("ppo", scale="smoke"), folder, Options())


def test_asking_for_a_gpu_that_is_not_there_stops_at_once(folder, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    with pytest.raises(UserError, match="cuda was asked for"):
        train(spec("ppo", scale="smoke"), folder, Options(device="cuda"))


def test_a_gpu_job_refuses_a_software_renderer(folder, monkeypatch):
    monkeypatch.setattr(attempt, "choose_device", lambda name, **how: torch.device("cpu"))
    monkeypatch.setattr(Reach, "renderer", lambda self: "llvmpipe (LLVM 15.0.6, 256 bits)")
    with pytest.raises(UserError, match="drawn in software, by llvmpipe"):
        train(spec("ppo", scale="smoke"), folder, Options(device="cuda"))
