"""The checks of `viewrl doctor` that load torch or a simulator, each for a process of its own.

Run `python -m viewrl.training.selftest` with `SUITE DEVICE`, `--gpu` or `--compiler DEVICE`.
"""

import sys

from viewrl.core.errors import UserError, reported
from viewrl.envs.simulator import make_simulator
from viewrl.study.catalog import Catalog
from viewrl.study.extras import require


def describe_rendering(suite: str, device: str) -> str:
    """Draw one frame of a suite as a run would, and return the renderer's name."""
    require([suite])

    from viewrl.training.device import check_frames, check_renderer, choose_device

    catalog = Catalog()
    task = f"{suite}/{catalog.suites[suite].names[0]}"
    choose_device(device)
    simulator = make_simulator(task, catalog.resolve(catalog.plain_algorithm(suite), task, "laptop").env)
    simulator.reset(0)
    check_frames(simulator.renderer(), simulator.render())
    if device != "cpu":
        check_renderer(simulator.renderer())
    return simulator.renderer()


def describe_gpu() -> str:
    """Run real kernels on the GPU, and return its name with the versions that computed."""
    require([])

    import torch

    from viewrl.training.device import choose_device

    name = torch.cuda.get_device_name(choose_device("auto"))
    return f"{name} computes, with torch {torch.__version__} and CUDA {torch.version.cuda}"


def describe_compiler(device: str) -> str:
    """Look for all that torch.compile needs on a device."""
    require([])

    import torch

    from viewrl.training.execution import compile_problem

    if problem := compile_problem(torch.device(device)):
        raise UserError(f"updates cannot be compiled: {problem}")
    return f"a compiler and Python's headers are there for {device}"


if __name__ == "__main__":
    with reported():
        match sys.argv[1:]:
            case ["--gpu"]:
                print(describe_gpu())
            case ["--compiler", device]:
                print(describe_compiler(device))
            case arguments:
                print(describe_rendering(*arguments))
