"""The `meta` device holds no values, so an update on it fails if it reads one back or leaves a tensor behind."""

import subprocess
import sys

import pytest
import torch

from support import ALGORITHMS, filled_agent, spec

PAPER = [
    ("mfsc", "metaworld/drawer-close"),
    ("ppo", "metaworld/drawer-close"),
    ("vcd", "dmc/cartpole-swingup"),
    ("sac", "dmc/cartpole-swingup"),
]


def paper_agent(algorithm, task, device):
    """Networks and images as published, on a batch of 2."""
    if task.startswith("metaworld"):
        small = ["ppo.rollout=2", "ppo.minibatch=2", "ppo.epochs=1", "ppo.target_kl=null", "env.parallel=1"]
    else:
        small = ["sac.random_steps=2", "sac.batch=2", "sac.capacity=16", "sac.actor_period=1", "sac.target_period=1"]
    run = spec(algorithm, task, *small, scale="paper")
    return filled_agent(run, 2, torch.device(device), views=len(run.settings.env.cameras) or 1)


@pytest.mark.parametrize(("algorithm", "task"), PAPER)
def test_an_update_stays_on_its_device(algorithm, task):
    (metrics,) = paper_agent(algorithm, task, "meta").update(0)
    assert {value.device.type for value in metrics.values()} == {"meta"}


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(("algorithm", "task"), PAPER)
def test_an_update_at_full_size_moves_every_trainable_parameter(algorithm, task, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    agent = paper_agent(algorithm, task, device)
    before = {name: p.detach().clone() for name, p in agent.named_parameters() if p.requires_grad}
    (metrics,) = agent.update(0)
    assert all(value.isfinite() for value in metrics.values())
    assert [name for name, value in before.items() if torch.equal(value, agent.get_parameter(name))] == []


def test_agents_import_without_a_simulator():
    imports = "; ".join(f"import viewrl.agents.{name}" for name in ALGORITHMS)
    code = f"import sys; {imports}; print(sorted({{'mujoco', 'gymnasium', 'viewrl.envs'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
