"""Training from end to end against Stable-Baselines3, with the papers' networks, on one core each."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from benchmarks.harness import Row, ratio, run_of, timer
from benchmarks.stable_baselines import peer
from viewrl.data.ring import Ring
from viewrl.runs.options import Options
from viewrl.training.execution import set_up
from viewrl.training.loop import Loop

COMMON = "evaluation.episodes=0 evaluation.final_episodes=1"
PPO = "env.rendering=fast env.extra=false ppo.rollout=16 ppo.target_kl=null"
SAC = "env.rendering=fast sac.batch=128 sac.random_steps=4 sac.actor_period=1 sac.target_period=1 sac.capacity=5000"
DQN = """pixels.shift=0 pixels.intensity=0 env.life_terminal=false rainbow.double=false rainbow.dueling=false
    rainbow.n_step=1 rainbow.random_steps=32 rainbow.epsilon_steps=0 rainbow.max_grad_norm=10 rainbow.capacity=5000"""
CASES = [  # with the agent steps of a round, and the target
    ("ppo", "metaworld/window-open", PPO, 256, 2),
    ("sac", "dmc/cheetah-run", SAC, 4, 2),
    ("drq", "atari/pong", DQN, 60, 2),
]


def replay_share(loop: Loop, model: Any) -> float:
    """Our replay's bytes over theirs, at equal capacity."""
    ours = sum(ring.data.nbytes for ring in loop.agent.replay.state().values() if isinstance(ring, Ring))
    return float(ours / sum(part.nbytes for part in vars(model.replay_buffer).values() if isinstance(part, np.ndarray)))


def compare(algorithm: str, task: str, settings: str, steps: int, target: float) -> Iterator[Row]:
    """Simulating, acting, storing and updating, per agent step."""
    run = run_of(algorithm, task, "paper", *COMMON.split(), *settings.split())
    loop, model = Loop(run, cpu := torch.device("cpu"), set_up(run.settings, cpu, Options())), peer(run)
    ours = timer(lambda: [loop.step() for _ in range(steps // run.settings.env.parallel)], steps)  # type: ignore[func-returns-value]
    theirs = timer(lambda: model.learn(steps, reset_num_timesteps=False), steps)
    name = f"`{algorithm}` on {task}"
    yield ratio(f"{name}: their time over ours", theirs, ours, 5, target)
    if run.settings.learner != "ppo":
        yield Row(f"{name}: our replay's memory over theirs", [replay_share(loop, model)], "x", 1 / 3, at_least=False)


def rows() -> Iterator[Row]:
    """Our settings are cut down to what the peer can do."""
    for case in CASES:
        yield from compare(*case)
