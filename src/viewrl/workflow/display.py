"""The terminal while jobs run: one line of progress, and above it whatever needs the user's attention.

Snakemake's own account of each job still goes to its log file, and with --verbose or -p to the terminal too.
"""

import logging
import re
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from viewrl.runs.folder import RunFolder
from viewrl.runs.progress import duration
from viewrl.runs.status import has_failed

_LINE_SECONDS = 30  # between two lines of progress, where the output is not a terminal
# Snakemake's warnings and errors that need no action, or that `Display.failed` reports better.
_ROUTINE_WARNINGS = re.compile(
    "Job preemption|No SLURM account given|Unable to guess SLURM account|were not present when the DAG"
    "|CalledProcessError|Exiting because a job"
)
_STOPPING = re.compile("Terminating processes|Will exit after")


@dataclass(frozen=True)
class Training:
    """A training job's runs, and the seconds that they are predicted to take."""

    name: str
    folders: list[RunFolder]
    seconds: float


def _terminal_handlers() -> list[logging.Handler]:
    return [h for h in logging.getLogger("snakemake.logging").handlers if h.name == "DefaultStreamHandler"]


def hide_banner() -> None:
    """Leave Snakemake's page about the host and its versions to the log file."""
    for handler in _terminal_handlers():
        handler.addFilter(lambda record: getattr(record, "event", "") not in ("workflow_started", "resources_info"))


class Display:
    """Counts runs, and the other jobs apart. Its methods are called from several threads.

    `queues` says that a job does not start when it is submitted, and that `running` will be called when it does.
    """

    def __init__(
        self, training: Mapping[Any, Training], other_jobs: int, *, queues: bool, verbose: bool, quiet: bool
    ) -> None:
        self.training, self.other_jobs, self.queues, self.verbose = training, other_jobs, queues, verbose
        self.console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.runs = sum(len(each.folders) for each in training.values())
        self.runs_done = self.runs_failed = self.others_done = self.others_failed = 0
        self._since: dict[Any, float] = {}  # when each running job was first seen to run
        self._most_at_once = 1  # of the training jobs
        self._seconds_to_do = sum(each.seconds for each in training.values())  # predicted, as is the next
        self._seconds_predicted = self._seconds_taken = 0.0  # of the jobs that have finished
        self._causes: dict[int, str] = {}
        self._said: set[str] = set()
        self._over = threading.Event()

    def __enter__(self) -> None:
        if not self.verbose:
            for handler in _terminal_handlers():
                handler.addFilter(self._filter)
        self._thread = threading.Thread(target=self._draw if self._live else self._print_lines, daemon=True)
        self._thread.start()

    def __exit__(self, *exception: object) -> None:
        self._over.set()
        self._thread.join()

    # Events

    def submitted(self, job: Any) -> None:
        """The scheduler has handed the job to an executor."""
        if not self.queues:
            self.running(job)

    def queued(self, job: Any) -> None:
        """The job waits for its turn, perhaps once more."""
        self._since.pop(job, None)

    def running(self, job: Any) -> None:
        """The job has started."""
        self._since.setdefault(job, time.monotonic())
        if not self.queues:
            self._most_at_once = max(self._most_at_once, sum(each in self.training for each in self._since.copy()))

    def finished(self, job: Any) -> None:
        """The job has succeeded. A run of it may still have diverged."""
        since = self._since.pop(job, None)
        if training := self.training.get(job):
            diverged = sum(map(has_failed, training.folders))
            self.runs_done += len(training.folders) - diverged
            self.runs_failed += diverged
            self._seconds_to_do -= training.seconds
            if since is not None:
                self._seconds_predicted += training.seconds
                self._seconds_taken += time.monotonic() - since
            return
        self.others_done += 1
        if job.name != "all" and job.name != "figures":  # their log is the summary, which is printed whole
            for line in _lines(next(iter(job.log), None)):
                if line.startswith("viewrl: ") or "Warning" in line:
                    self.say(line.removeprefix("viewrl: "), once=True)

    def failed(self, job: Any, log: str | Path | None, *, retried: bool) -> None:
        """Say why, from the executor's message and the last line of the job's log."""
        self._since.pop(job, None)
        training, lines = self.training.get(job), _lines(log)
        wildcards = [value for key, value in getattr(job, "wildcards", {}).items() if key != "leg"]
        name = training.name if training else " ".join([job.name, *wildcards])
        causes = [self._causes.pop(job.jobid, ""), *(line.removeprefix("viewrl: ") for line in lines[-1:])]
        details = [cause for cause in causes if cause] + ([f"Log: {log}"] if lines else [])
        self.say("\n  ".join([f"{name} failed{', and is tried again' if retried else ''}.", *details]))
        if retried:
            return
        if training:
            done = sum(folder.ended and not has_failed(folder) for folder in training.folders)
            self.runs_done += done
            self.runs_failed += len(training.folders) - done
            self._seconds_to_do -= training.seconds
        else:
            self.others_failed += 1

    def say(self, text: str, *, once: bool = False) -> None:
        """Print above the line of progress."""
        if not (once and text in self._said):
            self._said.add(text)
            self.console.print(text)

    # What is shown

    def seconds_left(self) -> float | None:
        """The predicted training time, corrected by the finished jobs and shared among those that run at once.

        A cluster may take away its nodes, but a local core that draws a figure soon trains again.
        """
        now = time.monotonic()
        running = {job: now - since for job, since in self._since.copy().items() if job in self.training}
        if not running:
            return None
        factor = self._seconds_taken / self._seconds_predicted if self._seconds_predicted else 1.0
        rests = [max(0.0, factor * self.training[job].seconds - spent) for job, spent in running.items()]
        waiting = factor * (self._seconds_to_do - sum(self.training[job].seconds for job in running))
        return max(*rests, (waiting + sum(rests)) / max(len(running), self._most_at_once))

    def counts(self) -> str:
        """How many runs and other jobs are in each state."""
        jobs = list(self._since.copy())
        running = sum(len(self.training[job].folders) for job in jobs if job in self.training)
        waiting = self.runs - self.runs_done - self.runs_failed - running
        runs = f"Runs: {self.runs_done:,} done, {running:,} running, {self.runs_failed:,} failed, {waiting:,} waiting. "
        others = f"{self.others_done:,} of {self.other_jobs:,} done"
        if self.others_failed:
            others += f", {self.others_failed:,} failed"
        return f"{runs}Other jobs: {others}." if self.runs else f"Jobs: {others}."

    def line(self) -> str:
        """The counts and the time left."""
        left = self.seconds_left()
        return self.counts() + ("" if left is None else f" About {duration(left)} left.")

    @property
    def _live(self) -> bool:
        return self.console.is_terminal and not self.console.is_dumb_terminal and not self.verbose

    def _draw(self) -> None:
        def bar() -> Table:
            ended = self.runs_done + self.runs_failed + self.others_done + self.others_failed
            row = Table.grid(padding=(0, 1))
            row.add_row(ProgressBar(self.runs + self.other_jobs, ended, width=16), Text(self.line()))
            return row

        with Live(console=self.console, get_renderable=bar, refresh_per_second=1, redirect_stdout=False):
            self._over.wait()

    def _print_lines(self) -> None:
        last = ""
        while True:
            over = self._over.wait(_LINE_SECONDS if last else 1)
            if (counts := self.counts()) != last:
                self.console.print(self.line())
                last = counts
            if over:
                return

    def _filter(self, record: logging.LogRecord) -> bool:
        """Pass on those of Snakemake's warnings and errors that `failed` does not report."""
        event, text = getattr(record, "event", None), record.getMessage()
        if self._over.is_set():
            return record.levelno >= logging.WARNING and "At least one job did not complete" not in text
        if event == "job_error":
            message = re.split(r"sbatch call:|Detailed failure|For further error", vars(record)["rule_msg"] or "")[0]
            self._causes[vars(record)["jobid"]] = " ".join(message.split())
        elif (record.levelno >= logging.WARNING and not _ROUTINE_WARNINGS.search(text)) or _STOPPING.search(text):
            self.say(text, once=True)
        return False


def _lines(log: str | Path | None) -> list[str]:
    if log is None or not Path(log).is_file():
        return []
    return [line.strip() for line in Path(log).read_text("utf-8", "replace").splitlines() if line.strip()]
