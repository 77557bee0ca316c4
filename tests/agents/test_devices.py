"""The `meta` device holds no values, so an update on it fails if it reads one back or leaves a tensor behind."""

import subprocess
import sys

import pytest
import torch

from viewrl.agents.registry import LEARNERS, REPRESENTATIONS

from support import HOME, PAIRS, filled_agent, slow, spec

SMALL = {
    "ppo": "ppo.rollout=2 ppo.minibatch=2 ppo.epochs=1 ppo.target_kl=null env.parallel=1 ppo.extra_buffer=8",
    "sac": "sac.random_steps=2 sac.batch=2 sac.capacity=16 sac.actor_period=1 sac.target_period=1 sac.first_updates=0",
    "rainbow": "rainbow.random_steps=2 rainbow.n_step=2 rainbow.batch=2 rainbow.capacity=16 rainbow.updates=1",
}
OWN = {"keypoint3d": ["ppo.extra_steps=1"], "spr": ["sac.auxiliary_batch=2"], "playvirtual": ["sac.auxiliary_batch=2"]}
CASES = [(name, learner, HOME[learner]) for name, learner in PAIRS] + [("keypoint3d", "ppo", "pybullet/ant")]


def paper_agent(algorithm, learner, task, device):
    """Networks and images as published, on a batch of 2."""
    run = spec(algorithm, task, *SMALL[learner].split(), *OWN.get(algorithm, []), scale="paper")
    return filled_agent(
        run, 2, torch.device(device), views=1, extra_dim=int(learner == "ppo" or algorithm == "sac-state")
    )


@pytest.mark.parametrize(("algorithm", "learner", "task"), CASES)
def test_an_update_stays_on_its_device(algorithm, learner, task):
    updates = list(paper_agent(algorithm, learner, task, "meta").update(0))
    assert {value.device.type for metrics in updates for value in metrics.values()} == {"meta"}


@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
@pytest.mark.parametrize(
    ("algorithm", "learner", "task"), [case if case[0] in ("mfsc", "vcd") else slow(*case) for case in CASES]
)
def test_an_update_at_full_size_moves_every_trainable_parameter(algorithm, learner, task, device):
    agent = paper_agent(algorithm, learner, task, device)
    before = {name: p.detach().clone() for name, p in agent.named_parameters() if p.requires_grad}
    agent.replay.frames.data[:, :1] *= algorithm != "mfsc-missing"
    assert all(value.isfinite() for metrics in agent.update(0) for value in metrics.values())
    still = [name for name, value in before.items() if torch.equal(value, agent.get_parameter(name))]
    assert [name for name in still if not name.endswith(("key.bias", "candidate.bias"))] == []  # a softmax cancels them


def test_agents_import_without_a_simulator():
    imports = "; ".join(f"import {name.partition(':')[0]}" for name in [*LEARNERS.values(), *REPRESENTATIONS.values()])
    code = f"import sys; {imports}; print(sorted({{'mujoco', 'gymnasium', 'viewrl.envs'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
