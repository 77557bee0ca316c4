"""Snakemake's scheduler, changed so that its work per job does not grow with the study.

Each time a job ends, Snakemake weighs every job that is ready, and a study has thousands from the start.
It also starts a timer that starts another one, so it wakes up more often with each job that has ended.
"""

import heapq
import threading
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from snakemake.scheduling.job_scheduler import JobScheduler  # type: ignore[import-untyped]

from viewrl.workflow.display import Display
from viewrl.workflow.resubmission import keep_log

_CANDIDATES = 32  # ready jobs that are weighed at a time


class Scheduler(JobScheduler):  # type: ignore[misc]
    """Shows Snakemake only the ready jobs of highest priority, and tells the display what becomes of them."""

    display: Display
    succeeded = False
    _backlog: list[tuple[int, int, Any]]  # a heap of the other ready jobs
    _in_backlog: set[Any]
    _timer: threading.Timer | None

    @classmethod
    def take_over(cls, scheduler: Any, display: Display) -> None:
        """Snakemake has made its scheduler by the time that `onstart` runs, and offers no way to pass it another."""
        scheduler.__class__ = cls
        scheduler.display, scheduler._backlog, scheduler._in_backlog, scheduler._timer = display, [], set(), None
        scheduler._input_sizes = defaultdict(int)

    def schedule(self) -> bool:
        """Run every job."""
        with self.display:
            try:
                finished = bool(super().schedule())
                self.succeeded = finished and not self._user_kill
                return finished
            finally:
                if self._timer:
                    self._timer.cancel()

    @property
    def open_jobs(self) -> list[Any]:
        """The candidates for the next selection."""
        ready = self.workflow.dag.ready_jobs
        for job in ready - self._in_backlog:
            heapq.heappush(self._backlog, (-job.priority, id(job), job))
        self._in_backlog |= ready
        ready.clear()
        ready.update(heapq.heappop(self._backlog)[-1] for _ in range(min(_CANDIDATES, len(self._backlog))))
        self._in_backlog -= ready
        return list(ready)

    @property
    def remaining_jobs(self) -> list[Any]:
        """The selection needs these only to free temporary files early. The whole list is made once none is ready."""
        return list(self.workflow.dag.ready_jobs or super().remaining_jobs)

    async def update_input_sizes(self, jobs: Iterable[Any]) -> None:
        """Priorities decide the order, so the sizes of the inputs are not read."""

    def run(self, jobs: list[Any], executor: Any = None) -> None:
        """Start these jobs, and look again: there may be room for more than were weighed."""
        for job in jobs:
            self.display.submitted(job)
        super().run(sorted(jobs, key=lambda job: -job.priority), executor)
        self._open_jobs.release()

    def _schedule_reevalutation(self, delay: float) -> None:
        """One timer at a time. The name is Snakemake's."""
        if self._timer is None:
            self._timer = threading.Timer(delay, self._wake)
            self._timer.start()

    def _wake(self) -> None:
        self._timer = None
        self._open_jobs.release()

    def _finish_jobs(self) -> None:
        ended = list(self._tofinish)
        super()._finish_jobs()
        for job in ended:
            if job not in self.failed and job not in self.workflow.dag.ready_jobs:
                self.display.finished(job)

    def _handle_error(self, job: Any, postprocess_job: bool = True) -> None:
        super()._handle_error(job, postprocess_job)
        retried = job not in self.failed
        self.display.failed(job, keep_log(job) if retried else next(iter(job.log), None), retried=retried)
