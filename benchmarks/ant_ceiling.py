"""Train Stable-Baselines3's PPO on Ant's true state with the settings of `ppo-state`, and print its learning curve.

Run it as `python -m benchmarks.ant_ceiling SEED`, after `make benchmarks` has installed that library.
"""

import sys

import numpy as np
import torch
from stable_baselines3.common.vec_env import VecNormalize

from benchmarks.agreement import mean_return
from benchmarks.harness import run_of
from benchmarks.stable_baselines import peer


def main(seed: int) -> None:
    """Its rewards are scaled by their return's spread and its rate decays, as ours do. It has one rate: our heads'."""
    torch.set_num_threads(1)
    run = run_of("ppo-state", "pybullet/ant", "laptop", seed=seed)
    s, model = run.settings, peer(run)
    model.set_env(VecNormalize(model.get_env(), norm_obs=False, gamma=s.discount))
    model.lr_schedule = lambda _: (
        s.ppo.head_lr * np.clip((1 - model.num_timesteps / s.agent_steps) / s.ppo.decay_fraction, 0, 1)
    )
    for steps in range(s.evaluation.every, s.steps + 1, s.evaluation.every):
        model.learn(steps // s.env.action_repeat - model.num_timesteps, reset_num_timesteps=False)
        episodes = s.evaluation.final_episodes if steps == s.steps else s.evaluation.episodes
        print(f"{steps:,} steps: {mean_return(model, run, episodes):.0f}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
