"""Submit a job again when it stopped through no fault of its own.

Snakemake hears only of the job's last outcome. So the job keeps its place, none of its retries is used,
and the graph of jobs stays as it is.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from viewrl.runs.folder import RunFolder
from viewrl.runs.progress import Progress

_MOST_IDLE_LEGS = 3


def keep_log(job: Any) -> Path | None:
    """Snakemake deletes a job's log when the job starts again, so move it to a numbered name. Returns that."""
    log = Path(next(iter(job.log), ""))
    if not log.is_file():
        return None
    kept = next(path for number in count(1) if not (path := log.with_suffix(f".{number}.log")).exists())
    return log.rename(kept)


class Resubmission:
    """Stands between an executor and the scheduler. `folders` has the runs of each training job.

    A leg is the part of a training job that fits into one time limit. Its runs save and stop before the limit,
    and the next leg resumes them.
    """

    def __init__(self, executor: Any, folders: Mapping[Any, list[RunFolder]]) -> None:
        self.executor, self.folders = executor, folders
        self.submit: Callable[[Any], None] = lambda job: executor.run_jobs([job])
        self._furthest: dict[Any, tuple[int, int]] = {}  # a job's ended runs, and the steps of its others
        self._idle_legs: Counter[Any] = Counter()
        self._report_success, executor.report_job_success = executor.report_job_success, self._leg_ended

    @property
    def stopping(self) -> bool:
        """Whether Snakemake only waits for the running jobs, after SIGTERM or an error without --keep-going."""
        scheduler = self.executor.workflow.scheduler
        return bool(scheduler._user_kill or (scheduler._errors and not scheduler.keepgoing))

    def trained(self, job: Any) -> bool:
        """Whether this is a training job whose runs have all ended."""
        return job in self.folders and all(folder.ended for folder in self.folders[job])

    def advanced(self, job: Any) -> bool:
        """Whether the job's runs are further than at any earlier call."""
        folders = self.folders.get(job, [])
        steps = sum(progress.env_steps for folder in folders if (progress := Progress.read(folder)))
        now, before = (sum(folder.ended for folder in folders), steps), self._furthest.get(job, (0, 0))
        self._furthest[job] = max(now, before)
        return now > before

    def again(self, submitted: Any) -> None:
        """Submit the job of this submission once more."""
        if self.stopping:
            self.executor.report_job_error(submitted, msg="Snakemake is stopping. The same command resumes it.")
            return
        keep_log(submitted.job)
        self.submit(submitted.job)

    def _leg_ended(self, submitted: Any) -> None:
        job = submitted.job
        if job not in self.folders or self.trained(job):
            self._report_success(submitted)
            return
        self._idle_legs[job] = 0 if self.advanced(job) else self._idle_legs[job] + 1
        if self._idle_legs[job] < _MOST_IDLE_LEGS:
            self.again(submitted)
        else:
            message = f"It made no step in {_MOST_IDLE_LEGS} jobs in a row. Raise max_runtime."
            self.executor.report_job_error(submitted, msg=message)
