"""An experiment file: which algorithms meet which tasks and seeds, what is drawn, and what is claimed."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from viewrl.core.schema import Text
from viewrl.experiments.schema.claims import Claim, Labels
from viewrl.experiments.schema.external import ExternalEntry
from viewrl.experiments.schema.fields import (
    Distinct,
    Entry,
    Names,
    OneItemOrList,
    OneNameOrList,
    Sweep,
    WithoutEmptyValues,
)
from viewrl.experiments.schema.layout import Layouts
from viewrl.experiments.schema.outputs import Output, with_companions
from viewrl.experiments.schema.seeds import SeedPlan, every_seed
from viewrl.experiments.schema.tune import Space, Tune
from viewrl.runs.spec import Scale

SMOKE_LIMIT = 2  # seeds, tasks per suite, and trials


def _name_as_entry(value: object) -> object:
    return {"name": value} if isinstance(value, str) else value


class ArmEntry(Entry):
    """An entry of `algorithms`. It makes one arm, or one for each combination of the values that are swept."""

    name: str
    """The algorithm, from `viewrl list`."""
    label: Annotated[Text, Field(min_length=1)] | None = None
    """The arm's name in figures, tables and claims. `{key}` stands for the value of a setting that the entry sets or
    sweeps. Entries on different tasks may share a label, and then form one arm."""
    tasks: Names | None = None
    """Its own tasks, in place of the experiment's."""
    suites: Names | None = None
    """Keep only the tasks of these suites."""
    settings: dict[str, Any] = {}
    """Settings for this entry only."""
    sweep: Sweep = {}
    """Values to try for this entry only. They replace the experiment's for the same key."""
    space: Space = {}
    """What `tune` searches for this entry, besides the shared space."""
    cells: Annotated[dict[Text, Text], WithoutEmptyValues] = {}
    """Its text in extra columns of the table `statistics`, by column."""
    published: Annotated[dict[Literal["median", "iqm", "mean", "gain"], float], WithoutEmptyValues] = {}
    """Its published `median`, `iqm`, `mean` or `gain`, for that table."""


class ScaleEntry(Entry):
    """An experiment's changes at one scale."""

    tasks: Names | None = None
    """Other tasks at this scale."""
    seeds: SeedPlan | None = None
    """Other seeds at this scale."""
    settings: dict[str, Any] = {}
    """Further settings at this scale."""
    suites: Annotated[dict[str, dict[str, Any]], WithoutEmptyValues] = {}
    """Further settings for a suite or a task, such as `dmc` or `dmc/walker-walk`. A task overrides its suite."""


class Benchmark(Entry):
    """A suite's scores after a share of the budget. Its name is shown at `paper` scale only."""

    name: Text
    """Its name, such as `DMC-100k`."""
    suite: str
    """The suite whose tasks it scores."""
    share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The share of the budget after which they are scored."""


class Panel(Entry):
    """One panel of the `panels` figure: a line over the values of the setting `key`, bars, or every run."""

    title: Text
    """The panel's title."""
    arms: Annotated[Labels, Distinct]
    """The labels of its arms."""
    style: Literal["line", "bars", "runs"] = "bars"
    """A line over the values of `key`, a bar for each arm, or every run."""
    key: str | None = None
    """The setting along a line's axis."""


class ExperimentFile(Entry):
    """`config/experiments/NAME.yaml`, or a user's own."""

    description: Text | None = None
    """One line for the report."""
    paper: Text | None = None
    """The paper whose sections the claims cite."""
    reproduces: Text | None = None
    """The figure or table of that paper that it repeats, such as `Figure 2`."""
    standalone: bool = False
    """If true, it runs only when it is named, and is no part of `all` or of a group."""
    algorithms: Annotated[
        list[Annotated[ArmEntry, BeforeValidator(_name_as_entry)]], OneNameOrList, Field(min_length=1)
    ]
    """The entries: each an algorithm's name, or a block with the keys of the next table."""
    allow_identical_arms: bool = False
    """Permit two labels for the same runs. They are refused otherwise, since they would show a difference that was
    never tried."""
    tasks: Names | None = None
    """The tasks of every entry that lists none of its own."""
    seeds: SeedPlan
    """Every seed as a list, or a block for sequential seeds. `seeds: 5` is refused, since it could be a count or a
    seed."""
    tune: Tune | None = None
    """Tune all arms equally before they are compared."""
    settings: dict[str, Any] = {}
    """Settings for all entries."""
    sweep: Sweep = {}
    """By setting, the values to try on every entry that uses it. All entries use `env`, `pixels` and `encoder`."""
    scales: Annotated[dict[Scale, ScaleEntry], WithoutEmptyValues] = {}
    """Changes at `smoke`, `laptop` or `paper` scale."""
    outputs: Annotated[list[Output], OneNameOrList, Distinct, AfterValidator(with_companions)] = [
        "curves",
        "intervals",
    ]
    """The figures and tables to make."""
    layout: Layouts = Layouts()
    """How they look."""
    benchmarks: list[Benchmark] = []
    """Named scores of a suite, such as `{name: DMC-100k, suite: dmc, share: 0.2}`."""
    panels: list[Panel] = []
    """The panels of the output `panels`."""
    baseline: Text | None = None
    """The arm over which the table `statistics` gives each gain."""
    floor: Text | None = None
    """The arm that is drawn as a line below the others: usually a blind one."""
    ceiling: Text | None = None
    """Likewise above them: usually one that reads the true state. The report warns of a task on which it does not beat
    the floor."""
    published: Annotated[dict[str, dict[Text, Names]], WithoutEmptyValues] = {}
    """Published means from `config/published` to show beside the runs, as in `{atari: {DER: [playvirtual, mlr]}}`,
    which names two sources. They have the papers' budgets, and take no part in gains or claims."""
    external: Annotated[list[ExternalEntry], OneItemOrList] = []
    """Files of other people's scores, whose algorithms join as arms."""
    claims: list[Claim] = []
    """What the runs are to test."""
    not_implemented: Labels = []
    """Labels that claims may name although no arm has them."""

    def seed_plan(self, scale: Scale) -> SeedPlan:
        """The seeds at a scale. `smoke` has two at most, and so cannot add any."""
        plan = self.scales.get(scale, ScaleEntry()).seeds or self.seeds
        return every_seed(plan)[:SMOKE_LIMIT] if scale == "smoke" else plan

    def tune_at(self, scale: Scale) -> Tune | None:
        """The tuning at a scale. `smoke` has two trials at most, on one seed."""
        if self.tune and scale == "smoke":
            few = {"trials": min(self.tune.trials, SMOKE_LIMIT), "seeds": self.tune.seeds[:1]}
            return self.tune.model_copy(update=few)
        return self.tune
