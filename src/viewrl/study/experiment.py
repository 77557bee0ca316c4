"""An experiment file, resolved into runs at one scale."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from viewrl.core.errors import UserError, suggest
from viewrl.core.registry import suite_card
from viewrl.core.schema import validate
from viewrl.core.yaml_io import read_yaml
from viewrl.runs.derived import Inspection, applies
from viewrl.runs.spec import RunSpec, Scale
from viewrl.study.catalog import Catalog
from viewrl.study.claims import Claim, claim_names
from viewrl.study.experiment_file import Benchmark, ExperimentFile
from viewrl.study.external import ExternalRun, read_external
from viewrl.study.labels import setting_values
from viewrl.study.layers import Layer
from viewrl.study.layout_checks import check_layout
from viewrl.study.members import MOST_RUNS, Member, expand, listed_tasks
from viewrl.study.outputs import with_companions
from viewrl.study.published import PublishedFile, read_published
from viewrl.study.relabelling import relabelled, with_resolved_labels
from viewrl.study.seeds import SeedCounts, SequentialSeeds
from viewrl.study.tuning import Tuning

__all__ = ["MOST_RUNS", "Experiment", "Member", "load_experiment"]


@dataclass(frozen=True)
class Experiment:
    """An experiment resolved at one scale."""

    path: Path
    file: ExperimentFile
    scale: Scale
    members: list[Member]
    published: dict[str, PublishedFile] = field(default_factory=dict)
    external: list[ExternalRun] = field(default_factory=list)
    external_notes: list[str] = field(default_factory=list)  # how the external files were read
    tunings: list[Tuning] = field(default_factory=list)  # of the arms that are tuned
    later: list[Member] = field(default_factory=list)  # the sequential seeds that a later look may ask for
    seed_counts: SeedCounts = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The file's name, without its suffix."""
        return self.path.stem

    @property
    def description(self) -> str:
        """One line on what the experiment is about."""
        return self.file.description or ""

    @cached_property
    def labels(self) -> list[str]:
        """The labels of its own arms, and then those of the external ones."""
        return list(dict.fromkeys([*(member.label for member in self.members), *(run.label for run in self.external)]))

    @property
    def published_labels(self) -> list[str]:
        """The labels of the published scores that it shows."""
        return list(dict.fromkeys(file.label(row) for file in self.published.values() for row in file.rows))

    @property
    def sequential(self) -> SequentialSeeds | None:
        """Its looks, unless its seeds are fixed."""
        plan = self.file.seed_plan(self.scale)
        return plan if isinstance(plan, SequentialSeeds) else None

    @cached_property
    def named_claims(self) -> dict[str, Claim]:
        """Its claims by their names."""
        return dict(zip(claim_names(self.file.claims), self.file.claims, strict=True))

    @property
    def trial_runs(self) -> list[RunSpec]:
        """The runs of every trial that has been proposed."""
        return [run for tuning in self.tunings for trial in tuning.trials for run in trial.runs]

    @property
    def references(self) -> dict[str, str]:
        """The labels of its `floor` and its `ceiling`, as far as it has them."""
        named = {"floor": self.file.floor, "ceiling": self.file.ceiling}
        return {role: label for role, label in named.items() if label}

    @property
    def claimed_inspection(self) -> Inspection | None:
        """What its verdicts need from inspect jobs."""
        return "generalization" if any(claim.under for claim in self.file.claims) else None

    @cached_property
    def relabelled(self) -> dict[str, str]:
        """For each label that the resolved settings made untrue, the label that its arm has instead."""
        return relabelled(self.members)

    @cached_property
    def overridden(self) -> dict[str, Any]:
        """The settings that the command line changed in any of its runs."""
        return {key: value for member in self.members for key, value in member.overridden.items()}

    @property
    def has_paper_budget(self) -> bool:
        """Whether its scores are taken where published ones are: at `paper` scale, with the file's own budget."""
        return self.scale == "paper" and "steps" not in self.overridden

    @cached_property
    def tasks(self) -> list[str]:
        """The tasks that have runs at this scale."""
        return list(dict.fromkeys(member.run.task for member in self.members))

    @cached_property
    def omitted_tasks(self) -> list[str]:
        """The tasks that the file lists and this scale leaves out."""
        return [task for task in listed_tasks(self.file) if task not in self.tasks]

    @property
    def benchmarks(self) -> list[Benchmark]:
        """The file's benchmarks on the suites that have runs, and then each other suite at the end of its budget."""
        suites = dict.fromkeys(task.partition("/")[0] for task in self.tasks)
        named = [benchmark for benchmark in self.file.benchmarks if benchmark.suite in suites]
        covered = {benchmark.suite for benchmark in named}
        return named + [Benchmark(name=suite, suite=suite) for suite in suites if suite not in covered]

    @property
    def external_files(self) -> list[Path]:
        """Every file of other people's scores that it reads."""
        return [file for entry in self.file.external for file in entry.files(self.path.parent)]


def load_experiment(path: Path, catalog: Catalog, scale: Scale, overrides: Sequence[Layer] = ()) -> Experiment:
    """Read, check and expand into runs. `overrides` come from the command line."""
    file = validate(ExperimentFile, read_yaml(path), str(path))
    if file.tune:
        file = file.model_copy(update={"outputs": with_companions([*file.outputs, "tuning"])})
    elif any(output.startswith("tuning") for output in file.outputs):
        raise UserError(f"{path}: outputs: 'tuning' needs the key tune.")
    members = expand(file, path, catalog, scale, overrides)
    published = {
        suite: read_published(catalog.root, suite, wanted, f"{path}: published.{suite}")
        for suite, wanted in file.published.items()
    }
    external = read_external(file.external, path, _budgets(members), catalog, {member.label for member in members})
    file = with_resolved_labels(file, relabelled(members))
    experiment = Experiment(path, file, scale, members, published, external.runs, external.notes)
    for label in set(experiment.labels).intersection(experiment.published_labels):
        raise UserError(f"{path}: published: an arm is called '{label}' too. Give the arm another label.")
    for key, named in {"baseline": file.baseline, **experiment.references}.items():
        if named:
            _check_arm(named, experiment.labels, f"{path}: {key}")
    if file.floor and file.floor == file.ceiling:
        raise UserError(f"{path}: ceiling: '{file.floor}' is the floor too. Name another arm.")
    _check_distractions(experiment)
    _check_benchmarks(experiment, catalog)
    _check_panels(experiment)
    _check_claims(experiment, catalog)
    if experiment.sequential and not file.claims:
        raise UserError(f"{path}: seeds: more seeds are added only for open claims. Add a claim, or list the seeds.")
    _check_tuning_metric(experiment, catalog)
    check_layout(experiment)
    return experiment


def _budgets(members: Sequence[Member]) -> dict[str, int]:
    """The step at which external curves are read on each task: the smallest budget that any arm has there."""
    budgets: dict[str, int] = {}
    for run in (member.run for member in members):
        budgets[run.task] = min(run.settings.steps, budgets.get(run.task, run.settings.steps))
    return budgets


def _check(name: str, known: Collection[str], what: str, where: str) -> None:
    if name not in known:
        raise UserError(f"{where}: unknown {what} '{name}'. {suggest(name, known)}")


def _check_arm(label: str, labels: Collection[str], where: str) -> None:
    if label not in labels and (swept := sorted(each for each in labels if each.startswith(f"{label}, "))):
        raise UserError(f"{where}: unknown arm '{label}'. Name it with its swept values, in quotes: '{swept[0]}'.")
    _check(label, labels, "arm", where)


def _check_benchmarks(experiment: Experiment, catalog: Catalog) -> None:
    benchmarks = experiment.file.benchmarks
    for index, benchmark in enumerate(benchmarks):
        where = f"{experiment.path}: benchmarks.{index}"
        _check(benchmark.suite, catalog.suites, "suite", where)
        if benchmark.name in catalog.suites and benchmark.name != benchmark.suite:
            raise UserError(f"{where}.name: '{benchmark.name}' is another suite's name. Choose a name of its own.")
        for earlier in benchmarks[:index]:
            if earlier.name == benchmark.name:
                raise UserError(f"{where}.name: two benchmarks are called '{benchmark.name}'. Rename one.")
            if (earlier.suite, earlier.share) == (benchmark.suite, benchmark.share):
                raise UserError(f"{where}: '{earlier.name}' has the same suite and share. Keep one of the two.")
        for run in (member.run for member in experiment.members if member.run.suite == benchmark.suite):
            step, evaluation = round(benchmark.share * run.settings.steps), run.settings.evaluation
            if benchmark.share < 1 and (step % evaluation.every or not evaluation.episodes):
                raise UserError(
                    f"{where}: {run.task} has no evaluation at step {step}. Make evaluation.every divide it."
                )


def _check_tuning_metric(experiment: Experiment, catalog: Catalog) -> None:
    """Whether a user's own environment reports success is not known before it runs."""
    if not (tune := experiment.file.tune):
        return
    for task in experiment.tasks:
        suite = catalog.suites[task.partition("/")[0]]
        if not tune.metric and not suite.score.bounds(task):
            raise UserError(
                f"{experiment.path}: tune: no reference scores normalise {task}. Add 'metric: return' to it."
            )
        if tune.metric not in (None, "return") and suite.score.metric == "return" and not (suite.open or suite.base):
            raise UserError(f"{experiment.path}: tune.metric: {task} has no {tune.metric}. Choose return.")


def _check_distractions(experiment: Experiment) -> None:
    """What is asked about generalisation must be possible for some run."""
    file, runs = experiment.file, {id(member.run.settings): member.run for member in experiment.members}.values()
    if "generalization" in file.outputs and not any(applies("generalization", run) for run in runs):
        raise UserError(
            f"{experiment.path}: outputs: 'generalization' needs an arm that sees a task with distractions."
        )
    for index, claim in enumerate(file.claims):
        if not claim.condition:
            continue
        where, name = f"{experiment.path}: claims.{index}.under", claim.condition[0]
        if not any(name in suite_card(run.suite, run.settings.plugin).distractions(run.settings) for run in runs):
            raise UserError(f"{where}: no task of this experiment has the distraction '{name}'. Choose another.")
        if any(each.name == claim.benchmark and each.share < 1 for each in file.benchmarks):
            raise UserError(f"{where}: runs are played at the end of their budget, and '{claim.benchmark}' is earlier.")


def _check_panels(experiment: Experiment) -> None:
    file = experiment.file
    if "panels" in file.outputs and not file.panels:
        raise UserError(f"{experiment.path}: outputs: 'panels' needs a list under the key panels.")
    settings = {member.label: member.run.settings for member in experiment.members}
    for index, panel in enumerate(file.panels):
        where = f"{experiment.path}: panels.{index}"
        for label in panel.arms:
            _check_arm(label, settings, f"{where}.arms")
        if panel.style == "line":
            values = (item for label in panel.arms for item in setting_values(settings[label]).items())
            numeric = {key for key, value in values if type(value) in (int, float)}
            _check(panel.key or "", numeric, "numeric setting", f"{where}.key")


def _check_claims(experiment: Experiment, catalog: Catalog) -> None:
    file = experiment.file
    labels = {*experiment.labels, *experiment.relabelled, *file.not_implemented}
    suites = {suite: suite for suite in catalog.suites} | {each.name: each.suite for each in file.benchmarks}
    for index, claim in enumerate(file.claims):
        where = f"{experiment.path}: claims.{index}"
        if claim.name and claim.name in (earlier.name for earlier in file.claims[:index]):
            raise UserError(f"{where}.name: two claims are called '{claim.name}'. Rename one.")
        for label in (*claim.arm, *claim.against):
            _check_arm(label, labels, where)
        if claim.benchmark:
            _check(claim.benchmark, suites, "benchmark", f"{where}.benchmark")
        for task in claim.tasks or []:
            catalog.check_task(task, f"{where}.tasks")
            if claim.benchmark and task.partition("/")[0] != suites[claim.benchmark]:
                raise UserError(
                    f"{where}.tasks: {task} is not part of the benchmark '{claim.benchmark}'. "
                    "Remove the task, or the key benchmark."
                )
