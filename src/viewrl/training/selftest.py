"""Draw one frame of a suite as a run would: `python -m viewrl.training.selftest SUITE DEVICE`."""

import sys

from viewrl.core.errors import reported
from viewrl.envs.simulator import make_simulator
from viewrl.study.catalog import Catalog
from viewrl.study.extras import require


def describe_rendering(suite: str, device: str) -> str:
    """The renderer's name, if it works."""
    require([suite])

    from viewrl.training.device import check_frames, check_renderer, choose_device

    catalog = Catalog()
    task, learner = f"{suite}/{catalog.suites[suite].names[0]}", catalog.suites[suite].learner or "ppo"
    choose_device(device)
    simulator = make_simulator(task, catalog.resolve({"rainbow": "der"}.get(learner, learner), task, "laptop").env)
    simulator.reset(0)
    check_frames(simulator.renderer(), simulator.render())
    if device != "cpu":
        check_renderer(simulator.renderer())
    return simulator.renderer()


if __name__ == "__main__":
    with reported():
        print(describe_rendering(*sys.argv[1:]))
