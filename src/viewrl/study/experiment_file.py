"""An experiment file: which algorithms meet which tasks and seeds, what is drawn, and what is claimed."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from viewrl.core.schema import Model
from viewrl.runs.spec import Scale, Seed
from viewrl.study.claims import Claim
from viewrl.study.outputs import Output

T = TypeVar("T")


def _distinct(items: list[T]) -> list[T]:
    if not items:
        raise ValueError("the list is empty. Give at least one entry.")
    for index, item in enumerate(items):
        if item in items[:index]:
            raise ValueError(f"{item!r} is listed twice. Keep one.")
    return items


Distinct = AfterValidator(_distinct)
Names = Annotated[list[str], Distinct]
Seeds = Annotated[list[Seed], Distinct]
Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) in (int, float) else value)]


class ArmEntry(Model):
    """An entry of `algorithms`. A bare name stands for `{name: NAME}`."""

    name: str
    label: Annotated[Text, Field(min_length=1)] | None = None
    tasks: Names | None = None
    suites: Names | None = None  # keep only these suites' tasks
    settings: dict[str, Any] = {}
    cells: dict[str, Text] = {}  # what the `statistics` table says of it, by column
    published: dict[Literal["median", "iqm", "mean", "gain"], float] = {}


class ScaleEntry(Model):
    """An experiment's changes at one scale."""

    tasks: Names | None = None
    seeds: Seeds | None = None
    settings: dict[str, Any] = {}
    suites: dict[str, dict[str, Any]] = {}  # settings for one suite's tasks


class Benchmark(Model):
    """A suite's scores after a share of the budget. Its name is shown at `paper` scale only."""

    name: str
    suite: str
    share: Annotated[float, Field(gt=0, le=1)] = 1.0


class Panel(Model):
    """Of the `panels` figure: a line over the values of the setting `key`, bars, or every run."""

    title: str
    arms: Names
    style: Literal["line", "bars", "runs"] = "bars"
    key: str | None = None


class External(Model):
    """A file of per-run scores or curves, whose algorithms join the experiment as arms."""

    file: str
    suffix: str = " (external)"  # added to their labels


class ExperimentFile(Model):
    """`config/experiments/NAME.yaml`, or a user's copy of one."""

    description: str | None = None
    standalone: bool = False  # runs only when it is named: it is not part of `all` or of a group
    algorithms: Annotated[
        list[Annotated[ArmEntry, BeforeValidator(lambda entry: {"name": entry} if isinstance(entry, str) else entry)]],
        Field(min_length=1),
    ]
    tasks: Names | None = None
    seeds: Seeds
    settings: dict[str, Any] = {}
    sweep: dict[str, Annotated[list[Any], Distinct]] = {}
    scales: dict[Scale, ScaleEntry] = {}
    outputs: Annotated[list[Output], Distinct] = ["curves", "intervals"]
    benchmarks: list[Benchmark] = []
    panels: list[Panel] = []
    baseline: str | None = None  # the arm over which `statistics` gives each relative gain
    published: dict[str, dict[str, str]] = {}  # by suite: algorithms of config/published, each with its source
    external: list[
        Annotated[External, BeforeValidator(lambda entry: {"file": entry} if isinstance(entry, str) else entry)]
    ] = []
    claims: list[Claim] = []
    not_implemented: list[str] = []  # labels that claims may name although no arm has them
