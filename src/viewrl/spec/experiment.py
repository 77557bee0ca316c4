"""An experiment file: which algorithms meet which tasks and seeds, and what is drawn from them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from viewrl.spec.catalog import Catalog
from viewrl.spec.errors import UserError
from viewrl.spec.layers import Layer, refuse_unused
from viewrl.spec.run import RunSpec, Scale, Seed
from viewrl.spec.schema import Model, validate
from viewrl.spec.settings import Settings
from viewrl.spec.yaml_io import read_yaml

T = TypeVar("T")
Output = Literal["curves", "intervals"]

_SMOKE_LIMIT = 2  # seeds, and tasks per suite


def _distinct(items: list[T]) -> list[T]:
    if not items:
        raise ValueError("the list is empty. Give at least one entry.")
    for index, item in enumerate(items):
        if item in items[:index]:
            raise ValueError(f"{item!r} is listed twice. Keep one.")
    return items


Distinct = AfterValidator(_distinct)


class ArmEntry(Model):
    """An entry of `algorithms`. A bare name stands for `{name: NAME}`."""

    name: str
    label: Annotated[str, Field(min_length=1)] | None = None
    tasks: Annotated[list[str], Distinct] | None = None
    settings: dict[str, Any] = {}


class ExperimentFile(Model):
    """`config/experiments/NAME.yaml`, or a user's copy of one."""

    description: str | None = None
    algorithms: Annotated[
        list[Annotated[ArmEntry, BeforeValidator(lambda entry: {"name": entry} if isinstance(entry, str) else entry)]],
        Field(min_length=1),
    ]
    tasks: Annotated[list[str], Distinct] | None = None
    seeds: Annotated[list[Seed], Distinct]
    settings: dict[str, Any] = {}
    sweep: dict[str, Annotated[list[Any], Distinct]] = {}
    outputs: Annotated[list[Output], Distinct] = ["curves", "intervals"]


@dataclass(frozen=True)
class Member:
    """A run, and the label of the arm that it counts for."""

    label: str
    run: RunSpec


@dataclass(frozen=True)
class Experiment:
    """An experiment resolved at one scale."""

    name: str
    description: str
    scale: Scale
    outputs: list[Output]
    members: list[Member]


def load_experiment(path: Path, catalog: Catalog, scale: Scale, overrides: Sequence[Layer] = ()) -> Experiment:
    """Read, check and expand into runs. `overrides` come from the command line."""
    file = validate(ExperimentFile, read_yaml(path), str(path))
    shared = Layer.of(file.settings, str(path), "settings.")
    seeds = file.seeds[:_SMOKE_LIMIT] if scale == "smoke" else file.seeds
    members: list[Member] = []
    for index, arm in enumerate(file.algorithms):
        key = f"algorithms.{index}"
        own = Layer.of(arm.settings, str(path), f"{key}.settings.")
        tasks = _tasks(file, arm, catalog, scale, f"{path}: {key}.tasks" if arm.tasks else f"{path}: tasks")
        for point in _sweep(file, path):
            resolved: list[Settings] = []
            for task in tasks:
                settings = catalog.resolve(arm.name, task, scale, [shared, own, point, *overrides], f"{path}: {key}")
                label = _label(arm.label or catalog.algorithms[arm.name].label + " (blind)" * settings.blind, point)
                runs = (RunSpec(algorithm=arm.name, task=task, seed=s, scale=scale, settings=settings) for s in seeds)
                members += [Member(label, run) for run in runs]
                resolved.append(settings)
            refuse_unused(own, resolved)
            refuse_unused(point, resolved)
    refuse_unused(shared, [member.run.settings for member in members])
    for (label, task, _), count in Counter((m.label, m.run.task, m.run.seed) for m in members).items():
        if count > 1:
            raise UserError(f"{path}: algorithms: two entries on {task} are both called '{label}'. Give one a label.")
    return Experiment(path.stem, file.description or "", scale, file.outputs, members)


def _tasks(file: ExperimentFile, arm: ArmEntry, catalog: Catalog, scale: Scale, where: str) -> list[str]:
    tasks = arm.tasks or file.tasks
    if not tasks:
        raise UserError(f"{where}: {arm.name} has no task. List tasks for the experiment, or in its entry.")
    by_suite: dict[str, list[str]] = {}
    for task in tasks:
        catalog.check_task(task, where)
        by_suite.setdefault(task.partition("/")[0], []).append(task)
    return [task for same in by_suite.values() for task in (same[:_SMOKE_LIMIT] if scale == "smoke" else same)]


def _sweep(file: ExperimentFile, path: Path) -> Iterator[Layer]:
    """Every combination of the swept values; one empty layer if there is no sweep."""
    for values in product(*file.sweep.values()):
        yield Layer.of(dict(zip(file.sweep, values, strict=True)), str(path), "sweep.")


def _label(name: str, point: Layer) -> str:
    return ", ".join([name, *(f"{key}={value}" for key, value in point.values.items())])
