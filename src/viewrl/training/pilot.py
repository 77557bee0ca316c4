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
from torch import Tensor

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

# The most by which a compiled update may differ from the eager one, as a share of the eager one's size.
_LOSS_TOLERANCE, _GRADIENT_TOLERANCE = 0.01, 0.05


class _Checks:
    """Each `check_` method makes one check, or raises an error. The later ones use what the earlier ones opened."""

    def __init__(self, run: RunSpec, options: Options, seconds: float, scratch: Path, stack: ExitStack) -> None:
        self.run, self.options, self.seconds, self.scratch, self.stack = run, options, seconds, scratch, stack
        self.finding = Finding(run=run.name)

    def found(self, **fields: Any) -> None:
        self.finding = self.finding.model_copy(update=fields)

    def check_device(self) -> Check:
        self.device = choose_device(self.options.device)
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
        self.found(speed=(speed := speed_of(self.run, self.trial, self.execution, self.options, self.seconds)))
        step, update = 1000 * speed.step_seconds, 1000 * speed.update_seconds
        return Check(outcome="ok", detail=f"{step:,.1f} ms a step, {update:,.1f} ms an update")

    def check_resume(self) -> Check:
        """Through the file system of the results, into a second agent, which then goes on."""
        check_locking(self.scratch)
        Checkpoints(self.scratch / "checkpoint").save(self.trial.state())
        self.peak_mb = _memory_mb()  # before the second agent adds to it
        with closing(Trial(self.run, self.device, replace(self.execution, compile_mode=None))) as resumed:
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
            reserved = torch.cuda.max_memory_reserved(self.device)
            total = torch.cuda.get_device_properties(self.device).total_memory
            detail += f", and {reserved / 1e6:,.0f} MB of the GPU's {total / 1e6:,.0f}"
        return Check(outcome="ok", detail=detail)

    def check_compilation(self) -> Check:
        """Compare a compiled update with an eager one, in full precision and with the same random numbers."""
        if not self.execution.compile_mode:
            return Check(outcome="skipped", detail="updates are not compiled")
        self.stack.close()
        torch.compiler.reset()
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
        exact = self.run.changed(settings=self.run.settings.model_copy(update={"precision": "fp32"}))
        eager = _first_update(exact, self.device)
        options = {"fallback_random": True, "triton.cudagraphs": self.finding.gpu}
        return compare_updates(eager, _first_update(exact, self.device, options=options))


def _first_update(run: RunSpec, device: torch.device, **compiling: Any) -> dict[str, tuple[Tensor, Tensor]]:
    """Each optimizer's first loss and gradient."""
    found: dict[str, tuple[Tensor, Tensor]] = {}
    with closing(Trial(run, device)) as trial:
        if compiling:
            trial.agent.compile_updates(**compiling)
        descend = trial.agent.descend

        def watched(name: str, loss: Tensor, *limits: Any, **more: Any) -> Any:
            value = loss.detach().clone()
            result = descend(name, loss, *limits, **more)
            parameters = [p for group in trial.agent.optimizers[name].param_groups for p in group["params"]]
            gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
            found.setdefault(name, (value, torch.cat([gradient.flatten() for gradient in gradients])))
            return result

        trial.agent.descend = watched  # type: ignore[method-assign]
        trial.time(2)
    return found


def compare_updates(eager: dict[str, tuple[Tensor, Tensor]], compiled: dict[str, tuple[Tensor, Tensor]]) -> Check:
    """Refuse a compiled update whose loss or gradient is not the eager one's."""
    if not eager:
        return Check(outcome="skipped", detail="the agent steps its optimizers by itself, so nothing was compared")
    worst = 0.0
    for name, (loss, gradient) in eager.items():
        fast_loss, fast_gradient = compiled[name]
        share = float((fast_gradient - gradient).norm() / gradient.norm().clamp(min=1e-12))
        if not (torch.allclose(fast_loss, loss, _LOSS_TOLERANCE, 1e-3) and share <= _GRADIENT_TOLERANCE):
            raise UserError(
                f"the compiled update of '{name}' has the loss {float(fast_loss):.5g} for {float(loss):.5g}, and "
                f"its gradient is {share:.1%} off. Set --config compile=off."
            )
        worst = max(worst, share)
    return Check(outcome="ok", detail=f"gradients within {worst:.1e} of the eager ones")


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
