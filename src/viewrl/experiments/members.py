"""Expand an experiment's entries, sweeps, tasks and seeds into runs, each with the label of its arm."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from viewrl.catalog import Catalog
from viewrl.catalog.overrides import Layer, refuse_unused
from viewrl.core.errors import UserError, suggest
from viewrl.core.settings import Settings
from viewrl.experiments.labels import against_the_name, arm_label, setting_values
from viewrl.experiments.schema.fields import dotted
from viewrl.experiments.schema.file import SMOKE_LIMIT, ArmEntry, ExperimentFile, ScaleEntry
from viewrl.experiments.schema.seeds import every_seed
from viewrl.experiments.search import Dimension, Search, arm_space, check_tuning, read_space
from viewrl.experiments.sweeps import Axes, grids, read_axes
from viewrl.runs.spec import RunSpec, Scale

MOST_RUNS = 100_000


@dataclass(frozen=True)
class Member:
    """A run, and the arm that it counts for."""

    label: str
    run: RunSpec
    entry: ArmEntry
    own_keys: tuple[str, ...] = ()  # the settings that its entry and its sweep give it
    written_label: str = ""  # as the file means it; `label` differs if other settings made that untrue
    overridden: dict[str, Any] = field(default_factory=dict)  # the settings that the command line changed
    search: Search | None = None  # if its arm is tuned
    swept: dict[str, Any] = field(default_factory=dict)  # its point of the sweep

    def run_with(self, settings: Settings, task: str, seed: int) -> RunSpec:
        """A run of its algorithm that can be trained, such as a trial's."""
        return RunSpec(algorithm=self.run.algorithm, task=task, seed=seed, scale=self.run.scale, settings=settings)


@dataclass(frozen=True)
class _Resolver:
    """One entry of `algorithms`, with all the layers of settings that apply to it."""

    entry: ArmEntry
    where: str
    catalog: Catalog
    scale: Scale
    shared: dict[str, list[Layer]]  # the experiment's, for each of the entry's tasks
    own: Layer
    overrides: Sequence[Layer]
    shared_space: list[Dimension]
    own_space: list[Dimension]

    def resolve(self, point: Sequence[Layer]) -> list[Settings]:
        """The settings on each task, at one point of the sweep."""
        return [self._settings(task, [*point, *self.overrides]) for task in self.shared]

    def members(self, point: Sequence[Layer], seeds: Sequence[int]) -> Iterator[Member]:
        """The runs of the arm at one point of the sweep."""
        swept = {key: value for layer in point for key, value in layer.values.items()}
        own_keys = tuple({**self.own.values, **swept})
        by_task = self.resolve(point)
        search = self._search(point, swept, by_task)
        for task, settings in zip(self.shared, by_task, strict=True):
            overridden = self._overridden(task, point, settings)
            written, label = self._labels(task, settings, swept, overridden)
            entry = self.entry
            if label != written:  # its cells and published values describe the arm as it was written
                entry = entry.model_copy(update={"cells": {}, "published": {}})
            for seed in seeds:
                run = RunSpec(algorithm=entry.name, task=task, seed=seed, scale=self.scale, settings=settings)
                run = search.untuned(run) if search else run
                yield Member(label, run, entry, own_keys, written, overridden, search, swept)

    def _search(self, point: Sequence[Layer], swept: dict[str, Any], untuned: Sequence[Settings]) -> Search | None:
        def resolve(trial: Sequence[Layer]) -> dict[str, Settings]:
            return dict(zip(self.shared, self.resolve([*point, *trial]), strict=True))

        fixed, algorithm = {*self.own.values, *swept}, self.catalog.algorithms[self.entry.name]
        extremes = (each.layer(value) for each in [*self.shared_space, *self.own_space] for value in each.extremes)
        fixed.update(key for layer in extremes for key in against_the_name(algorithm, [layer]))
        dimensions = arm_space(self.shared_space, self.own_space, fixed, untuned)
        return Search(dimensions, resolve, dict(dotted(self.entry.settings)) | swept) if dimensions else None

    def _settings(self, task: str, above: Sequence[Layer]) -> Settings:
        layers = [*self.shared[task], self.own, *above]
        return self.catalog.resolve(self.entry.name, task, self.scale, layers, self.where)

    def _overridden(self, task: str, point: Sequence[Layer], settings: Settings) -> dict[str, Any]:
        given = {key: value for layer in self.overrides for key, value in layer.values.items()}
        if not given:
            return {}
        try:
            without = setting_values(self._settings(task, point))
        except UserError:  # the file's settings are valid only together with the command line's
            without = {}
        resolved = setting_values(settings)
        return {key: value for key, value in given.items() if key in resolved and resolved[key] != without.get(key)}

    def _labels(
        self, task: str, settings: Settings, swept: dict[str, Any], overridden: dict[str, Any]
    ) -> tuple[str, str]:
        """The label as the file means it, and the label that is true of the resolved settings."""
        algorithm, own = self.catalog.algorithms[self.entry.name], self.own.values
        written_blind = not settings.blind if "blind" in overridden else settings.blind
        written = arm_label(self.entry, algorithm, written_blind, own, swept)

        if self.entry.label:  # the user's own label is taken to describe the entry's own settings
            surprises = against_the_name(algorithm, [Layer(overridden, self.where)])
            described = {*own, *swept, "blind"}
        else:
            surprises = against_the_name(algorithm, [*self.shared[task], self.own, *self.overrides])
            described = set(swept)
        shown = surprises | swept | {key: value for key, value in overridden.items() if key in described}
        return written, arm_label(self.entry, algorithm, settings.blind, own, shown)


def expand(
    file: ExperimentFile, path: Path, catalog: Catalog, scale: Scale, overrides: Sequence[Layer]
) -> list[Member]:
    """Every run of an experiment, in the order of its entries, swept values, tasks and seeds.

    Sequential seeds are all there, and a tuned arm's runs are `Untuned`. `next_runs` fits both to the results.
    """
    scaled = file.scales.get(scale, ScaleEntry())
    seeds = every_seed(file.seed_plan(scale))
    shared = Layer.of(file.settings, str(path), "settings.")
    shared_axes = read_axes(file.sweep, str(path), "sweep.")
    shared_space = read_space(file.tune.space if file.tune else {}, str(path), "tune.space.")
    of_scale = _scale_layers(file, path, catalog, scale)

    plans: list[tuple[_Resolver, Axes, list[Axes]]] = []
    for index, entry in enumerate(file.algorithms):
        prefix = f"algorithms.{index}"
        tasks = _tasks(entry, scaled.tasks or file.tasks, catalog, scale, path, index)
        layers = {
            task: [shared, *(of_scale[key] for key in ("", task.partition("/")[0], task) if key in of_scale)]
            for task in tasks
        }
        own = Layer.of(entry.settings, str(path), f"{prefix}.settings.")
        own_axes = read_axes(entry.sweep, str(path), f"{prefix}.sweep.")
        for key in own_axes.keys() & own.values.keys():
            raise own.error(key, "this entry also sweeps it. Keep the setting or the sweep.")
        spaces = shared_space, read_space(entry.space, str(path), f"{prefix}.space.")
        resolver = _Resolver(entry, f"{path}: {prefix}", catalog, scale, layers, own, overrides, *spaces)
        plans.append((resolver, own_axes, grids(shared_axes | own_axes, resolver.resolve)))

    tune = file.tune_at(scale)
    count = (len(seeds) + (tune.trials * len(tune.seeds) if tune else 0)) * sum(
        len(resolver.shared) * math.prod(map(len, grid.values())) for resolver, _, parts in plans for grid in parts
    )
    if count > MOST_RUNS:
        raise UserError(f"{path}: this makes {count:,} runs, and a study may have {MOST_RUNS:,}. Split it up.")
    if count == 0:
        raise UserError(f"{path}: tasks: no entry of `algorithms` has a task of its suites. List some.")

    members: list[Member] = []
    for resolver, own_axes, parts in plans:
        points = [point for grid in parts for point in product(*grid.values())]
        of_entry = [member for point in points for member in resolver.members(point, seeds)]
        if of_entry:
            _refuse_unused(resolver.own, own_axes, of_entry[:: len(seeds)])
        members += of_entry
    first_seeds = members[:: len(seeds)]
    _refuse_unused(shared, shared_axes, first_seeds)
    check_tuning(file, path, [member.search for member in first_seeds if member.search], overrides)
    _refuse_equal_labels([(member.written_label, member.run.task) for member in first_seeds], path)
    if not file.allow_identical_arms:
        _refuse_identical_arms(first_seeds, path, overrides)
    _refuse_equal_labels([(member.label, member.run.task) for member in first_seeds], path)
    return members


def listed_tasks(file: ExperimentFile) -> list[str]:
    """The tasks that the file gives its entries, before a scale replaces or cuts them."""
    tasks = (task for entry in file.algorithms for task in _of_its_suites(entry, entry.tasks or file.tasks or []))
    return list(dict.fromkeys(tasks))


def _scale_layers(file: ExperimentFile, path: Path, catalog: Catalog, scale: Scale) -> dict[str, Layer]:
    """This scale's settings by suite or task, and under "" those for all. The other scales' are checked too."""
    layers: dict[Scale, dict[str, Layer]] = {}
    for name, entry in file.scales.items():
        layers[name] = {"": Layer.of(entry.settings, str(path), f"scales.{name}.settings.")}
        for key, settings in entry.suites.items():
            if "/" in key:
                catalog.check_task(key, f"{path}: scales.{name}.suites")
            else:
                _check_suite(key, catalog, f"{path}: scales.{name}.suites")
            layers[name][key] = Layer.of(settings, str(path), f"scales.{name}.suites.{key}.")
    return layers.get(scale, {})


def _tasks(
    entry: ArmEntry, common: list[str] | None, catalog: Catalog, scale: Scale, path: Path, index: int
) -> list[str]:
    """An entry's tasks at this scale, grouped by suite."""
    where = f"{path}: algorithms.{index}.tasks" if entry.tasks else f"{path}: tasks"
    tasks = entry.tasks or common
    if not tasks:
        raise UserError(f"{where}: {entry.name} has no task. List tasks for the experiment, or in its entry.")
    for suite in entry.suites or []:
        _check_suite(suite, catalog, f"{path}: algorithms.{index}.suites")
    for task in tasks:
        catalog.check_task(task, where)
    by_suite: dict[str, list[str]] = {}
    for task in _of_its_suites(entry, tasks):
        by_suite.setdefault(task.partition("/")[0], []).append(task)
    limit = SMOKE_LIMIT if scale == "smoke" else None
    return [task for of_suite in by_suite.values() for task in of_suite[:limit]]


def _of_its_suites(entry: ArmEntry, tasks: list[str]) -> list[str]:
    return [task for task in tasks if entry.suites is None or task.partition("/")[0] in entry.suites]


def _check_suite(suite: str, catalog: Catalog, where: str) -> None:
    catalog.refuse_broken(suite)
    if suite not in catalog.suites:
        raise UserError(f"{where}: unknown suite '{suite}'. {suggest(suite, catalog.suites)}")


def _refuse_unused(layer: Layer, axes: Axes, members: Sequence[Member]) -> None:
    """Each setting and each swept key must change at least one of the runs that it applies to."""
    settings = [member.run.settings for member in members]
    for checked in (layer, *(layers[0] for layers in axes.values())):
        refuse_unused(checked, settings)


def _refuse_equal_labels(labels_and_tasks: Sequence[tuple[str, str]], path: Path) -> None:
    """Entries may share a label, and so form one arm, only on different tasks."""
    seen: set[tuple[str, str]] = set()
    for label, task in labels_and_tasks:
        if (label, task) in seen:
            raise UserError(f"{path}: algorithms: two entries on {task} are both called '{label}'. Give one a label.")
        seen.add((label, task))


def _refuse_identical_arms(members: Sequence[Member], path: Path, overrides: Sequence[Layer]) -> None:
    """Two labels for the same runs would show a difference that was never tried."""
    arms: dict[str, list[Member]] = {}
    for member in members:
        arms.setdefault(member.written_label, []).append(member)
    labels: dict[frozenset[str], str] = {}
    for label, own in arms.items():
        first = labels.setdefault(frozenset(member.run.id for member in own), label)
        if first == label:
            continue
        problem = f"{path}: algorithms: '{first}' and '{label}' resolve to the same runs"
        both = [*arms[first], *own]
        if key := _overridden_difference(both):
            source = next(layer.source for layer in reversed(overrides) if key in layer.values)
            raise UserError(f"{problem}, as {source} sets {key} for both. Remove that setting, or one of the arms.")
        raise UserError(f"{problem}. Change or remove one, or add allow_identical_arms: true.")


def _overridden_difference(members: Sequence[Member]) -> str | None:
    """A setting that told these runs apart until the command line replaced it."""
    for member in members:
        for key in member.overridden:
            if any(key in other.own_keys or key not in other.overridden for other in members):
                return key
    return None
