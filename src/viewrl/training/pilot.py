"""One job of the `pilot` target: `python -m viewrl.training.pilot REQUEST_JSON`.

It tries a run with its full networks and batches for a few updates, and writes a `Finding` after every check.
"""

import json
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
import torch

from viewrl.core.errors import UserError, reported
from viewrl.envs.watchdog import watchdog
from viewrl.runs.folder import read_json, write_json
from viewrl.runs.lock import check_locking
from viewrl.runs.options import Options
from viewrl.runs.spec import RunSpec
from viewrl.study.cost import estimate
from viewrl.study.pilot import CHECKS, Check, CheckName, Finding
from viewrl.training.checkpoint import Checkpoints
from viewrl.training.device import check_frames, check_renderer, choose_device
from viewrl.training.execution import set_up
from viewrl.training.process import prepare_process
from viewrl.training.provenance import device_name, peak_memory_mb
from viewrl.training.trial import Trial, speed_of


class _Checks:
    """Each `check_` method makes one check, or raises an error. The later ones use what the earlier ones opened."""

    def __init__(self, run: RunSpec, options: Options, seconds: float, scratch: Path, stack: ExitStack) -> None:
        self.run, self.options, self.seconds, self.scratch, self.stack = run, options, seconds, scratch, stack
        self.finding = Finding(run=run.name)

    def found(self, **fields: Any) -> None:
        self.finding = self.finding.model_copy(update=fields)

    def check_device(self) -> Check:
        self.device = choose_device(self.options.device, deterministic=self.options.deterministic)
        self.found(gpu=self.device.type == "cuda")
        self.execution = set_up(self.run.settings, self.device, self.options, self.run.suite)
        return Check(outcome="ok", detail=device_name(self.device))

    def check_renderer(self) -> Check:
        self.trial = self.stack.enter_context(closing(Trial(self.run, self.device, self.execution)))
        if not self.run.settings.sees:
            return Check(outcome="skipped", detail="the agent sees no frames")
        renderer = self.trial.envs.envs[0].renderer()
        check_frames(renderer, self.trial.evaluation_envs[0].first_frame)
        if self.options.device.startswith("cuda") and not self.options.software_rendering:
            check_renderer(renderer)
        return Check(outcome="ok", detail=renderer)

    def check_speed(self) -> Check:
        self.found(speed=(speed := speed_of(self.run, self.trial, self.options, self.seconds)))
        step, update = 1000 * speed.step_seconds, 1000 * speed.update_seconds
        return Check(outcome="ok", detail=f"{step:,.1f} ms a step, {update:,.1f} ms an update")

    def check_resume(self) -> Check:
        """Through the file system of the results, into a second agent, which then goes on."""
        check_locking(self.scratch)
        Checkpoints(self.scratch / "checkpoint").save(self.trial.state())
        self.peak_mb = _memory_mb()  # before the second agent adds to it
        with closing(Trial(self.run, self.device, replace(self.execution, compile=False, record=False))) as resumed:
            if not (state := Checkpoints(self.scratch / "checkpoint").load(resumed.state())):
                raise UserError(f"a checkpoint in {self.scratch} cannot be read back. Choose another results folder.")
            resumed.restore(state)
            weights = resumed.agent.state_dict()
            for name, saved in self.trial.agent.state_dict().items():
                if not torch.equal(saved, weights[name]):
                    raise UserError(f"{name} differs after a resume, so an interrupted run would not go on as it was.")
            resumed.time(1)
        return Check(outcome="ok")

    def check_memory(self) -> Check:
        if self.peak_mb is None:
            return Check(outcome="skipped", detail="it is measured on Linux only")
        self.found(peak_memory_mb=self.peak_mb, extra_memory_mb=self.peak_mb - estimate(self.trial.run).memory_mb)
        detail = f"{self.peak_mb:,} MB"
        if self.finding.gpu:
            reserved, replay = torch.cuda.max_memory_reserved(self.device), self.trial.agent.replay
            if replay.home == self.device:  # the real replay is larger than the trial's
                reserved += max(0, self.run.settings.stored_frames - replay.capacity) * replay.frames.data[0].nbytes
            total = torch.cuda.get_device_properties(self.device).total_memory
            if reserved * self.options.runs_per_gpu > total:
                raise UserError(
                    f"a whole run needs {reserved / 1e6:,.0f} MB of the GPU's {total / 1e6:,.0f}. Lower runs_per_gpu "
                    f"from {self.options.runs_per_gpu}, or choose a GPU with more memory."
                )
            detail += f", and {reserved / 1e6:,.0f} MB of the GPU's {total / 1e6:,.0f}"
        return Check(outcome="ok", detail=detail)

    def check_compilation(self) -> Check:
        """The trial's fast path has compared itself with the eager steps, as every run's does."""
        if not (fast_path := self.trial.agent.fast_path):
            return Check(outcome="skipped", detail="updates are eager")
        if fast_path.given_up:
            raise UserError(f"runs would give up their fast path: {fast_path.given_up}. Set --config compile=off.")
        if fast_path.skipped_graphs:
            raise UserError(f"{fast_path.describe()}. The log says why. Try another torch, or --config compile=off.")
        if not fast_path.checks:
            return Check(outcome="skipped", detail="the agent does not call `run_step`, so nothing was compared")
        return Check(outcome="ok", detail=fast_path.describe())


def _memory_mb() -> int | None:
    """This process's peak, and what its workers and the compiler's hold on their own now."""
    if (own := peak_memory_mb()) is None:
        return None
    children = (child.as_dict(["memory_full_info"])["memory_full_info"] for child in psutil.Process().children(True))
    return own + round(sum(memory.pss for memory in children if memory) / 1e6)


def try_run(run: RunSpec, options: Options, seconds: float, report: Path) -> Finding:
    """Make the checks until one fails. `seconds` are for timing the updates."""
    prepare_process(options.threads)
    with (
        watchdog(options.hang_seconds),
        tempfile.TemporaryDirectory(prefix=f"{report.stem}.", suffix=".scratch", dir=report.parent) as scratch,
        ExitStack() as stack,
    ):
        checks = _Checks(run, options, seconds, Path(scratch), stack)
        for name in CHECKS:
            write_json(report, checks.finding.model_dump())
            check = _made(name, getattr(checks, f"check_{name}"))
            checks.found(checks=checks.finding.checks | {name: check})
            if check.outcome == "failed":
                break
    write_json(report, checks.finding.model_dump())
    return checks.finding


def _made(name: CheckName, check: Callable[[], Check]) -> Check:
    try:
        return check()
    except UserError as error:
        detail = str(error)
    except Exception as error:  # a fault of a driver, a compiler or a plugin is what the pilot is there to find
        traceback.print_exc()
        detail = f"{type(error).__name__}: {next(iter(str(error).strip().splitlines()), '')}"
        if isinstance(error, torch.OutOfMemoryError):
            detail += " Choose a GPU with more memory."
    print(f"viewrl: the {name} check failed: {detail}", file=sys.stderr)
    return Check(outcome="failed", detail=detail)


if __name__ == "__main__":
    with reported():
        request = json.loads(sys.argv[1])
        spec, chosen = (
            RunSpec.from_record(read_json(Path(request["run"])), request["run"]),
            Options(**request["options"]),
        )
        spec.settings.plugin.trust()  # the workflow wrote that file from the study's own plugins
        sys.exit(0 if try_run(spec, chosen, request["seconds"], Path(request["report"])).passed else 1)
