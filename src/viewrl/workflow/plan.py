"""A study's training as Snakemake sees it: jobs, their markers, their resources and their commands.

Snakemake deletes a job's declared outputs when it fails or is forced, so it owns none of a run's files.
A training job declares only a marker, and is asked for only while one of its runs has not ended.
"""

import json
import math
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import count
from typing import Any, Self

from viewrl.core.errors import UserError
from viewrl.core.places import IN_CHECKOUT, PACKAGE
from viewrl.core.yaml_io import parse_yaml, read_yaml
from viewrl.runs.folder import write_json
from viewrl.runs.options import Options, default_workers
from viewrl.runs.spec import RunSpec
from viewrl.study.extras import require
from viewrl.study.study import Study
from viewrl.workflow.container import PYTHON, Container
from viewrl.workflow.gpus import visible_gpus

_CLUSTER_MINUTES = 24 * 60
_WORKER_MB = 400
_GPU_HOST_MB = 4000  # assumed, for CUDA's libraries and the compiler
_TEXT_KEYS = ("results", "experiments", "only_tasks", "image", "base_image")


class Plan:
    """`cluster_gpus` is None on a single machine, and otherwise what the profile asks for per training job."""

    def __init__(self, study: Study, *, cluster_gpus: int | None = None, contained: bool = False) -> None:
        self.study, self.config, self.contained = study, study.config, contained
        _ = study.speeds  # read now, so that a damaged file stops the command before any job
        self.trains: Callable[[], bool] = lambda: True
        self.on_cluster = cluster_gpus is not None
        self.device = "cuda" if cluster_gpus and self.config.device == "auto" else self.config.device
        self.has_gpus = bool(cluster_gpus if self.on_cluster else visible_gpus())
        self.max_runtime = self.config.max_runtime or (_CLUSTER_MINUTES if self.on_cluster else None)
        self.container = Container(study, cuda=self.has_gpus)
        self.markers, self.logs = study.root / ".markers", study.root / "logs"
        self.summary = self.logs / "summary.log"

    @classmethod
    def of(cls, workflow: Any) -> Self:
        """From Snakemake's own object, reading the user's config files again with the stricter loader."""
        given = workflow.config_settings
        sources = {str(path): read_yaml(path) for path in given.configfiles}
        sources["--config"] = {k: v if k in _TEXT_KEYS else _typed(v) for k, v in given.config.items()}
        overrides = dict(workflow.resource_settings.overwrite_resources.get("train", {}))
        plan = cls(
            Study(sources),
            cluster_gpus=int("gpu" in overrides) if "slurm_partition" in overrides else None,
            contained=any(method.name == "APPTAINER" for method in workflow.deployment_settings.deployment_method),
        )
        # Snakemake knows its targets only after it has read the Snakefile.
        plan.trains = lambda: workflow.is_main_process and set(workflow.dag_settings.targets) != {"figures"}
        if plan.contained:
            settings = workflow.deployment_settings
            settings.apptainer_args = plan.container.arguments(settings.apptainer_args)
        return plan

    def start(self) -> None:
        """Before the first job: check the packages or build the image, and give each waiting run its folder."""
        self.logs.mkdir(parents=True, exist_ok=True)
        self.summary.unlink(missing_ok=True)
        if self.contained:
            self.container.prepare()
        elif self._jobs:
            require(self.study.runs[run].suite for run in self._jobs)
        for job in set(self._jobs.values()):
            for run in self._runs(job):
                if not (folder := self.study.folders[run.id]).spec.exists():
                    folder.path.mkdir(parents=True, exist_ok=True)
                    write_json(folder.spec, run.to_record())

    # A job trains one run, or a pack of them on one GPU. Its name ends in their ids.

    @cached_property
    def _jobs(self) -> dict[str, str]:
        """The job of each run that is due, by id. Runs of like length share a pack."""
        waiting = [run for run in self.study.runs.values() if self.trains() and self.study.due(run)]
        size = self.config.runs_per_gpu if self.on_cluster else 1
        waiting.sort(key=self._hours, reverse=True)
        jobs: dict[str, str] = {}
        for start in range(0, len(waiting), size):
            first, ids = waiting[start], [run.id for run in waiting[start : start + size]]
            name = f"{first.task.replace('/', '.')}.{first.algorithm}.seed{first.seed}.{'+'.join(ids)}"
            jobs |= dict.fromkeys(ids, name)
        return jobs

    def _runs(self, job: str) -> list[RunSpec]:
        try:
            return [self.study.runs[run] for run in job.rpartition(".")[2].split("+")]
        except KeyError:
            raise UserError(f"{job}: the configuration changed after this job was queued. Start again.") from None

    def _hours(self, run: RunSpec) -> float:
        cost = self.study.cost(run)
        return cost.gpu_hours if self.has_gpus and self.device != "cpu" else cost.cpu_hours

    def _workers(self, run: RunSpec) -> int:
        default = default_workers(run.settings, gpu=self.has_gpus and self.device != "cpu")
        return default if self.config.workers is None else self.config.workers

    def next_leg(self, job: str) -> int | None:
        """A job that stops at its time limit goes on in a further leg. None once its runs have ended."""
        if all(self.study.folders[run.id].ended for run in self._runs(job)):
            return None
        return next(leg for leg in count(1) if not (self.markers / f"{job}.leg{leg}").exists())

    def training(self, ids: Iterable[str] | None = None) -> list[str]:
        """The markers to wait for, for some runs or for all."""
        ids = self.study.runs if ids is None else ids
        return list(dict.fromkeys(self._markers[self._jobs[run]] for run in ids if run in self._jobs))

    @cached_property
    def _markers(self) -> dict[str, str]:
        """Each name is new, so a marker left by an earlier command cannot stand in for training."""
        kind = "from" if self.max_runtime else "leg"
        return {job: str(self.markers / f"{job}.{kind}{self.next_leg(job) or 1}") for job in set(self._jobs.values())}

    def priority(self, job: str) -> int:
        """The longest jobs start first, so that no core idles at the end."""
        return round(60 * sum(map(self._hours, self._runs(job))))

    def threads(self, job: str) -> int:
        """A core per run, or per worker: a trainer waits while its workers step."""
        return sum(max(1, self._workers(run)) for run in self._runs(job))

    def memory_mb(self, job: str, attempt: int) -> int:
        """The prediction with a margin, and half as much again on each retry."""
        predicted = (self.study.cost(run).memory_mb + _WORKER_MB * self._workers(run) for run in self._runs(job))
        spare = 200 + _GPU_HOST_MB * (self.has_gpus and self.device != "cpu")
        return math.ceil(sum(1.2 * each + spare for each in predicted) * 1.5 ** (attempt - 1))

    def minutes(self, job: str) -> int:
        """Twice the prediction, up to the limit. A job that needs longer goes on in another leg."""
        predicted = math.ceil(120 * sum(map(self._hours, self._runs(job)))) + 10
        return min(predicted, self.max_runtime or predicted)

    def train_command(self, job: str, minutes: int) -> str:
        """For a job that has `minutes` to run."""
        request = {
            "folders": [str(self.study.folders[run.id].path) for run in self._runs(job)],
            "minutes": minutes if self.max_runtime else None,
            "runs_per_gpu": None if self.on_cluster else self.config.runs_per_gpu,
            "options": {"device": self.device, "wait": True}
            | self.config.model_dump(include=Options.model_fields.keys() - {"device"}),
        }
        return self.python("viewrl.workflow.job", request)

    def python(self, module: str, argument: Mapping[str, Any]) -> str:
        """A shell command. The code is always the host's; in a container, the packages are the image's alone."""
        if self.contained:
            python = ["env", "-u", "PYTHONHOME", f"PYTHONPATH={self.container.code}", PYTHON, "-s"]
        else:
            paths = os.pathsep.join(filter(None, [str(PACKAGE.parent) * IN_CHECKOUT, os.environ.get("PYTHONPATH")]))
            python = ["env", f"PYTHONPATH={paths}", sys.executable]
        return shlex.join([*python, "-Pm", module, json.dumps(argument)])


def _typed(value: Any) -> Any:
    """Snakemake leaves most values of `--config` as text."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    return parse_yaml(value, "--config") if isinstance(value, str) else value
