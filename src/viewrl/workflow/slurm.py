"""What the SLURM executor plugin needs in order to carry a long study unattended.

By itself, the plugin counts a refusal at the submit limit as the job's failure. It waits for ever for a job that
was preempted and not requeued, that SLURM no longer lists, or whose state it once failed to query.
"""

import re
import shlex
import subprocess
import threading
from collections.abc import AsyncIterator
from pathlib import Path
from queue import PriorityQueue
from typing import Any, NamedTuple

from viewrl.workflow.display import Display
from viewrl.workflow.profile import spelled_for_plugin
from viewrl.workflow.resubmission import Resubmission

_FORGOTTEN = "FORGOTTEN"  # not one of SLURM's states: squeue does not list the job
_ENDED = {
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED"),
    *("TIMEOUT", _FORGOTTEN),
}
_PASSING_REFUSAL = re.compile(
    r"MaxSubmit|SubmitJobs?Limit|temporarily un(available|able)|Socket timed out|Unable to contact slurm controller"
)
# sbatch says this for any limit. Most clusters name the limit on the line before.
_UNNAMED_LIMIT = re.compile(r"was '[^\n]*violates accounting/QOS policy")
# Reasons for which a job stays in the queue for good.
_NEVER_STARTS = re.compile(r"Partition(Time|Node)Limit|PartitionConfig|BadConstraints|\w+PerJob(Limit)?|JobHeldAdmin")


class _Entry(NamedTuple):
    state: str
    reason: str = ""


class SlurmWatch:
    """Wraps the executor's submissions and its status checks."""

    def __init__(self, executor: Any, resubmission: Resubmission, display: Display) -> None:
        self.executor, self.resubmission, self.display = executor, resubmission, display
        self._submitting = threading.Lock()
        self._held: PriorityQueue[tuple[int, int, Any]] = PriorityQueue()  # the jobs that are yet to be submitted
        self._full = False  # whether sbatch has refused a job since the last status check
        self._queued: dict[str, Any] = {}  # the submissions without an outcome, by SLURM's job id
        self._seen_ended: set[str] = set()
        self._cancelled = False
        self._folder = Path(executor.tmpdir)

        self._submit, executor.run_job = executor.run_job, self._run_job
        self._check, executor.check_active_jobs = executor.check_active_jobs, self._check_active_jobs
        self._cancel, executor.cancel_jobs = executor.cancel_jobs, self._cancel_jobs
        self._submitted, executor.report_job_submission = executor.report_job_submission, self._report_submission
        self._succeeded, executor.report_job_success = executor.report_job_success, self._report_success
        self._failed, executor.report_job_error = executor.report_job_error, self._report_error
        resubmission.submit = self._run_job
        # The plugin would start a second Snakemake through srun, without the job's SLURM_* variables. That srun
        # fails wherever SLURM_CONF is needed. A job is one task on one node, so it runs in the batch script itself.
        executor.additional_general_args = lambda: ""
        executor.get_job_exec_suffix = lambda job: f"touch {shlex.quote(str(self._receipt(job)))}"
        if executor.array_jobs:
            display.say("--slurm-array-jobs is ignored, since each job asks for its own time and memory.")
            executor.array_jobs = set()

    def _receipt(self, job: Any) -> Path:
        """The file by which a job shows that it succeeded, even after SLURM has forgotten it."""
        return self._folder / f"{job.jobid}.succeeded"

    # Submission

    def _run_job(self, job: Any) -> None:
        self.display.queued(job)
        self._hold(job)
        self._submit_held()

    def _hold(self, job: Any) -> None:
        self._held.put((-job.priority, id(job), job))

    def _submit_held(self) -> None:
        """Submit the held jobs in the order of priority, until sbatch refuses one."""
        with self._submitting:
            while not (self._held.empty() or self._full or self._cancelled):
                job = self._held.get()[-1]
                if self.resubmission.stopping:
                    self.executor.workflow.scheduler.error_callback(job)
                    continue
                self._receipt(job).unlink(missing_ok=True)
                job._resources = type(job.resources)(fromdict=spelled_for_plugin(dict(job.resources.items())))
                self._submit(job)

    def _cancel_jobs(self, active: list[Any]) -> None:
        """During a status check, `active` lacks the jobs that are being checked."""
        self._cancelled = True
        with self._submitting:
            self._cancel(list(self._queued.values()))

    def _report_submission(self, submitted: Any, **options: Any) -> None:
        self._queued[submitted.external_jobid] = submitted
        self._submitted(submitted, **options)

    def _report_success(self, submitted: Any) -> None:
        self._queued.pop(submitted.external_jobid, None)
        self._succeeded(submitted)

    def _report_error(self, submitted: Any, msg: str | None = None, **details: Any) -> None:
        self._queued.pop(submitted.external_jobid, None)
        refusal = (msg or "").partition("sbatch call:")[0] if submitted.external_jobid is None else ""
        if _PASSING_REFUSAL.search(refusal) or (_UNNAMED_LIMIT.search(refusal) and self._queued):
            self.display.say("SLURM takes no more jobs for now. The others are submitted as it has room.", once=True)
            self._full = True
            self._hold(submitted.job)
        else:
            self._failed(submitted, msg=msg, **details)

    # Status

    async def _check_active_jobs(self, active: list[Any]) -> AsyncIterator[Any]:
        """Yields the submissions that have no outcome yet."""
        if active and (queue := self._squeue()) is not None:
            for submitted in active:
                self._observe(submitted, queue.get(submitted.external_jobid, _Entry(_FORGOTTEN)))
        left = [submitted for submitted in active if submitted.external_jobid in self._queued]
        async for _ in self._check(left):  # after a query that failed, this yields none of them
            pass
        # The plugin checks less and less often while it does not itself see a job succeed.
        if len(left) < len(active) or any(submitted.external_jobid in self._seen_ended for submitted in left):
            interval = self.executor.workflow.executor_settings.init_seconds_before_status_checks
            self.executor.next_seconds_between_status_checks = interval
        self._full = False
        self._submit_held()
        for submitted in left:
            if submitted.external_jobid in self._queued:
                yield submitted

    def _squeue(self) -> dict[str, _Entry] | None:
        """This command's jobs, those in hidden partitions too. None if SLURM does not answer."""
        command = ["squeue", "--all", "--states=all", "--noheader", "--format=%i|%T|%r"]
        command += ["--name", self.executor.run_uuid]
        if clusters := self.executor._submitted_job_clusters:
            command.append(f"--clusters={','.join(sorted(clusters))}")
        try:
            lines = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout.splitlines()
        except (OSError, subprocess.SubprocessError):
            return None
        return {fields[0]: _Entry(*fields[1:3]) for line in lines if len(fields := line.strip().split("|")) > 1}

    def _observe(self, submitted: Any, entry: _Entry) -> None:
        job, name = submitted.job, submitted.external_jobid
        if entry.state == "RUNNING":
            self.display.running(job)
        elif entry.state == "PENDING":
            self.display.queued(job)
            if _NEVER_STARTS.fullmatch(entry.reason):
                self.display.say(
                    f"SLURM will not start some jobs: {entry.reason}. Stop Snakemake, and fit max_runtime and the "
                    "profile to the partition's limits.",
                    once=True,
                )
        if entry.state not in _ENDED:
            self._seen_ended.discard(name)
        elif entry.state == "TIMEOUT" and self.resubmission.advanced(job):
            self._again(submitted)
        elif name in self._seen_ended:
            self._settle(submitted, entry.state)
        else:  # Until the next check, SLURM may still requeue the job, and the plugin may report on it.
            self._seen_ended.add(name)

    def _settle(self, submitted: Any, state: str) -> None:
        """Decide on a job that has ended and that the plugin goes on waiting for."""
        job = submitted.job
        if state == "COMPLETED" or self._receipt(job).exists() or self.resubmission.trained(job):
            self.executor.report_job_success(submitted)
        elif state == "PREEMPTED" or (state in ("NODE_FAIL", _FORGOTTEN) and self.resubmission.advanced(job)):
            self._again(submitted)
        else:
            how = "is no longer listed, and did not succeed" if state == _FORGOTTEN else f"ended as {state}"
            self.executor.report_job_error(submitted, msg=f"SLURM job {submitted.external_jobid} {how}.")

    def _again(self, submitted: Any) -> None:
        self._queued.pop(submitted.external_jobid, None)
        self.resubmission.again(submitted)
