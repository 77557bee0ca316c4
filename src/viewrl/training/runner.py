"""Take a run from whatever its folder holds to its end."""

import errno
import logging
import math
import time
from contextlib import ExitStack, closing, suppress
from statistics import fmean

import safetensors.torch

from viewrl.core.errors import UserError
from viewrl.envs.watchdog import watchdog
from viewrl.runs.folder import RunFolder, atomically, write_json
from viewrl.runs.lock import locked
from viewrl.runs.options import Options
from viewrl.runs.progress import Progress
from viewrl.runs.spec import FORMAT_VERSION, RunSpec
from viewrl.training.bridge import DivergedError
from viewrl.training.checkpoint import Checkpoints
from viewrl.training.device import check_frames, check_renderer, choose_device
from viewrl.training.execution import set_up
from viewrl.training.loop import Loop
from viewrl.training.process import prepare_process
from viewrl.training.provenance import fingerprint, peak_memory_mb, provenance
from viewrl.training.tensorboard import TensorBoard

_REPORT_SECONDS = 30
_log = logging.getLogger(__name__)


def train(run: RunSpec, folder: RunFolder, options: Options) -> None:
    """Start or resume. Afterwards `folder.ended` holds, unless the deadline came first."""
    try:
        with locked(folder, run, wait=options.wait):
            if not folder.ended:
                _Attempt(run, folder, options).carry_out()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise UserError(
            f"{folder.path}: the disk is full ({error.strerror}). Free some space and repeat the command; "
            "the run goes on from its last checkpoint."
        ) from None


class _Attempt:
    """One process's part of a run."""

    def __init__(self, run: RunSpec, folder: RunFolder, options: Options) -> None:
        self.run, self.folder, self.options = run, folder, options
        self.checkpoints = Checkpoints(folder.checkpoint)
        self.fingerprints = [fingerprint(run)]
        self.earlier_cpu_seconds = 0.0
        self.board: TensorBoard | None = None
        self.progress = (Progress.read(folder) or Progress()).model_copy(update={"error": None})

    def carry_out(self) -> None:
        try:
            self.progress.write(self.folder)
            with watchdog(self.options.hang_seconds), ExitStack() as stack:
                self._open(stack)
                if self.options.tensorboard:
                    self.board = stack.enter_context(closing(TensorBoard(self.folder.path / "tensorboard")))
                self._train()
        except DivergedError as error:
            self._end(f"diverged at step {self.loop.env_steps}: {error}")
        except Exception as error:
            self.progress.error = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
            with suppress(OSError):
                self.progress.write(self.folder)
            raise

    def _open(self, stack: ExitStack) -> None:
        prepare_process(self.options.threads)
        device = choose_device(self.options.device)
        self.execution = set_up(self.run.settings, device, self.options)
        self.loop = stack.enter_context(closing(Loop(self.run, device, self.execution)))
        self.renderer = self.loop.envs.envs[0].renderer() if self.run.settings.sees else None
        if self.renderer:
            check_frames(self.renderer, self.loop.evaluation_envs[0].first_frame)
        if self.options.device.startswith("cuda") and not self.options.software_rendering:
            check_renderer(self.renderer)
        if not (state := self.checkpoints.load(self.loop.state())):
            return
        if state["fingerprints"][-1:] == self.fingerprints:
            self.fingerprints = state["fingerprints"]
        elif self.options.allow_code_change:
            self.fingerprints = state["fingerprints"] + self.fingerprints
        else:
            raise UserError(
                f"{self.folder.path}: the training code has changed since this checkpoint. Go on anyway with "
                "--allow-code-change (in Snakemake, --config allow_code_change=true), or delete the folder."
            )
        self.loop.restore(state)
        self.earlier_cpu_seconds = state["cpu_seconds"]
        _log.info("%s: resuming at step %d", self.run.name, self.loop.env_steps)

    def _train(self) -> None:
        interval = self.options.checkpoint_seconds
        if interval is None:
            interval = 600 if self.run.scale == "paper" else 60
        saved = reported = time.time()
        longest_step = 0.0
        while not self.loop.finished:
            start = time.time()
            self.loop.step()
            if self.board:
                self.board.add(self.loop.log.rows)
            now = time.time()
            longest_step = max(longest_step, now - start)
            stopping = now + longest_step >= (self.options.deadline or math.inf) and not self.loop.finished
            if stopping or now - reported >= _REPORT_SECONDS:
                self._report()
                reported = now
            if stopping or now - saved >= interval:
                self.checkpoints.save(
                    self.loop.state() | {"fingerprints": self.fingerprints, "cpu_seconds": self._cpu_seconds()}
                )
                self.loop.log.write(self.folder.metrics)
                saved = time.time()
            if stopping:
                _log.info("%s: saved, and stopping before the time limit", self.run.name)
                return
        self._end(None)

    def _cpu_seconds(self) -> float:
        """Processor time of all attempts, start-up included. Unlike `seconds`, a busy machine hardly changes it."""
        return round(self.earlier_cpu_seconds + time.process_time(), 1)

    def _report(self) -> None:
        done, budget = self.loop.env_steps, self.run.settings.steps
        self.progress = Progress(env_steps=done, seconds_left=sum(self.loop.seconds.values()) * (budget - done) / done)
        self.progress.write(self.folder)
        score = "".join(f", last evaluation {fmean(last['return']):.4g}" for last in self.loop.evaluations[-1:])
        _log.info("%s: %s%s", self.run.name, self.progress.describe(budget), score)

    def _end(self, failure: str | None) -> None:
        loop = self.loop
        loop.log.write(self.folder.metrics)
        if not failure:
            weights = {name: value.cpu().contiguous() for name, value in loop.agent.state_dict().items()}
            with atomically(self.folder.model) as partial:
                partial.write_bytes(safetensors.torch.save(weights))
        how = {
            "compiled": bool(self.execution.compile_mode),
            "deterministic": self.options.deterministic,
            "replay": loop.agent.replay.home.type,
            "fingerprints": self.fingerprints,
        }
        result = {
            "format_version": FORMAT_VERSION,
            "id": self.run.id,
            "status": "failed" if failure else "done",
            "reason": failure,
            "score": None if failure else fmean(loop.evaluations[-1]["return"]),
            "env_steps": loop.env_steps,
            "agent_steps": loop.agent_steps,
            "evaluations": loop.evaluations,
            "seconds": {name: round(value, 3) for name, value in loop.seconds.items()},
            "cpu_seconds": self._cpu_seconds(),
            "peak_memory_mb": peak_memory_mb(),
            "provenance": provenance(loop.device, self.renderer) | how,
        }
        write_json(self.folder.result, result)
