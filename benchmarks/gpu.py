"""Paper-size updates on a GPU. It needs no simulator."""

import multiprocessing
import time
from collections.abc import Iterator
from multiprocessing.queues import SimpleQueue
from multiprocessing.synchronize import Barrier

import torch

from benchmarks.harness import Row, Timer, ratio, run_of, without_simulator
from viewrl.runs.options import Options
from viewrl.runs.spec import RunSpec, Scale
from viewrl.training.device import choose_device
from viewrl.training.execution import set_up
from viewrl.training.process import prepare_process
from viewrl.training.provenance import device_name as name_of
from viewrl.training.trial import Trial

CASES = [("vcd", "dmc/cheetah-run"), ("vcd", "atari/pong"), ("mfsc", "metaworld/window-open")]
PACKED, UPDATES = 4, 20


def updates(run: RunSpec, device: torch.device, options: Options) -> Timer:
    """Per update. Each turn sets torch's switches for its own run."""
    trial = Trial(run, device, set_up(run.settings, device, options))

    def timed() -> float:
        set_up(run.settings, device, options)
        return trial.time(UPDATES)[1]

    return timed


def _throughput(
    run: RunSpec, device: torch.device, seconds: float, start: Barrier, rates: "SimpleQueue[float]"
) -> None:
    prepare_process(threads=1)
    trial = Trial(run, device, set_up(run.settings, device, Options(workers=0)))
    trial.time(8)
    start.wait(timeout=600)
    done, began = trial.updates, time.perf_counter()
    trial.time(1, seconds)
    rates.put((trial.updates - done) / (time.perf_counter() - began))


def throughput(run: RunSpec, device: torch.device, processes: int, seconds: float) -> float:
    """Updates a second, with the steps between them, of that many runs together."""
    context = multiprocessing.get_context("spawn")
    start, rates = context.Barrier(processes), context.SimpleQueue()
    arguments = run, device, seconds, start, rates
    children = [context.Process(target=_throughput, args=arguments) for _ in range(processes)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    if any(child.exitcode for child in children):
        raise RuntimeError("a packed run failed; its error is above")
    return float(sum(rates.get() for _ in children))


def rows(device_name: str = "cuda", scale: Scale = "paper", rounds: int = 5) -> Iterator[Row]:
    """The plain way is eager, in fp32. Other arguments serve only to try this code without a GPU."""
    device = choose_device(device_name)
    for algorithm, task in CASES:
        runs = {
            p: without_simulator(run_of(algorithm, task, scale, f"precision={p}")) for p in ("fp32", "tf32", "bf16")
        }
        name, fast = f"`{algorithm}` on {task} ({name_of(device)})", updates(runs["tf32"], device, Options(workers=0))
        plain = updates(runs["fp32"], device, Options(workers=0, compile="off"))
        yield ratio(f"{name}: plain over default", plain, fast, rounds, 3)
        if (algorithm, task) == CASES[0]:
            yield Row(f"{name}: an update", [1000 * fast() for _ in range(rounds)], "ms", 8, at_least=False)
            yield ratio(f"{name}: default over bf16", fast, updates(runs["bf16"], device, Options()), rounds, None)
            exact = updates(runs["tf32"], device, Options(deterministic=True))
            yield ratio(f"{name}: deterministic over default", exact, fast, rounds, None)
            one, many = (throughput(runs["tf32"], device, count, 2 * rounds) for count in (1, PACKED))
            yield Row(
                f"{name}: {PACKED} runs' throughput over one's", [many / one], "x", 2.5, True, f"{one:.0f}/s alone"
            )
