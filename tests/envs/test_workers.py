"""Environments in other processes."""

import os
import signal
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from viewrl.core.errors import UserError
from viewrl.envs.watchdog import watchdog
from viewrl.training.execution import Execution
from viewrl.training.loop import Loop

from support import CPU, outcome, saves, slow, spec, train_smoke, viewrl, wait_for

LIVES = "vcd atari/breakout --set steps=800 env.episode_steps=600"


@pytest.mark.parametrize(
    "case", ["ppo probe/countdown", "sac-state probe/reach", slow(LIVES), slow("mfsc metaworld/drawer-close")]
)
def test_workers_change_no_bit(case, tmp_path):
    alone, shared = (train_smoke(tmp_path / str(n), *case.split(), f"--workers={n}") for n in (0, 3))
    assert outcome(alone) == outcome(shared)


def test_workers_end_with_a_killed_trainer_and_the_run_resumes_with_other_workers(tmp_path):
    case = ["ppo", "probe/reach", "--set", "steps=2048", "ppo.rollout=8", "ppo.epochs=1"]
    options = ["--scale=smoke", f"--out={tmp_path / 'killed'}", "--workers=2", "--checkpoint-seconds=0"]
    with subprocess.Popen(viewrl("train", *case, *options)) as trainer:
        wait_for(lambda: saves(tmp_path) > 10)
        workers = Path(f"/proc/{trainer.pid}/task/{trainer.pid}/children").read_text().split()
        trainer.kill()
    assert (len(workers), trainer.returncode) == (2, -signal.SIGKILL)

    def alive(pid):
        try:
            return "zombie" not in Path(f"/proc/{pid}/status").read_text()
        except OSError:
            return False

    wait_for(lambda: not any(map(alive, workers)), 30)
    resumed = train_smoke(tmp_path / "killed", *case, "--workers=3")
    assert outcome(resumed) == outcome(train_smoke(tmp_path / "whole", *case))


@pytest.mark.parametrize(("cause", "said"), [(signal.SIGALRM, "hung"), (signal.SIGKILL, "status -9")])
def test_a_workers_death_is_an_error_that_names_the_cause(cause, said):
    with watchdog(60), closing(Loop(spec("ppo"), CPU, Execution(workers=2))) as loop:
        loop.step()
        os.kill(loop.workers[1].pid, cause)
        with pytest.raises(RuntimeError, match=said):
            loop.step()


def test_a_users_mistake_in_a_worker_reaches_the_user():
    with pytest.raises(UserError, match="Nothing-v0"):
        Loop(spec("ppo", "gym/Nothing-v0"), CPU, Execution(workers=1))
