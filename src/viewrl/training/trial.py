"""Time a run's steps and updates, in seconds instead of its hours."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import torch

from viewrl.methods.representation import Metrics
from viewrl.runs.options import Options
from viewrl.runs.spec import RunSpec
from viewrl.study.cost import workload
from viewrl.study.speeds import Speed
from viewrl.training.execution import Execution, set_up
from viewrl.training.loop import Loop
from viewrl.training.provenance import device_name

_FRAMES = 2000  # of an off-policy replay, at most


def hurried(run: RunSpec) -> RunSpec:
    """The run with its networks and batches, changed to update at once and every few steps, and never to evaluate."""
    s, own = run.settings, getattr(run.settings, run.settings.learner)
    sections: dict[str, Any] = {
        s.learner: own.model_copy(update=s.learner_card.hurried(s, frames=_FRAMES * s.env.parallel)),
        "evaluation": s.evaluation.model_copy(update={"episodes": 0, "final_episodes": 1}),
        "steps": s.env.parallel * s.env.action_repeat * 10**9,
    }
    return run.changed(settings=s.model_copy(update=sections))


class Trial(Loop):
    """A hurried run that counts its updates."""

    def __init__(self, run: RunSpec, device: torch.device, execution: Execution | None = None) -> None:
        self.real_run = run
        super().__init__(hurried(run), device, execution)
        self.updates, update = 0, self.agent.update

        def counted(progress: float) -> Iterator[Metrics]:
            for metrics in update(progress):
                self.updates += 1
                yield metrics

        self.agent.update = counted  # type: ignore[method-assign]

    def _frames_to_place(self) -> int:
        """The small replay goes where the real run's would, so that reading it takes as long."""
        return self.real_run.settings.stored_frames

    def warm_up(self) -> None:
        """Take the first updates, which allocate, compile or record. A step may be due in every second one only."""
        self.time(2 * self.agent.fast_path.warm_up if self.agent.fast_path else 1)

    def time(self, updates: int, seconds: float = 0) -> tuple[float, float]:
        """Go on for at least these updates and seconds. Returns the seconds of an agent step and of an update."""
        steps, done, before, start = self.agent_steps, self.updates, dict(self.seconds), time.perf_counter()
        while self.updates < done + updates or time.perf_counter() < start + seconds:
            self.step()
        simulating, updating = (self.seconds[name] - before[name] for name in ("simulating", "updating"))
        return simulating / (self.agent_steps - steps), updating / (self.updates - done)


def measure(run: RunSpec, device: torch.device, options: Options, seconds: float) -> Speed:
    """Time a run for at least `seconds`."""
    execution = set_up(run.settings, device, options, run.suite)
    with closing(Trial(run, device, execution)) as trial:
        return speed_of(run, trial, options, seconds)


def speed_of(run: RunSpec, trial: Trial, options: Options, seconds: float) -> Speed:
    """Time a fresh trial of the run, after the first updates, which compile and allocate."""
    trial.warm_up()
    step, update = trial.time(2, seconds)
    gpu = trial.device.type == "cuda"
    modelled = workload(run).unit_seconds(gpu=gpu, software_rendering=options.software_rendering)
    return Speed(
        device=device_name(trial.device),
        step_seconds=step,
        update_seconds=update,
        step_factor=step / modelled[0],
        update_factor=update / modelled[1],
    )
