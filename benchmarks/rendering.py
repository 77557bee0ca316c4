"""`fast` against `stock` rendering, at the papers' image sizes."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, Timer, ratio, run_of, timer
from viewrl.envs.simulator import Simulator, make_simulator

CASES = [
    ("Meta-World, three 128 px views", "ppo", "metaworld/window-open", 35),
    ("dm_control cartpole, 84 px", "sac", "dmc/cartpole-swingup", 8),
    ("dm_control walker, 84 px", "sac", "dmc/walker-walk", 8),
]


def frames(simulator: Simulator, count: int) -> Timer:
    """Per frame."""
    return timer(lambda: [simulator.render() for _ in range(count)], count)


def rows() -> Iterator[Row]:
    """In the middle of an episode of random actions, which must have left both simulators in the same state."""
    for name, algorithm, task, target in CASES:
        stock, fast = (
            make_simulator(task, run_of(algorithm, task, "paper", f"env.rendering={kind}").settings.env)
            for kind in ("stock", "fast")
        )
        for simulator in (stock, fast):
            simulator.reset(0)
            simulator.render()
            for action in np.random.default_rng(0).uniform(-1, 1, (100, simulator.action_dim)):
                simulator.step(action.astype(np.float32))
        if stock.true_state().tobytes() != fast.true_state().tobytes():
            raise AssertionError(f"{task}: fast rendering changed the physics")
        yield ratio(f"{name}: stock over fast", frames(stock, 3), frames(fast, 30), 7, target)
