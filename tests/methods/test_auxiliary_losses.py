"""An auxiliary loss must do its job alone: with no RL gradient, its features show the true state better than before.

MFSC's reconstruction and VCD's consistency are not listed by themselves: a constant latent satisfies either.
Add every new auxiliary loss to these lists.
"""

import numpy as np
import pytest
import torch

from viewrl.data.batch import Observation
from viewrl.envs.vector import VectorEnv, make_envs
from viewrl.learners.building import make_agent
from viewrl.nets.layers import trainable
from viewrl.training.bridge import spaces_of, to_observation, to_step

from support import CPU, slow, spec

ABOVE = "{position: [0, 0, 5], quaternion: [1, 0, 0, 0], fov: 28}"
LOSSES = {
    "mfsc": ["mfsc"],
    "mfsc-bisimulation": ["mfsc", "mfsc.reconstruction_weight=0"],
    "vcd": ["vcd"],
    "vcd-prediction": ["vcd", "vcd.consistency_weight=0"],
    "mfsc-released": ["mfsc-released"],
    "vcd-contrastive": ["vcd", "vcd.loss=infonce"],
    "spr": ["spr"],
    "playvirtual": ["playvirtual"],
    "curl": ["curl"],
    "sac-ae": ["sac-ae"],
    "f2c": ["f2c"],
    "keypoint3d": ["keypoint3d", f"env.cameras=[{ABOVE}, {ABOVE}]"],
}


def random_play(envs, steps, agent=None):
    """Observations and the true states behind them. `agent`, if given, stores the transitions."""
    seen, states = [], []
    for _ in range(steps):
        seen.append(to_observation(envs.observation, CPU))
        states += [env.simulator.true_state() for env in envs.envs]
        action = 2 * torch.rand(len(envs.envs), envs.envs[0].simulator.action_dim) - 1
        stepped = envs.step(action.numpy())
        if agent:
            agent.replay.add(to_step(action, stepped, envs.observation))
    return Observation(torch.cat([o.pixels for o in seen]), torch.cat([o.extra for o in seen])), np.array(states, float)


@torch.no_grad()
def explained(model, fitted, held_out):
    """R squared of a linear map from the latent to the true state, on episodes that neither has seen."""
    x, test_x = (np.c_[model.encode(seen).latent.double(), np.ones(len(y))] for seen, y in (fitted, held_out))
    y, test_y = fitted[1], held_out[1]
    error = test_x @ np.linalg.lstsq(x, y, rcond=1e-6)[0] - test_y
    moving = test_y.std(0) > 1e-3
    return float(np.mean(1 - (error**2).mean(0)[moving] / test_y.var(0)[moving]))


def before_and_after(run, samples, updates):
    torch.manual_seed(run.seed)
    parallel = run.settings.env.parallel
    envs = make_envs(run, parallel)
    agent = make_agent(run.settings, spaces_of(envs[0], CPU))
    held_out = random_play(VectorEnv(envs, run.seed + 1000), samples // 2 // parallel)
    vector = VectorEnv(envs, run.seed)
    agent.start(to_observation(vector.observation, CPU))
    fitted, model = random_play(vector, samples // parallel, agent), agent.representation
    rewards = agent.replay.rewards[torch.tensor(agent.replay.valid)]
    before = explained(model, fitted, held_out)
    optimizer = torch.optim.Adam(trainable(model), 1e-3, fused=True)
    for _ in range(updates):
        batch = agent.replay.transitions(agent.replay.sample(64))
        batch = batch._replace(reward=(batch.reward - rewards.mean()) / rewards.std())
        optimizer.zero_grad()
        model.losses(batch)[0].backward()
        optimizer.step()
        model.move_targets(0.05)
        model.stepped(1)
    after = explained(model, fitted, held_out)
    print(f"{run.name}: R squared: {before:.3f} untrained, {after:.3f} trained")
    return before, after


@pytest.mark.parametrize("name", [name if name in ("mfsc", "vcd") else slow(name) for name in LOSSES])
def test_on_the_probe_task(name):
    algorithm, *changes = LOSSES[name]
    run = spec(algorithm, "probe/climb", "ppo.rollout=256", *changes)
    before, after = before_and_after(run, samples=2000, updates=400)
    assert 1 - after < 0.5 * (1 - before)


@pytest.mark.verify
@pytest.mark.parametrize(("algorithm", "task"), [("mfsc", "metaworld/window-open"), ("vcd", "dmc/cartpole-swingup")])
def test_on_a_real_simulator(algorithm, task):
    before, after = before_and_after(spec(algorithm, task, "ppo.rollout=250"), samples=2500, updates=1000)
    assert after > before
