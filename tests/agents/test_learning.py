"""Every algorithm learns the probe tasks, whose optima and values are known."""

from statistics import fmean

import numpy as np
import pytest

from viewrl.envs.vector import Purpose, episode_seed, stack_views
from viewrl.training.bridge import to_observation

from support import ALGORITHMS, CPU, spec, trained


def share_of_optimum(loop):
    returns, (env, *_), best = loop.evaluations[-1]["return"], loop.evaluation_envs, []
    for number in range(len(returns)):
        env.reset(episode_seed(loop.run.seed, Purpose.EVALUATION, number))
        best.append(env.simulator.optimal_value(1))
    return fmean(returns) / fmean(best)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.verify) for seed in (1, 2))])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_reaches_90_percent_of_the_optimum(algorithm, seed):
    share = share_of_optimum(trained(spec(algorithm, "probe/reach", seed=seed)))
    print(f"{algorithm} seed {seed}: {share:.3f} of the optimum")
    assert share >= 0.9


def test_a_blind_agent_does_not():
    assert share_of_optimum(trained(spec("ppo", "probe/reach", "blind=true", "steps=4000"))) < 0.75


@pytest.mark.parametrize("task", ["probe/countdown", "probe/forever"])
@pytest.mark.parametrize(
    "algorithm", ["ppo", "sac", *(pytest.param(a, marks=pytest.mark.verify) for a in ("mfsc", "vcd"))]
)
def test_learns_the_true_values(algorithm, task):
    # SAC's values include an entropy bonus, which a tiny temperature removes.
    budget = (
        ["steps=4096", "ppo.reward_center=false", "ppo.head_lr=2e-2"]
        if algorithm in ("ppo", "mfsc")
        else ["steps=1056", "sac.temperature=1e-4", "sac.lr=1e-3"]
    )
    loop = trained(spec(algorithm, task, *budget))
    env = loop.evaluation_envs[0]
    env.reset(12345)
    while not env.episode.done:
        value = loop.agent.value(to_observation(stack_views([env]), CPU)).item()
        assert value == pytest.approx(env.simulator.optimal_value(0.8), rel=0.1)
        env.step(np.zeros(1, np.float32))
