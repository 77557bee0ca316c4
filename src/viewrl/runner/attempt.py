"""Take a run from whatever its folder holds to its end."""

import errno
import logging
import math
import shutil
import time
from contextlib import ExitStack, closing, suppress
from statistics import fmean
from typing import Any

from viewrl.checks.fingerprint import Examiner
from viewrl.core.errors import UserError
from viewrl.core.plugins.options import WatchedOptions
from viewrl.envs.env import Env
from viewrl.envs.simulator import Simulator
from viewrl.envs.vector import make_envs
from viewrl.envs.vetting import vet
from viewrl.envs.watchdog import watchdog
from viewrl.runner.known_frame import KnownFrame
from viewrl.runner.lineage import CodeChangedError, Lineage
from viewrl.runner.preview import preview
from viewrl.runner.tensorboard import TensorBoard
from viewrl.runner.weights_and_biases import WeightsAndBiases
from viewrl.runs.folder import RunFolder, atomically, sealed, write_json
from viewrl.runs.health import saturation
from viewrl.runs.lock import locked
from viewrl.runs.options import Options
from viewrl.runs.progress import Pace, Progress
from viewrl.runs.shorter import Shorter, as_shorter, shorter_runs, why_not_continued
from viewrl.runs.spec import FORMAT_VERSION, RunSpec
from viewrl.runs.validation import file_digests
from viewrl.training.bridge import DivergedError
from viewrl.training.checkpoint import Checkpoints, Saved, as_safetensors
from viewrl.training.device import checked_renderer, choose_device
from viewrl.training.execution import set_up
from viewrl.training.loop import Loop
from viewrl.training.process import prepare_process, release_free_memory
from viewrl.training.provenance import peak_memory_mb, provenance

KEPT_REPLAY_BYTES = 10**9  # with `keep_checkpoint: auto`, a finished run keeps its checkpoint up to this size
_REPORT_SECONDS = 30
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_ALLOW = "--allow-code-change (in Snakemake, --config allow_code_change=true)"
_log = logging.getLogger(__name__)


def train(run: RunSpec, folder: RunFolder, options: Options, shorter: Shorter | None = None) -> None:
    """Start or resume. Afterwards `folder.ended` holds, unless the deadline came first.

    A run without a checkpoint goes on from `shorter`, or else from a shorter run beside it if there is one.
    """
    if other := as_shorter(run, folder):
        raise UserError(
            f"{folder.path}: holds another run, this one with steps={other.run.settings.steps}, and it is never "
            "changed. Choose a new --out beside it; where possible, the longer run then goes on from this one."
        )
    is_new = not folder.spec.exists()
    try:
        with locked(folder, run, wait=options.wait):
            try:
                if not folder.ended:
                    _Attempt(run, folder, options, shorter).carry_out()
            except UserError:
                if is_new and not _has_started(folder):  # the corrected command can then have the folder
                    shutil.rmtree(folder.checkpoint, ignore_errors=True)
                    folder.spec.unlink()
                raise
    except OSError as error:
        if error.errno not in _DISK_FULL:
            raise
        raise UserError(
            f"{folder.path}: the disk is full ({error.strerror}). Free some space and repeat the command; "
            "the run goes on from its last checkpoint. The final-checkpoint folders of finished runs may be removed."
        ) from None


def _has_started(folder: RunFolder) -> bool:
    return folder.metrics.exists() or any(folder.checkpoint.glob("state-*"))


class _Attempt:
    """One process's part of a run."""

    def __init__(self, run: RunSpec, folder: RunFolder, options: Options, shorter: Shorter | None) -> None:
        self.run, self.folder, self.options, self.shorter = run, folder, options, shorter
        if folder.final_checkpoint.exists():  # the last attempt was killed just before it wrote the result
            shutil.rmtree(folder.checkpoint, ignore_errors=True)
            folder.final_checkpoint.rename(folder.checkpoint)
        self.checkpoints = Checkpoints(folder.checkpoint)
        self.earlier_cpu_seconds = 0.0
        self.saturation = 0.0  # of the last evaluation's actions
        self.rehearsed = False
        self.plugin_options = WatchedOptions(run.settings.plugin.options)
        self.known_frame: KnownFrame | None = None
        self.boards: list[TensorBoard | WeightsAndBiases] = []
        self.progress = (Progress.read(folder) or Progress()).model_copy(update={"error": None})

    def carry_out(self) -> None:
        try:
            self.progress.write(self.folder)
            with watchdog(self.options.hang_seconds), ExitStack() as stack:
                self._open(stack)
                if not (self._resume() or self._go_on_from_a_shorter_run()):
                    self.lineage.join_other_seeds(self.examiner, self.folder)
                if self.options.tensorboard:
                    self.boards.append(stack.enter_context(closing(TensorBoard(self.folder.path / "tensorboard"))))
                if self.options.wandb:
                    self.boards.append(stack.enter_context(closing(WeightsAndBiases(self.run, self.folder.path))))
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
        device = choose_device(self.options.device, deterministic=self.options.deterministic)
        self.execution = set_up(self.run.settings, device, self.options, self.run.suite)
        if self.run.has_users_environment and not _has_started(self.folder):
            vet(self.run)
        self.loop = stack.enter_context(closing(Loop(self._watched_run(), device, self.execution)))
        self.plugin_options.refuse_misspelt()
        preview(self.run, self.loop.evaluation_envs[0], self.folder.path)
        self.renderer = checked_renderer(self.loop, self.options)
        if self.renderer and self.execution.redraw:
            self.known_frame = KnownFrame(self.loop.evaluation_envs)
        self.examiner = Examiner(self.run, device, self.renderer, self._idle_simulator)
        self.lineage = Lineage.new(self.examiner)
        self.keeps_checkpoint = self.loop.log.keep_history = self._should_keep_checkpoint()

    def _watched_run(self) -> RunSpec:
        """The run with options that note how they are read, unless torch.compile would have to trace those notes."""
        settings = self.run.settings
        if self.execution.compile or not self.plugin_options:
            return self.run
        plugin = settings.plugin.model_copy(update={"options": self.plugin_options})
        return self.run.changed(settings=settings.model_copy(update={"plugin": plugin}))

    def _idle_simulator(self) -> Simulator:
        """An evaluation resets its environments first, so one of theirs can be borrowed, unless a worker has it."""
        env = self.loop.evaluation_envs[0]
        return (env if isinstance(env, Env) else make_envs(self.run, 1)[0]).simulator

    def _should_keep_checkpoint(self) -> bool:
        settings, choice = self.run.settings, self.options.keep_checkpoint
        if choice == "off" or settings.budget_schedules():
            return False
        frames = self.loop.agent.replay.frames
        size = min(frames.capacity, settings.agent_steps) * frames.data[0].nbytes
        if choice == "auto" and size > KEPT_REPLAY_BYTES:
            _log.info(
                "%s: its last checkpoint (%.1f GB) will be removed at the end. If you may want to train it for longer, "
                "pass --keep-checkpoint on (in Snakemake, --config keep_checkpoint=on).",
                self.run.name,
                size / 1e9,
            )
            return False
        return True

    def _resume(self) -> bool:
        """Restore the run's own newest checkpoint, if it has one."""
        if not (saved := self.checkpoints.newest()):
            return False
        try:
            self.loop.restore(self._take_over(self.checkpoints, saved))
        except CodeChangedError as error:
            raise UserError(
                f"{self.folder.path}: the training code has changed since this checkpoint: {error} Go back to the "
                f"earlier version, go on anyway with {_ALLOW}, or start again with `viewrl redo` or a new --out."
            ) from None
        _log.info("%s: resuming at step %d", self.run.name, self.loop.env_steps)
        return True

    def _go_on_from_a_shorter_run(self) -> bool:
        """Use the longest that will do. If none will, say why, and leave the run at its start."""
        reasons = []
        for shorter in [self.shorter] if self.shorter else shorter_runs(self.run, self.folder):
            if not (reason := why_not_continued(self.run, shorter) or self._go_on_from(shorter)):
                return True
            reasons.append(f"cannot go on from {shorter.folder.path}: {reason}")
        if self.shorter:
            raise UserError(f"--from: {reasons[0]}")
        if reasons:
            _log.warning("%s: starting from step 0, since it %s", self.run.name, reasons[0])
        return False

    def _go_on_from(self, shorter: Shorter) -> str | None:
        """Take over its state, or else return the reason against that."""
        checkpoints = Checkpoints(shorter.checkpoint or shorter.folder.final_checkpoint, read_only=True)
        if not (saved := checkpoints.newest()):
            return "its checkpoint is damaged."
        try:
            state = self._take_over(checkpoints, saved)
        except CodeChangedError as error:
            return f"the training code has changed since then: {error} To use it anyway, pass {_ALLOW}."
        self.loop.go_on_from(state, shorter.run.settings.steps)
        self.lineage.continued_from.append({"id": shorter.run.id, "env_steps": self.loop.env_steps})
        _log.info("%s: resuming at step %d, from %s", self.run.name, self.loop.env_steps, shorter.folder.path)
        return None

    def _take_over(self, checkpoints: Checkpoints, saved: Saved) -> dict[str, Any]:
        """Check the code that wrote a checkpoint, and only then read its replay into the loop's."""
        env_steps = saved.tree["agent_steps"] * self.run.settings.env.action_repeat
        lineage = Lineage.model_validate(saved.tree)
        self.lineage = lineage.resumed(self.examiner, env_steps, allow_code_change=self.options.allow_code_change)
        self.earlier_cpu_seconds, self.saturation = saved.tree["cpu_seconds"], saved.tree.get("saturation", 0.0)
        return checkpoints.read(saved, self.loop.state())

    def _train(self) -> None:
        interval = self.options.checkpoint_seconds
        if interval is None:
            interval = 600 if self.run.scale == "paper" else 60
        if self.options.deadline:  # there may be no time for it then
            self._rehearse_once()
        saved = reported = time.time()
        longest_step, pace = 0.0, Pace(self.run.settings.steps)
        while not self.loop.finished:
            start = time.time()
            self.loop.step()
            if self.loop.finished:
                actions = [action for env in self.loop.evaluation_envs for action in env.state()["actions"]]
                self.saturation = round(saturation(actions), 4)
            for board in self.boards:
                board.add(self.loop.log.rows)
            now = time.time()
            if self.loop.updates:  # the random steps before the first update are far faster than the rest
                pace.note(self.loop.env_steps, now)
            longest_step = max(longest_step, now - start)
            is_late = now + longest_step >= (self.options.deadline or math.inf)
            stopping = (is_late or self.loop.env_steps >= (self.options.stop_at or math.inf)) and not self.loop.finished
            if stopping or now - reported >= _REPORT_SECONDS:
                self._report(pace)
                reported = now
            if stopping or now - saved >= interval:
                self._check_before_saving()
                self._rehearse_once()
                self._save()
                saved = time.time()
            if stopping:
                _log.info("%s: saved, and stopping before the time limit", self.run.name)
                return
        self._check_before_saving()
        self._end(None)

    def _check_before_saving(self) -> None:
        self.plugin_options.refuse_misspelt()
        if self.known_frame:
            self.known_frame.check()

    def _rehearse_once(self) -> None:
        """This waits for the first checkpoint, so that a run of a few seconds does not pay for it."""
        fingerprint = self.lineage.fingerprint
        if fingerprint and not self.rehearsed:
            release_free_memory()
            fingerprint.behaviour, self.rehearsed = fingerprint.behaviour or self.examiner.measure(), True
            self.lineage.write(self.folder)

    def _save(self) -> None:
        own = {"cpu_seconds": self._cpu_seconds(), "saturation": self.saturation}
        self.checkpoints.save(self.loop.state() | self.lineage.model_dump() | own)
        self.loop.log.write(self.folder.metrics)

    def _keep_checkpoint(self) -> None:
        """A full disk costs only the chance to train for longer, and not the result."""
        try:
            self._save()
        except OSError as error:
            if error.errno not in _DISK_FULL:
                raise
            _log.warning("%s: there is no room to keep its last checkpoint (%s)", self.run.name, error.strerror)
            return
        self.checkpoints.remove_older()
        self.folder.checkpoint.rename(self.folder.final_checkpoint)
        (self.folder.final_checkpoint / "progress.json").unlink(missing_ok=True)

    def _cpu_seconds(self) -> float:
        """Processor time of all attempts, start-up included. Unlike `seconds`, a busy machine hardly changes it."""
        return round(self.earlier_cpu_seconds + time.process_time(), 1)

    def _report(self, pace: Pace) -> None:
        self.progress = Progress(env_steps=self.loop.env_steps, seconds_left=pace.seconds_left)
        self.progress.write(self.folder)
        line = self.progress.describe(pace.budget)
        if self.loop.evaluations:
            line += f", last evaluation {fmean(self.loop.evaluations[-1]['return']):.4g}"
        _log.info("%s: %s", self.run.name, line)

    def _end(self, failure: str | None) -> None:
        loop, fast_path = self.loop, self.loop.agent.fast_path
        loop.log.write(self.folder.metrics)
        if not failure:
            with atomically(self.folder.model) as partial:
                partial.write_bytes(as_safetensors(loop.agent.state_dict()))
            if self.keeps_checkpoint:
                self._keep_checkpoint()
        how = {
            "compiled": bool(fast_path and not fast_path.recorder),
            "recorded": bool(fast_path and fast_path.recorder),
            "fast_path_given_up": loop.fast_paths_given_up,
            "deterministic": self.options.deterministic,
            "replay": loop.agent.replay.home.type,
            **self.lineage.model_dump(exclude={"fingerprint"}),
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
            "saturation": 0.0 if failure else self.saturation,
            "files": file_digests(self.folder),
            "seconds": {name: round(value, 3) for name, value in loop.seconds.items()},
            "cpu_seconds": self._cpu_seconds(),
            "peak_memory_mb": peak_memory_mb(),
            "provenance": provenance(loop.device, self.renderer, self.examiner.software.packages) | how,
        }
        write_json(self.folder.result, sealed(result))
