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
from viewrl.core.registry import suite_card
from viewrl.core.yaml_io import parse_yaml, read_yaml
from viewrl.runs.folder import RunFolder, write_json
from viewrl.runs.lock import check_locking, is_running
from viewrl.runs.options import Options, default_workers
from viewrl.runs.spec import RunSpec
from viewrl.study.extras import require
from viewrl.study.speeds import kind_of
from viewrl.study.study import TEXT_KEYS, Study
from viewrl.workflow import profile
from viewrl.workflow.container import Container
from viewrl.workflow.display import Training, hide_banner
from viewrl.workflow.gpus import visible_gpus
from viewrl.workflow.rounds import repeat_after

GPU_HOST_MB = 4000  # assumed, for CUDA's libraries and the compiler
RETRY_MEMORY = 1.5  # each attempt asks for this many times the memory of the one before

_CLUSTER_MINUTES = 24 * 60
_WORKER_MB, _OPENGL_WORKER_MB = 100, 400
_COMPILER_MB = 1500  # for the compiler's processes, which have ended by the time that the pilot measures
_COMPILE_MINUTES = 30


class Plan:
    """`cluster_gpus` is None on a single machine, and otherwise says whether a training job asks for a GPU."""

    def __init__(self, study: Study, *, cluster_gpus: int | None = None, contained: bool = False) -> None:
        self.study, self.config, self.contained = study, study.config, contained
        self.workflow: Any = None  # Snakemake's object, if Snakemake made this plan
        _ = study.speeds  # read now, so that a damaged file stops the command before any job
        self.on_cluster, self.cluster_gpus = cluster_gpus is not None, cluster_gpus
        self.device = self.config.device
        if self.on_cluster and self.device == "auto":
            self.device = "cuda" if cluster_gpus else "cpu"
        # Some clusters hand out whole nodes with their GPUs, unasked. There the user sets device=cuda.
        has_gpus = self.device == "cuda" or bool(cluster_gpus if self.on_cluster else visible_gpus())
        self.on_gpu = has_gpus and self.device != "cpu"
        self.compiles = self.config.compile == "on" or (self.config.compile == "auto" and self.on_gpu)
        self.max_runtime = self.config.max_runtime or (_CLUSTER_MINUTES if self.on_cluster else None)
        self.container = Container(study, cuda=has_gpus)
        self.markers, self.logs = study.root / ".markers", study.root / "logs"
        self.summary = self.logs / "summary.log"
        self.round: Callable[[], list[str]] = list  # `Products` knows which jobs decide on further runs

    @classmethod
    def of(cls, workflow: Any) -> Self:
        """Make the plan for Snakemake's workflow. The user's config files are read again, with the stricter loader."""
        given = workflow.config_settings
        sources = {str(path): read_yaml(path) for path in given.configfiles}
        sources["--config"] = {k: v if k in TEXT_KEYS else _typed(v) for k, v in given.config.items()}
        for rule in ("inspect", "pilot_job"):
            profile.place_like_training(workflow, rule)
        asks_for_gpu = profile.asks_for_gpu(profile.resources_of(workflow, "train"), os.environ)
        plan = cls(
            Study(sources),
            cluster_gpus=int(asks_for_gpu) if profile.on_cluster(workflow) else None,
            contained=any(method.name == "APPTAINER" for method in workflow.deployment_settings.deployment_method),
        )
        plan.workflow = workflow
        if plan.contained:
            settings = workflow.deployment_settings
            settings.apptainer_args = plan.container.arguments(settings.apptainer_args)
        if not workflow.output_settings.verbose:
            hide_banner()
        return plan

    def trains(self) -> bool:
        """Whether this command may train. Snakemake knows its targets only after it has read the Snakefile."""
        if self.workflow is None:
            return True
        targets = set(self.workflow.dag_settings.targets)
        return bool(self.workflow.is_main_process and (not targets or targets - {"figures", "pilot"}))

    def start(self) -> None:
        """Before the first job: check the packages or build the image, and give each waiting run its folder."""
        self.logs.mkdir(parents=True, exist_ok=True)
        self.summary.unlink(missing_ok=True)
        if self._jobs:
            check_locking(self.study.results)
        if self.contained:
            self.container.prepare()
        elif self._jobs:
            require(self.study.runs[run].suite for run in self._jobs)
        if self._jobs and self.cluster_gpus == 0 and self.config.device == "auto":
            _tell("the profile asks for no GPU, so runs train on the CPU. For a GPU, give `train` the resource gpu: 1.")
        waiting = [self.study.runs[run] for run in self._jobs]
        for note in self.study.notes(waiting):
            _tell(note)
        busy = 0
        for run in self._jobs:
            if not (folder := self.study.folders[run]).spec.exists():
                folder.path.mkdir(parents=True, exist_ok=True)
                write_json(folder.spec, self.study.runs[run].to_record())
            else:
                busy += is_running(folder)
        if busy:
            _tell(f"an earlier command is training {busy} of the runs. Their jobs start by waiting for the process.")
        if self.workflow is not None:
            from viewrl.workflow.supervision import supervise

            jobs = [job for job in self.workflow.dag.needrun_jobs() if job.rule.name == "train"]
            supervise(self.workflow, {job: self._training(job.wildcards.job) for job in jobs}, bool(self.max_runtime))
            if self.round() and not self.workflow.touch:
                repeat_after(self.round(), lambda: self.workflow.scheduler.succeeded)

    # A job trains one run, or a pack of them on one GPU. Its name ends in their ids.

    @cached_property
    def _jobs(self) -> dict[str, str]:
        """The job of each run that is due, by id and in the order in which the jobs start.

        Every arm's first seed on every task comes before any second seed, so that the figures are worth drawing at
        any point. Within such a round the longest runs come first, and runs of like length share a pack.
        """
        waiting = [run for run in self.study.runs.values() if self.study.due(run)] if self.trains() else []
        waiting.sort(key=lambda run: (self.study.seed_ranks[run.id], -self.hours(run)))
        size = self.config.runs_per_gpu if self.on_cluster else 1
        jobs: dict[str, str] = {}
        for start in range(0, len(waiting), size):
            first, ids = waiting[start], [run.id for run in waiting[start : start + size]]
            name = f"{first.task.replace('/', '.')}.{first.algorithm}.seed{first.seed}.{'+'.join(ids)}"
            jobs |= dict.fromkeys(ids, name)
        return jobs

    @cached_property
    def _priorities(self) -> dict[str, int]:
        return {job: place for place, job in enumerate(reversed(dict.fromkeys(self._jobs.values())), 1)}

    def _runs(self, job: str) -> list[RunSpec]:
        try:
            return [self.study.runs[run] for run in job.rpartition(".")[2].split("+")]
        except KeyError:
            raise UserError(f"{job}: the configuration changed after this job was queued. Start again.") from None

    def _folders(self, job: str) -> list[RunFolder]:
        return [self.study.folders[run.id] for run in self._runs(job)]

    def _training(self, job: str) -> Training:
        runs = self._runs(job)
        return Training(", ".join(run.name for run in runs), self._folders(job), 3600 * sum(map(self.hours, runs)))

    def training(self, ids: Iterable[str] | None = None) -> list[str]:
        """The markers to wait for, for some runs or for all."""
        ids = self._jobs if ids is None else ids
        return list(dict.fromkeys(self._markers[self._jobs[run]] for run in ids if run in self._jobs))

    @cached_property
    def _markers(self) -> dict[str, str]:
        return {job: self.new_marker(f"{job}.leg") for job in self._priorities}

    def new_marker(self, prefix: str) -> str:
        """A path that ends in a new number, so that a marker left by an earlier command cannot stand in for a job."""
        return str(next(path for number in count(1) if not (path := self.markers / f"{prefix}{number}").exists()))

    def priority(self, job: str) -> int:
        """Snakemake starts the job with the highest first."""
        return self._priorities.get(job, 0)

    # What a job asks for

    def hours(self, run: RunSpec) -> float:
        """The prediction, on the device that the jobs get."""
        cost = self.study.cost(run)
        return cost.gpu_hours if self.on_gpu else cost.cpu_hours

    def workers(self, run: RunSpec) -> int:
        """The processes for the run's environments."""
        default = default_workers(run.settings, gpu=self.on_gpu, suite=run.suite)
        return default if self.config.workers is None else self.config.workers

    def run_memory_mb(self, run: RunSpec, *, piloted: bool = True) -> float:
        """The prediction with a margin. What the pilot measured replaces the allowances for workers and CUDA."""
        predicted, finding = self.study.cost(run).memory_mb, self.study.pilot.kinds.get(kind_of(run))
        compiler = _COMPILER_MB if self.compiles else 0
        if piloted and finding and finding.gpu == self.on_gpu and finding.extra_memory_mb is not None:
            return 1.2 * (predicted + max(0, finding.extra_memory_mb)) + 200 + compiler
        worker = _OPENGL_WORKER_MB if suite_card(run.suite, run.settings.plugin).opengl else _WORKER_MB
        return 1.2 * (predicted + worker * self.workers(run)) + 200 + (GPU_HOST_MB if self.on_gpu else compiler)

    def threads(self, job: str) -> int:
        """A core per run, or per worker: a trainer waits while its workers step."""
        return sum(max(1, self.workers(run)) for run in self._runs(job))

    def memory_mb(self, job: str, attempt: int) -> int:
        """The memory for all of the job's runs. Each retry asks for more."""
        return math.ceil(sum(map(self.run_memory_mb, self._runs(job))) * RETRY_MEMORY ** (attempt - 1))

    def minutes(self, job: str) -> int:
        """Twice the prediction and time to start, up to the limit. A job that needs longer is submitted again."""
        predicted = math.ceil(120 * sum(map(self.hours, self._runs(job)))) + 10
        predicted += _COMPILE_MINUTES if self.compiles else 0
        return min(predicted, self.max_runtime or predicted)

    # Commands

    def options(self) -> dict[str, Any]:
        """How every run of the study is carried out: the fields of `Options` that the config sets."""
        cache = self.study.results.absolute() / ".compile-cache"
        chosen = self.config.model_dump(include=set(Options.model_fields))
        return chosen | {"device": self.device, "wait": True, "compile_cache": str(cache)}

    def train_command(self, job: str, minutes: int) -> str:
        """The shell command of a job that has `minutes` to run."""
        request = {
            "folders": [str(folder.path) for folder in self._folders(job)],
            "minutes": minutes if self.max_runtime else None,
            "runs_per_gpu": None if self.on_cluster else self.config.runs_per_gpu,
            "options": self.options(),
        }
        return self.python("viewrl.workflow.job", request)

    def python(self, module: str, argument: Mapping[str, Any]) -> str:
        """A shell command. The code is always the host's; in a container, the packages are the image's alone."""
        if self.contained:
            python = self.container.python()
        else:
            paths = [str(PACKAGE.parent) if IN_CHECKOUT else "", os.environ.get("PYTHONPATH")]
            python = ["env", f"PYTHONPATH={os.pathsep.join(filter(None, paths))}", sys.executable]
        return shlex.join([*python, "-Pm", module, json.dumps(argument)])


def _tell(text: str) -> None:
    print(f"viewrl: {text}", file=sys.stderr)


def _typed(value: Any) -> Any:
    """Snakemake leaves most values of `--config` as text."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    return parse_yaml(value, "--config") if isinstance(value, str) else value
