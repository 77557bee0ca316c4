"""An experiment file, resolved into runs at one scale."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from viewrl.core.errors import UserError, suggest
from viewrl.core.schema import validate
from viewrl.core.settings import Settings
from viewrl.core.yaml_io import read_yaml
from viewrl.runs.spec import RunSpec, Scale
from viewrl.study.catalog import Catalog
from viewrl.study.experiment_file import ArmEntry, Benchmark, ExperimentFile, ScaleEntry
from viewrl.study.external import ExternalRun, external_runs
from viewrl.study.layers import Layer, refuse_unused
from viewrl.study.published import PublishedFile, read_published

MOST_RUNS = 100_000
_SMOKE_LIMIT = 2  # seeds, and tasks per suite


@dataclass(frozen=True)
class Member:
    """A run, and the arm that it counts for."""

    label: str
    run: RunSpec
    entry: ArmEntry


@dataclass(frozen=True)
class Experiment:
    """An experiment resolved at one scale."""

    path: Path
    file: ExperimentFile
    scale: Scale
    members: list[Member]
    published: dict[str, PublishedFile] = field(default_factory=dict)
    external: list[ExternalRun] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The file's."""
        return self.path.stem

    @property
    def description(self) -> str:
        """One line."""
        return self.file.description or ""

    @property
    def benchmarks(self) -> list[Benchmark]:
        """The file's, as far as their suites take part, and then every other suite at the end of its budget."""
        suites = dict.fromkeys(member.run.suite for member in self.members)
        named = [benchmark for benchmark in self.file.benchmarks if benchmark.suite in suites]
        return named + [Benchmark(name=s, suite=s) for s in suites if s not in {b.suite for b in named}]

    @property
    def external_files(self) -> list[Path]:
        """Relative to the experiment's own file."""
        return [self.path.parent / Path(entry.file).expanduser() for entry in self.file.external]


def load_experiment(path: Path, catalog: Catalog, scale: Scale, overrides: Sequence[Layer] = ()) -> Experiment:
    """Read, check and expand into runs. `overrides` come from the command line."""
    file = validate(ExperimentFile, read_yaml(path), str(path))
    members = list(_members(file, path, catalog, scale, overrides))
    if not members:
        raise UserError(f"{path}: tasks: no entry of `algorithms` has a task of its suites. List some.")
    for (label, task, _), count in Counter((m.label, m.run.task, m.run.seed) for m in members).items():
        if count > 1:
            raise UserError(f"{path}: algorithms: two entries on {task} are both called '{label}'. Give one a label.")
    experiment = Experiment(path, file, scale, members)
    for suite, wanted in file.published.items():
        experiment.published[suite] = read_published(catalog.root, suite, wanted, f"{path}: published.{suite}")
    budgets = {member.run.task: member.run.settings.steps for member in members}
    for entry, source in zip(file.external, experiment.external_files, strict=True):
        taken = {member.label for member in members} | {run.label for run in experiment.external}
        experiment.external.extend(external_runs(source, entry.suffix, budgets, taken))
    _check_references(experiment, catalog)
    return experiment


def _members(
    file: ExperimentFile, path: Path, catalog: Catalog, scale: Scale, overrides: Sequence[Layer]
) -> Iterator[Member]:
    scaled = {size: _scale_layers(entry, path, size, catalog) for size, entry in file.scales.items()}.get(scale, {})
    here, shared = file.scales.get(scale, ScaleEntry()), Layer.of(file.settings, str(path), "settings.")
    seeds = (here.seeds or file.seeds)[: _SMOKE_LIMIT if scale == "smoke" else None]
    arms = [
        (arm, _tasks(arm, here.tasks or file.tasks, catalog, scale, path, i)) for i, arm in enumerate(file.algorithms)
    ]
    count = len(seeds) * sum(len(tasks) for _, tasks in arms) * math.prod(map(len, file.sweep.values()))
    if count > MOST_RUNS:
        raise UserError(f"{path}: this makes {count:,} runs, and a study may have {MOST_RUNS:,}. Split it up.")
    everything: list[Settings] = []
    for (index, (arm, tasks)), point in product(enumerate(arms), _sweep(file, path)):
        own, resolved = Layer.of(arm.settings, str(path), f"algorithms.{index}.settings."), []
        for task in tasks:
            below = [shared, *(scaled[key] for key in ("", task.partition("/")[0]) if key in scaled)]
            settings = catalog.resolve(
                arm.name, task, scale, [*below, own, point, *overrides], f"{path}: algorithms.{index}"
            )
            label = _label(arm.label or catalog.algorithms[arm.name].label + " (blind)" * settings.blind, point)
            for seed in seeds:
                yield Member(
                    label, RunSpec(algorithm=arm.name, task=task, seed=seed, scale=scale, settings=settings), arm
                )
            resolved.append(settings)
        if resolved:
            refuse_unused(own, resolved)
            refuse_unused(point, resolved)
        everything += resolved
    refuse_unused(shared, everything)


def _scale_layers(entry: ScaleEntry, path: Path, scale: Scale, catalog: Catalog) -> dict[str, Layer]:
    """By suite; "" is for all."""
    layers = {"": Layer.of(entry.settings, str(path), f"scales.{scale}.settings.")}
    for suite, settings in entry.suites.items():
        _check(suite, catalog.suites, "suite", f"{path}: scales.{scale}.suites")
        layers[suite] = Layer.of(settings, str(path), f"scales.{scale}.suites.{suite}.")
    return layers


def _tasks(
    arm: ArmEntry, common: list[str] | None, catalog: Catalog, scale: Scale, path: Path, index: int
) -> list[str]:
    where = f"{path}: algorithms.{index}.tasks" if arm.tasks else f"{path}: tasks"
    if not (tasks := arm.tasks or common):
        raise UserError(f"{where}: {arm.name} has no task. List tasks for the experiment, or in its entry.")
    for suite in arm.suites or []:
        _check(suite, catalog.suites, "suite", f"{path}: algorithms.{index}.suites")
    by_suite: dict[str, list[str]] = {}
    for task in tasks:
        catalog.check_task(task, where)
        by_suite.setdefault(task.partition("/")[0], []).append(task)
    kept = (same for suite, same in by_suite.items() if suite in (arm.suites or by_suite))
    return [task for same in kept for task in (same[:_SMOKE_LIMIT] if scale == "smoke" else same)]


def _sweep(file: ExperimentFile, path: Path) -> Iterator[Layer]:
    """Every combination of the swept values; one empty layer if there is no sweep."""
    for values in product(*file.sweep.values()):
        yield Layer.of(dict(zip(file.sweep, values, strict=True)), str(path), "sweep.")


def _label(name: str, point: Layer) -> str:
    return ", ".join([name, *(f"{key}={value}" for key, value in point.values.items())])


def _check(name: str, known: Collection[str], what: str, where: str) -> None:
    if name not in known:
        raise UserError(f"{where}: unknown {what} '{name}'. {suggest(name, known)}")


def _check_references(experiment: Experiment, catalog: Catalog) -> None:
    """Whatever names an arm, a task, a setting or an evaluation must find it."""
    file, path = experiment.file, experiment.path
    labels = {member.label for member in experiment.members} | {run.label for run in experiment.external}
    for index, benchmark in enumerate(file.benchmarks):
        _check(benchmark.suite, catalog.suites, "suite", where := f"{path}: benchmarks.{index}")
        for run in (member.run for member in experiment.members if member.run.suite == benchmark.suite):
            at, evaluation = round(benchmark.share * run.settings.steps), run.settings.evaluation
            if benchmark.share < 1 and (at % evaluation.every or not evaluation.episodes):
                raise UserError(f"{where}: {run.task} has no evaluation at step {at}. Make evaluation.every divide it.")
    if "panels" in file.outputs and not file.panels:
        raise UserError(f"{path}: outputs: 'panels' needs a list under the key panels.")
    for index, panel in enumerate(file.panels):
        for label in panel.arms:
            _check(label, {member.label for member in experiment.members}, "arm", f"{path}: panels.{index}.arms")
        if panel.style == "line":
            numbers = [
                key for key, value in experiment.members[0].run.settings.flat().items() if type(value) in (int, float)
            ]
            _check(panel.key or "", numbers, "numeric setting", f"{path}: panels.{index}.key")
    if file.baseline:
        _check(file.baseline, labels, "arm", f"{path}: baseline")
    for index, claim in enumerate(file.claims):
        for label in (claim.arm, *claim.against):
            _check(label, labels | set(file.not_implemented), "arm", f"{path}: claims.{index}")
        for task in claim.tasks or []:
            catalog.check_task(task, f"{path}: claims.{index}.tasks")
        if claim.benchmark:
            names = [*(benchmark.name for benchmark in file.benchmarks), *catalog.suites]
            _check(claim.benchmark, names, "benchmark", f"{path}: claims.{index}.benchmark")
