"""A study as Snakemake sees it: jobs, their markers, their resources and their commands.

Snakemake deletes a job's declared outputs when it fails or is forced, so it owns none of a run's files.
A training job declares only a marker, and is asked for only while one of its runs has not ended.
"""

import hashlib
import json
import math
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Self

from viewrl.spec.cost import estimate
from viewrl.spec.errors import UserError
from viewrl.spec.folder import write_json
from viewrl.spec.outputs import figure_paths, table_path
from viewrl.spec.run import RunSpec
from viewrl.spec.study import Study
from viewrl.spec.yaml_io import parse_yaml, read_yaml
from viewrl.workflow.container import PYTHON, Container
from viewrl.workflow.gpus import visible_gpus

SOURCE = Path(__file__).parents[2]
_CLUSTER_MINUTES = 24 * 60
_TEXT_KEYS = ("results", "experiments", "image", "base_image")


class Plan:
    """`cluster_gpus` is None on a single machine, and otherwise what the profile asks for per training job."""

    def __init__(self, study: Study, *, cluster_gpus: int | None = None, contained: bool = False) -> None:
        self.study, self.config, self.contained = study, study.config, contained
        self.trains: Callable[[], bool] = lambda: True
        self.on_cluster = cluster_gpus is not None
        self.device = "cuda" if cluster_gpus and self.config.device == "auto" else self.config.device
        self.has_gpus = bool(cluster_gpus if self.on_cluster else visible_gpus())
        self.max_runtime = self.config.max_runtime or (_CLUSTER_MINUTES if self.on_cluster else None)
        self.container = Container(study, cuda=self.has_gpus)
        self.markers, self.logs = study.root / ".markers", study.root / "logs"
        self.summary = self.logs / "summary.log"
        self.analysis_minutes = min(30, self.max_runtime or 30)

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
            settings.apptainer_args = plan.container.arguments(settings.apptainer_args, SOURCE)
        return plan

    def start(self) -> None:
        """Before the first job: build the image, and give each waiting run its folder."""
        self.logs.mkdir(parents=True, exist_ok=True)
        self.summary.unlink(missing_ok=True)
        if self.contained:
            self.container.ensure_image()
        for job in set(self._jobs.values()):
            for run in self._runs(job):
                if not (folder := self.study.folders[run.id]).spec.exists():
                    folder.path.mkdir(parents=True, exist_ok=True)
                    write_json(folder.spec, run.to_record())

    # A job trains one run, or a pack of them on one GPU. Its name ends in their ids.

    @cached_property
    def _jobs(self) -> dict[str, str]:
        """The job of each run that has not ended, by id. Runs of like length share a pack."""
        waiting = [run for run in self.study.runs.values() if self.trains() and not self.study.folders[run.id].ended]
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
        cost = estimate(run)
        return cost.gpu_hours if self.has_gpus and self.device != "cpu" else cost.cpu_hours

    def next_leg(self, job: str) -> int | None:
        """A job that stops at its time limit goes on in a further leg. None once its runs have ended."""
        if all(self.study.folders[run.id].ended for run in self._runs(job)):
            return None
        return next(leg for leg in count(1) if not (self.markers / f"{job}.leg{leg}").exists())

    def training(self, experiment: str | None = None) -> list[str]:
        """The markers to wait for, for one experiment or for all."""
        ids = self._ids(experiment) if experiment else self.study.runs
        return list(dict.fromkeys(self._markers[self._jobs[run]] for run in ids if run in self._jobs))

    @cached_property
    def _markers(self) -> dict[str, str]:
        """Each name is new, so a marker left by an earlier command cannot stand in for training."""
        kind = "from" if self.max_runtime else "leg"
        return {job: str(self.markers / f"{job}.{kind}{self.next_leg(job) or 1}") for job in set(self._jobs.values())}

    def threads(self, job: str) -> int:
        """A core per run."""
        return len(self._runs(job))

    def memory_mb(self, job: str, attempt: int) -> int:
        """The prediction with a margin, and half as much again on each retry."""
        return math.ceil(sum(1.2 * estimate(run).memory_mb + 200 for run in self._runs(job)) * 1.5 ** (attempt - 1))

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
            | self.config.model_dump(include={"checkpoint_seconds", "allow_code_change"}),
        }
        return self._python("viewrl.workflow.job", request)

    # Analysis

    def _ids(self, experiment: str) -> Iterable[str]:
        return (member.run.id for member in self.study.experiments[experiment].members)

    def results(self, experiment: str) -> list[str]:
        """The `result.json` of each run that has ended."""
        return [str(folder.result) for run in self._ids(experiment) if (folder := self.study.folders[run]).ended]

    def digest(self, experiment: str) -> str:
        """Changes when the experiment's runs, their labels or their scoring do."""
        members = [(member.label, member.run.id) for member in self.study.experiments[experiment].members]
        scoring = [suite.score for suite in self.study.catalog.suites.values()]
        return hashlib.sha256(repr([members, scoring]).encode()).hexdigest()[:12]

    def table(self, kind: str) -> str:
        """A pattern with the wildcard `experiment`."""
        return str(table_path(self.study.root, "{experiment}", kind))

    def figure(self, kind: str) -> list[str]:
        """Patterns with the wildcard `experiment`."""
        return [str(path) for path in figure_paths(self.study.root, "{experiment}", kind)]

    def outputs(self) -> list[str]:
        """Every table and figure of the study."""
        return [
            pattern.format(experiment=name)
            for name, experiment in self.study.experiments.items()
            for pattern in (self.table("aggregates"), *(p for kind in experiment.outputs for p in self.figure(kind)))
        ]

    def experiment_pattern(self) -> str:
        """Matches this study's experiments only."""
        return "|".join(map(re.escape, self.study.experiments))

    def code(self, *modules: str) -> list[str]:
        """Analysis modules as inputs, so that editing one draws its outputs again."""
        return [str(SOURCE / "viewrl" / "analysis" / f"{module}.py") for module in modules]

    def analysis_command(self) -> str:
        """To be followed by a stage and an experiment."""
        config = self.config.model_dump(include={"scale", "experiments", "results"})
        return self._python("viewrl.analysis", config | {"settings": self.study.settings})

    def _python(self, module: str, argument: Mapping[str, Any]) -> str:
        """The code always comes from the checkout. In a container, the packages come from the image alone."""
        if self.contained:
            python = ["env", "-u", "PYTHONHOME", f"PYTHONPATH={SOURCE}", PYTHON, "-s"]
        else:
            paths = os.pathsep.join(filter(None, [str(SOURCE), os.environ.get("PYTHONPATH")]))
            python = ["env", f"PYTHONPATH={paths}", sys.executable]
        return shlex.join([*python, "-Pm", module, json.dumps(argument)])


def _typed(value: Any) -> Any:
    """Snakemake leaves most values of `--config` as text."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    return parse_yaml(value, "--config") if isinstance(value, str) else value
