"""A study: the experiments that one command runs, at one scale, into one results folder."""

import copy
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from viewrl.core.errors import UserError, suggest
from viewrl.core.gpus import visible_gpus
from viewrl.core.places import CONFIG, config_files, has_own_rules
from viewrl.core.processor import emulated_bfloat16, has_bfloat16
from viewrl.core.schema import Count, Model, Natural, Positive, validate
from viewrl.core.settings import Settings
from viewrl.core.yaml_io import read_yaml
from viewrl.runs.folder import RunFolder, RunLocator
from viewrl.runs.options import Switch
from viewrl.runs.shorter import continuation_notes
from viewrl.runs.spec import RunSpec, Scale
from viewrl.study.catalog import Catalog
from viewrl.study.claim_choice import chosen_claims, runs_for
from viewrl.study.cost import Cost, estimate
from viewrl.study.coverage import possible_stand_ins
from viewrl.study.experiment import MOST_RUNS, Experiment, load_experiment
from viewrl.study.experiment_file import ExperimentFile
from viewrl.study.layers import Layer, refuse_unused
from viewrl.study.pilot import PilotFile
from viewrl.study.proposers import tuned, with_seeds
from viewrl.study.search import is_placeholder
from viewrl.study.speeds import Speeds

DEFAULTS = CONFIG / "config.yaml"
TEXT_KEYS = ("results", "experiments", "only_tasks", "claims", "image", "base_image")  # `--config` takes them as typed
# The rule that judges claims also asks for more seeds. It is loaded only then, since pandas and SciPy take seconds.
_SEEDS_WANTED = "viewrl.analysis.stats.verdicts:seeds_wanted"


def _names(value: object) -> object:
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


def _text(value: object) -> object:
    return str(value) if type(value) is int else value  # a folder may be called 2026


def _claim_names(value: object) -> object:
    names = _names(_text(value))
    if isinstance(value, str) and not names:
        raise ValueError("names no claim, and would train everything. Name some, or leave the key out.")
    return [_text(name) for name in names] if isinstance(names, list) else names


def _is_standalone(path: Path) -> bool:
    return validate(ExperimentFile, read_yaml(path), str(path)).standalone


class StudyConfig(Model):
    """`config/config.yaml`, then `--configfile`, then `--config`."""

    scale: Scale = "laptop"
    experiments: Annotated[list[str], BeforeValidator(_names), Field(min_length=1)] = ["quickstart"]
    only_tasks: Annotated[list[str], BeforeValidator(_names)] = []
    claims: Annotated[list[str], BeforeValidator(_claim_names)] = []
    results: Annotated[str, BeforeValidator(_text), Field(min_length=1)] = "results"
    settings: dict[str, Any] = {}
    device: Literal["auto", "cpu", "cuda"] = "auto"
    workers: Natural | None = None
    compile: Switch = "auto"
    deterministic: bool = False
    checkpoint_seconds: Positive | None = None
    software_rendering: bool = False
    keep_checkpoint: Switch = "auto"
    allow_code_change: bool = False
    tensorboard: bool = False
    runs_per_gpu: Count = 1
    max_runtime: Count | None = None
    image: str | None = None
    image_variant: Literal["auto", "cuda", "cuda12", "cpu"] = "auto"
    image_format: Literal["sif", "sandbox"] = "sif"
    image_builder: Literal["apptainer", "docker", "podman", "buildah"] = "apptainer"
    base_image: str | None = None


class Study:
    """Checks everything on construction. `sources` maps a name for error messages to some config keys.

    `only` keeps one of the experiments, for a job that needs no other.
    """

    def __init__(self, sources: Mapping[str, Any], catalog: Catalog | None = None, only: str = "") -> None:
        values: dict[str, Any] = {}
        self._origins: dict[str, str] = {}
        self._costs: dict[tuple[str, str, int], tuple[Settings, Cost]] = {}
        overrides: list[Layer] = []
        defaults = read_yaml(DEFAULTS) if DEFAULTS.exists() else None
        for source, content in {str(DEFAULTS): defaults, **sources}.items():
            given = validate(StudyConfig, {} if content is None else content, source).model_dump(exclude_unset=True)
            overrides.append(Layer.of(given.get("settings", {}), source, "settings."))
            values |= given
            self._origins |= dict.fromkeys(given, source)
        self.config = StudyConfig(**values)
        self.settings = {key: value for layer in overrides for key, value in layer.values.items()}
        self.catalog = catalog or Catalog()
        self.results = self._results()
        self.root = self.results / self.config.scale
        self.files = self._experiment_files()
        self.files = {only: self.files[only]} if only else self.files
        self.experiments: dict[str, Experiment] = {}
        self.runs: dict[str, RunSpec] = {}
        for name, path in self.files.items():
            self.experiments[name] = self._proposed(load_experiment(path, self.catalog, self.config.scale, overrides))
            self._add([*self.experiments[name].trial_runs, *(member.run for member in self.experiments[name].members)])
            if len(self.runs) > MOST_RUNS:
                raise UserError(f"{self.where('experiments')}: a study may have {MOST_RUNS:,} runs. Split it up.")
        for layer in [] if only else overrides:
            refuse_unused(layer, [run.settings for run in self.runs.values()])
        tasks = sorted({run.task for run in self.runs.values()})
        for task in self.config.only_tasks:
            if task not in tasks:
                raise UserError(
                    f"{self.where('only_tasks')}: no run of this study is on '{task}'. {suggest(task, tasks)}"
                )
        self.claims = [] if only else chosen_claims(self.config.claims, self.experiments, self.where("claims"))
        for_claims = runs_for(self.claims, self.has_ended)
        self._for_claims = {run.id for run in for_claims}
        self._listed = set(self.runs)
        self._add(for_claims)
        for experiment in self.experiments.values():
            self._add(self._ended_stand_ins(experiment))

    def wanted(self, run: RunSpec) -> bool:
        """Whether this command is to have it trained: `only_tasks` and `claims` put the other runs off."""
        is_chosen = run.id in self._for_claims if self.claims else run.id in self._listed
        return is_chosen and run.task in (self.config.only_tasks or [run.task]) and not is_placeholder(run.settings)

    def due(self, run: RunSpec) -> bool:
        """Whether it is wanted, and still to be trained."""
        return self.wanted(run) and not self.folders[run.id].ended

    def has_ended(self, run: RunSpec) -> bool:
        """Whether any run, of this study or not, has ended in its results folder."""
        return self.locate(run).ended

    def notes(self, waiting: Sequence[RunSpec]) -> list[str]:
        """Sentences on which of these runs will go on from shorter ones, on rounds that cannot end, and on bf16."""
        listed = {run: self.folders[run] for run in [*self._listed, *(run.id for run in waiting)]}
        stalled = [
            f"{name}: its trials and looks wait for the tasks that only_tasks puts off, until a later command."
            for name, each in self.experiments.items()
            if (each.later or not all(tuning.finished for tuning in each.tunings))
            and not set(each.tasks) <= set(self.config.only_tasks or each.tasks)
        ]
        notes = [*continuation_notes(self.results, waiting, listed), *stalled]
        if any(run.settings.precision == "bf16" for run in waiting) and not has_bfloat16():
            on_cpu = self.config.device == "cpu" or (self.config.device == "auto" and not visible_gpus())
            notes += [emulated_bfloat16("This machine's processor")] if on_cpu else []
        return notes

    def _add(self, runs: Iterable[RunSpec]) -> None:
        for run in runs:
            self.runs.setdefault(run.id, run)

    def _ended_stand_ins(self, experiment: Experiment) -> list[RunSpec]:
        """The shorter runs that an earlier command trained for some claims, in place of runs that have not ended."""
        pairs = ((m.run, shorter) for m in experiment.members for shorter in possible_stand_ins(m.run, experiment))
        return [shorter for run, shorter in pairs if self.has_ended(shorter) and not self.has_ended(run)]

    def _proposed(self, experiment: Experiment) -> Experiment:
        """The experiment with the runs that it wants now, given those that have ended."""
        if experiment.file.tune:
            experiment = tuned(experiment, self.catalog, self.locate)
        if not (plan := experiment.sequential):
            return experiment
        runs = [*(member.run for member in experiment.members), *self._ended_stand_ins(experiment)]
        if not any(map(self.has_ended, runs)):
            return with_seeds(experiment, plan, {})
        with_every_seed = copy.copy(self)
        with_every_seed.folders = {run.id: self.locate(run) for run in runs}
        return with_seeds(experiment, plan, resolve_name(_SEEDS_WANTED)(with_every_seed, experiment))

    @cached_property
    def locate(self) -> RunLocator:
        """Gives any run its folder in this study's results."""
        return RunLocator(self.results)

    @cached_property
    def seed_ranks(self) -> dict[str, int]:
        """Each run's place among the seeds of its arm and task, from 0, by run id."""
        ranks: dict[str, int] = {}
        for experiment in self.experiments.values():
            ranks |= {run.id: 0 for run in experiment.trial_runs}
            counts: Counter[tuple[str, str]] = Counter()
            for member in experiment.members:
                rank = counts[member.label, member.run.task]
                counts[member.label, member.run.task] += 1
                for run in [member.run, *(possible_stand_ins(member.run, experiment) if self.claims else [])]:
                    ranks[run.id] = min(rank, ranks.get(run.id, rank))
        return ranks

    @cached_property
    def folders(self) -> dict[str, RunFolder]:
        """Each run's folder, by run id."""
        return {run.id: self.locate(run) for run in self.runs.values()}

    @cached_property
    def speeds(self) -> Speeds:
        """What the pilot found, and `viewrl plan --measure` since."""
        speeds = Speeds.read(self.results)
        for kind, finding in self.pilot.kinds.items():
            if finding.speed:
                (speeds.gpu if finding.gpu else speeds.cpu).setdefault(kind, finding.speed)
        return speeds

    @cached_property
    def pilot(self) -> PilotFile:
        """What the `pilot` target found."""
        return PilotFile.read(self.root)

    def cost(self, run: RunSpec) -> Cost:
        """Seeds share their settings, and so their cost."""
        key = run.algorithm, run.task, id(run.settings)
        if key not in self._costs:  # the settings are kept too, so that no others get their `id`
            cost = estimate(run, self.speeds, software_rendering=self.config.software_rendering)
            self._costs[key] = run.settings, cost
        return self._costs[key][1]

    def forget_costs(self) -> None:
        """Read the measured speeds again at the next use."""
        self._costs.clear()
        for name in ("speeds", "pilot"):
            vars(self).pop(name, None)

    def where(self, key: str) -> str:
        """The place that set a config key, for an error message."""
        return f"{self._origins.get(key, DEFAULTS)}: {key}"

    def _results(self) -> Path:
        path = Path(self.config.results).expanduser()
        if re.search(r"[{}\n]", str(path)):
            raise UserError(f"{self.where('results')}: Snakemake reads braces in a path as wildcards. Choose another.")
        if not (nearest := next(folder for folder in (path, *path.parents) if folder.exists())).is_dir():
            raise UserError(f"{self.where('results')}: {nearest} is a file. Choose a folder.")
        return path

    def _experiment_files(self) -> dict[str, Path]:
        root = self.catalog.root
        known = config_files(root, "experiments")
        # In a whole copy of the workflow, an experiment that the user has deleted stays out of `all`.
        grouped = [name for name in known if known[name].is_relative_to(root) or not has_own_rules(root.parent)]
        groups = {"all": grouped}
        for name in grouped:
            if "-" in name:
                groups.setdefault(name.partition("-")[0], []).append(name)
        files: dict[str, Path] = {}
        for name in self.config.experiments:
            if name.lower().endswith((".yaml", ".yml")):
                paths = [Path(name).expanduser()]
            elif name in known:
                paths = [known[name]]
            elif name in groups:
                paths = [known[member] for member in groups[name] if not _is_standalone(known[member])]
                if not paths:
                    raise UserError(f"{self.where('experiments')}: name one of {', '.join(groups[name])} in full.")
            else:
                hint = suggest(name, [*known, *groups])
                raise UserError(f"{self.where('experiments')}: unknown experiment '{name}'. {hint}")
            for path in paths:
                if re.search(r"[{}\n]", path.stem):
                    raise UserError(f"{path}: Snakemake reads braces in a name as wildcards. Rename the file.")
                if files.setdefault(path.stem, path).resolve() != path.resolve():
                    raise UserError(f"{path}: its tables would overwrite those of {files[path.stem]}. Rename one.")
        return files
