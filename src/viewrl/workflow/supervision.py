"""Fit Snakemake's scheduler and executor for a study, once the graph of jobs is built and before the first starts.

This and the modules that it joins are the only ones that reach into those two objects. pyproject.toml holds
Snakemake and its SLURM plugin to the minor versions that they were written for.
"""

from collections.abc import Mapping
from typing import Any

from viewrl.workflow.display import Display, Training
from viewrl.workflow.resubmission import Resubmission
from viewrl.workflow.scheduling import Scheduler
from viewrl.workflow.slurm import SlurmWatch


def supervise(workflow: Any, training: Mapping[Any, Training], time_limit: bool) -> None:
    """`training` has Snakemake's training jobs."""
    scheduler, output = workflow.scheduler, workflow.output_settings
    executor = scheduler._executor
    on_slurm = type(executor).__module__ == "snakemake_executor_plugin_slurm"
    display = Display(
        training,
        len(list(workflow.dag.needrun_jobs())) - len(training),
        queues=on_slurm,
        verbose=output.verbose or output.printshellcmds or output.show_failed_logs,
        quiet=any(quietness.name in ("ALL", "PROGRESS") for quietness in output.quiet or ()),
    )
    Scheduler.take_over(scheduler, display)
    limited = training if time_limit and not workflow.touch else {}
    resubmission = Resubmission(executor, {job: each.folders for job, each in limited.items()})
    if on_slurm:
        SlurmWatch(executor, resubmission, display)
