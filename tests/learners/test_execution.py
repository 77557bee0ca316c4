"""Whole runs, set up as `viewrl train` sets them up on each device."""

from contextlib import closing
from statistics import fmean
from types import SimpleNamespace

import pytest
import torch

from viewrl.runs.options import Options
from viewrl.training import execution
from viewrl.training.execution import Execution, set_up
from viewrl.training.loop import Loop

from support import CPU, DEVICES, ROOT, spec


@pytest.fixture(autouse=True)
def plain_afterwards():
    yield
    set_up(spec("ppo").settings, CPU, Options())


def finished(run, device, **options):
    device = torch.device(device)
    with closing(Loop(run, device, set_up(run.settings, device, Options(workers=0, **options)))) as loop:
        while not loop.finished:
            loop.step()
    return loop


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("learner", ["sac", "rainbow"])
def test_a_deterministic_run_repeats_bit_for_bit(learner, device):
    run = spec("vcd", "probe/intercept", f"learner={learner}", "steps=272", scale="smoke")
    first, second = (finished(run, device, deterministic=True).agent.state_dict() for _ in range(2))
    assert torch.are_deterministic_algorithms_enabled()
    torch.testing.assert_close(first, second, rtol=0, atol=0)


@pytest.mark.parametrize("device", DEVICES[1:])
def test_the_default_path_learns(device):
    """The best return is 1, and 1/2 without seeing."""
    assert fmean(finished(spec("vcd", "probe/intercept"), device).evaluations[-1]["return"]) >= 0.9


def test_what_each_device_gets_by_default(monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=80e9))
    monkeypatch.setattr(execution, "compile_problem", lambda device: None)

    def chosen(algorithm, task, *settings, device="cuda", **options):
        return set_up(
            spec(algorithm, task, *settings, scale="paper").settings, torch.device(device), Options(**options)
        )

    assert chosen("mfsc", "pybullet/ant", device="cpu") == Execution()
    assert chosen("mfsc", "pybullet/ant", runs_per_gpu=4) == Execution(4, 10, "reduce-overhead", 10e9)
    assert torch.backends.cuda.matmul.allow_tf32
    assert chosen("vcd", "dmc/cheetah-run", "precision=fp32", deterministic=True) == Execution(0, 10, None, 40e9)
    assert not (torch.backends.cuda.matmul.allow_tf32 or torch.backends.cudnn.allow_tf32)
    plugin = f"plugin.representation={ROOT}/examples/inverse_dynamics.py:InverseDynamics"
    assert chosen("rad", "dmc/cheetah-run", plugin).compile_mode is None


def test_evaluating_more_episodes_together_changes_no_score():
    run = spec("ppo", "probe/reach", "env.parallel=1", "ppo.minibatch=32", "steps=64", "evaluation.every=64")
    returns = []
    for together in (0, 10):
        (loop := Loop(run, CPU, Execution(evaluation_envs=together))).step()
        returns.append(loop.evaluations[0]["return"])
    assert (len(loop.evaluation_envs), returns[1]) == (10, pytest.approx(returns[0], abs=1e-5))
