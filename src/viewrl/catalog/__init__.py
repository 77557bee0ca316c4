"""The algorithms and suites in `config/`, and how they resolve into a run's settings."""

import keyword
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from viewrl.catalog.overrides import Layer, last_setter, merge
from viewrl.catalog.renaming import under_own_name
from viewrl.core import registry
from viewrl.core.env_settings import Camera
from viewrl.core.errors import UserError, suggest
from viewrl.core.places import CONFIG, config_files
from viewrl.core.plugins.files import NAME, plugin_folders
from viewrl.core.schema import Model, Positive, validate
from viewrl.core.settings import PLAIN, Settings
from viewrl.core.yaml_io import read_yaml
from viewrl.runs.spec import RunSpec, Scale

# `smoke` only shortens `laptop`, so that the tests run the networks that really learn.
_SCALE_LAYERS: dict[Scale, list[Scale]] = {"paper": ["paper"], "laptop": ["laptop"], "smoke": ["laptop", "smoke"]}
_PLAIN_RGB = Layer({"env.color": "rgb", "pixels.background": False, "pixels.differences": False}, "encoder.pretrained")

CardName = Annotated[str, AfterValidator(lambda name: name.replace("-", "_"))]  # as a section of the settings has it
Color = Annotated[str, Field(pattern="^#[0-9A-Fa-f]{6}$")]


class Block(Model):
    """Settings for a whole suite, then for single tasks."""

    settings: dict[str, Any] = {}
    tasks: dict[str, dict[str, Any]] = {}


class ScaledBlock(Block):
    """A block, then its changes at each scale."""

    scales: dict[Scale, Block] = {}


class Score(Model):
    """What is aggregated over a suite's tasks: the mean of `metric` in the last evaluation, over `divisor`."""

    metric: Literal["return", "success", "final_success"] = "return"
    divisor: Positive = 1.0
    return_range: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None  # of any episode, if known
    references: dict[str, Annotated[list[float], Field(min_length=2, max_length=2)]] = {}  # a task's 0 and 1

    def bounds(self, task: str) -> tuple[float, float] | None:
        """The values of the metric that count as 0 and as 1, if the task has any."""
        if not self.references:
            return 0.0, self.divisor
        pair = self.references.get(task.partition("/")[2])
        return (pair[0], pair[1]) if pair else None

    @property
    def name(self) -> str:
        """What tables call this score."""
        if self.references:
            return "human-normalised score"
        return self.metric + (f" / {self.divisor:g}" if self.divisor != 1 else "")


class SuiteFile(ScaledBlock):
    """`config/suites/NAME.yaml`."""

    description: str
    learner: CardName | None = None
    score: Score = Score()
    names: list[str]
    base: str | None = None  # a suite whose settings, and the algorithms' settings for it, lie just below this one's
    camera_names: list[str] = []  # of its own `env.cameras`
    too_hard_for_laptop: list[str] = []  # tasks that those settings do not solve even from the true state
    open: bool = False  # any other name is a task too
    on_learner: dict[CardName, ScaledBlock] = {}  # for every algorithm on that learner, just above the suite's own


class AlgorithmFile(Model):
    """`config/algorithms/NAME.yaml`. With `base`, each of its layers lies just above that algorithm's."""

    description: str
    label: str
    citation: str | None = None  # the title of its paper, if that is not its method's or its learner's
    color: Color | None = None  # in every figure
    base: str | None = None
    learners: Annotated[list[CardName], Field(min_length=1)]
    settings: dict[str, Any] = {}
    on_learner: dict[CardName, dict[str, Any]] = {}
    suites: dict[str, ScaledBlock] = {}


def check_plugin_name(name: str, where: str) -> None:
    """A plugin's name becomes an attribute of the settings, so it must be free."""
    section = name.replace("-", "_")
    if not NAME.fullmatch(name):
        raise UserError(f"{where}: a plugin's name starts with a letter, and has up to 40 of a-z, 0-9, - and _.")
    reserved = {*dir(Settings), *Settings.model_fields, *registry.built_in_sections(), *registry.built_in("suites")}
    if section in reserved or keyword.iskeyword(section):
        raise UserError(f"{where}: the name '{name}' has a meaning in viewrl or in Python already. Choose another.")


def _check_card(find: Callable[[str], object], name: str, where: str) -> None:
    try:
        find(name)
    except UserError as error:
        raise UserError(f"{where}: {error}") from None


class Catalog:
    """Reads and checks every algorithm and suite file, used or not: viewrl's, those under `root`, and plugins'."""

    def __init__(self, root: Path = CONFIG) -> None:
        self.root = root
        self.suites: dict[str, SuiteFile] = {}
        self.algorithms: dict[str, AlgorithmFile] = {}
        self._layers: dict[tuple[str, ...], Layer] = {}  # by owner ("" for the suite), suite, scale and task
        self._bases: dict[tuple[str, str], Layer] = {}  # by algorithm and learner ("" for any)
        self.broken: dict[str, UserError] = {}  # by the name of the plugin's folder
        for kind, add in (("suite", self._add_suite), ("algorithm", self._add_algorithm)):
            files = config_files(root, f"{kind}s")
            for name, path in files.items():
                add(name, path, read_yaml(path))
            for folder in plugin_folders().values():
                with self._of_plugin(folder.name):
                    check_plugin_name(folder.name, str(folder))
                    if (path := folder / f"{kind}.yaml").exists():
                        if folder.name in files:
                            raise UserError(f"{path}: {files[folder.name]} has that name too. Rename one of them.")
                        validate(SuiteFile if kind == "suite" else AlgorithmFile, tree := read_yaml(path), str(path))
                        add(folder.name, path, under_own_name(tree, folder))
        self._lineages: dict[str, list[str]] = {}
        for name in list(self.algorithms):
            with self._of_plugin(name):
                self._lineages[name] = self._lineage(name)

    @contextmanager
    def _of_plugin(self, name: str) -> Iterator[None]:
        """Keep a plugin's fault for the commands that use it."""
        try:
            yield
        except UserError as error:
            is_taken = any(name in config_files(self.root, kind) for kind in ("algorithms", "suites"))
            if is_taken and name.replace("-", "_") not in plugin_folders():
                raise
            self.broken.setdefault(name, error)
            if not is_taken:
                self.algorithms.pop(name, None)
                self.suites.pop(name, None)

    def refuse_broken(self, name: str) -> None:
        """Raise the fault of the plugin that has this name, if there is one."""
        if name in self.broken:
            raise self.broken[name]

    @property
    def tasks(self) -> list[str]:
        """Every task's full name."""
        return [f"{name}/{task}" for name, suite in self.suites.items() for task in suite.names]

    def resolve(
        self, algorithm: str, task: str, scale: Scale, overrides: Sequence[Layer] = (), where: str = "command line"
    ) -> Settings:
        """Layer algorithm, suite, task, scale and `overrides`. `where` is the place that named the pair."""
        return merge(self.layers(algorithm, task, scale, overrides, where), task.partition("/")[0])

    def layers(
        self, algorithm: str, task: str, scale: Scale, overrides: Sequence[Layer] = (), where: str = "command line"
    ) -> list[Layer]:
        """What `resolve` merges, the lowest first."""
        self.refuse_broken(algorithm)
        if algorithm not in self.algorithms:
            raise UserError(f"{where}: unknown algorithm '{algorithm}'. {suggest(algorithm, self.algorithms)}")
        self.check_task(task, where)
        suite, _, name = task.partition("/")
        lineage = self._lineages[algorithm]
        setters = [*(self._bases[owner, ""] for owner in lineage), *self._suite_layers(lineage, suite, name, scale)]
        chosen = self._learner(algorithm, suite, [*setters, *overrides], where)
        keys = [(owner, learner) for owner in lineage for learner in ("", chosen.values["learner"])]
        layers = [chosen, *(self._bases[key] for key in keys if key in self._bases)]
        layers += self._suite_layers([f"on_learner.{chosen.values['learner']}", *lineage], suite, name, scale)
        backbone = last_setter([*layers, *overrides], "encoder.pretrained")
        return [*layers, *[_PLAIN_RGB] * bool(backbone and backbone[0].values["encoder.pretrained"]), *overrides]

    def task_layers(self, task: str, scale: Scale, where: str) -> list[Layer]:
        """The suite's own layers, without any algorithm's."""
        self.check_task(task, where)
        suite, _, name = task.partition("/")
        return list(self._suite_layers([], suite, name, scale))

    def runs_on(self, algorithm: str, suite: str) -> str | None:
        """The learner that an algorithm has on a suite, unless `learner` is set; None if the two do not go together."""
        allowed, usual = self.algorithms[algorithm].learners, self.suites[suite].learner
        if usual is None or usual in allowed:
            return usual or allowed[0]
        return next((name for name in allowed if registry.learner_card(name).replaces == usual), None)

    def plain_algorithm(self, suite: str) -> str:
        """An algorithm from pixels that runs on this suite and has no method."""
        task = f"{suite}/{next(iter(self.suites[suite].names), 'any')}"
        for name in sorted(self.algorithms, key=len):
            if self.runs_on(name, suite):
                settings = self.resolve(name, task, "laptop")
                if settings.representation == PLAIN and settings.sees:
                    return name
        raise UserError(f"no algorithm without a method runs on {suite}.")

    def camera_names(self, suite: str, settings: Settings) -> list[str]:
        """Empty if they have none."""
        if settings.env.views or suite not in self.suites:
            return settings.env.views
        own = self._layers["", suite, "", ""].values.get("env.cameras", [])
        return self.suites[suite].camera_names * ([Camera.model_validate(each) for each in own] == settings.env.cameras)

    def citation(self, run: RunSpec) -> str:
        """The title of the paper that defines the run's algorithm."""
        settings = run.settings
        card = settings.learner_card if settings.representation == PLAIN else settings.method_card
        return self.algorithms[run.algorithm].citation or card.citation

    def too_hard_notes(self, runs: Iterable[RunSpec]) -> list[str]:
        """A sentence on those of these runs' tasks that the `laptop` settings cannot solve, if there are any."""
        hard = {f"{name}/{task}" for name, suite in self.suites.items() for task in suite.too_hard_for_laptop}
        if not (tasks := sorted(hard & {run.task for run in runs if run.scale == "laptop"})):
            return []
        return [
            f"The laptop settings do not solve {', '.join(tasks)}, even from the simulator's true state. "
            "Expect little or no success there; docs/not-learning.md lists tasks that they do solve."
        ]

    def check_task(self, task: str, where: str) -> None:
        """Refuse a task that no suite has."""
        suite, _, name = task.partition("/")
        self.refuse_broken(suite)
        if suite in self.suites and self.suites[suite].open and re.fullmatch(r"\w[\w.:/-]{0,120}", name):
            return
        if suite not in self.suites or name not in self.suites[suite].names:
            hint = suggest(task, self.tasks)
            hint = hint if hint.endswith("?") else "`viewrl list` shows all tasks."
            raise UserError(f"{where}: unknown task '{task}'. {hint}")

    def _lineage(self, name: str) -> list[str]:
        """An algorithm's bases, the furthest first, and then itself."""
        names = [name]
        while base := self.algorithms[names[0]].base:
            where = f"{self._bases[names[0], ''].source}: base"
            self.refuse_broken(base)
            if base not in self.algorithms:
                raise UserError(f"{where}: unknown algorithm '{base}'. {suggest(base, self.algorithms)}")
            if base in names:
                raise UserError(f"{where}: '{base}' is in the end its own base. Break the circle.")
            names.insert(0, base)
        return names

    def _suite_layers(self, lineage: list[str], suite: str, task: str, scale: Scale) -> Iterator[Layer]:
        suites = [name for name in (self.suites[suite].base, suite) if name]
        for size, name, each_suite, owner in product(["", *_SCALE_LAYERS[scale]], ("", task), suites, ("", *lineage)):
            # A base's `paper` block is left out, since it would replace this suite's own budget and networks.
            if (size != "paper" or each_suite == suite) and (
                layer := self._layers.get((owner, each_suite, size, name))
            ):
                yield layer

    def _learner(self, algorithm: str, suite: str, layers: list[Layer], where: str) -> Layer:
        """The lowest layer, which sets the learner."""
        allowed = self.algorithms[algorithm].learners
        needs = f"{algorithm} runs on the {' or '.join(allowed)} learner"
        if setter := last_setter(layers, "learner"):
            if (learner := setter[0].values["learner"].replace("-", "_")) not in allowed:
                raise setter[0].error("learner", f"{needs}. Choose that, or another algorithm.")
        elif not (learner := self.runs_on(algorithm, suite)):
            fix = f"Use one of {', '.join(name for name in self.algorithms if self.runs_on(name, suite))}"
            if registry.suite_card(suite).actions in ("either", registry.learner_card(allowed[0]).actions):
                fix += f", or set learner={allowed[0]} and tune its settings yourself"
            raise UserError(
                f"{where}: {algorithm} cannot run on {suite}: {needs}, "
                f"and {suite} is set up for {self.suites[suite].learner}. {fix}."
            )
        return Layer({"learner": learner}, where)

    def _add_suite(self, name: str, path: Path, tree: Any) -> None:
        suite = self.suites[name] = validate(SuiteFile, tree, str(path))
        if suite.base and suite.base not in (others := registry.built_in("suites")):
            raise UserError(f"{path}: base: viewrl has no suite '{suite.base}'. {suggest(suite.base, others)}")
        for task in suite.too_hard_for_laptop:
            if task not in suite.names and not suite.open:
                raise UserError(f"{path}: too_hard_for_laptop: unknown task '{task}'. {suggest(task, suite.names)}")
        _check_card(registry.suite_card, name, str(path))
        if suite.learner:
            _check_card(registry.learner_card, suite.learner, f"{path}: learner")
        self._add_layers("", name, suite, str(path), "")
        for learner, block in suite.on_learner.items():
            _check_card(registry.learner_card, learner, f"{path}: on_learner")
            self._add_layers(f"on_learner.{learner}", name, block, str(path), f"on_learner.{learner}.")

    def _add_algorithm(self, name: str, path: Path, tree: Any) -> None:
        algorithm = self.algorithms[name] = validate(AlgorithmFile, tree, str(path))
        self._bases[name, ""] = Layer.of(algorithm.settings, str(path), "settings.")
        for learner in algorithm.learners:
            _check_card(registry.learner_card, learner, f"{path}: learners")
        for learner, settings in algorithm.on_learner.items():
            _check_card(registry.learner_card, learner, f"{path}: on_learner")
            self._bases[name, learner] = Layer.of(settings, str(path), f"on_learner.{learner}.")
        for suite, block in algorithm.suites.items():
            if suite in self.broken:
                continue
            if suite not in self.suites:
                raise UserError(f"{path}: suites.{suite}: unknown suite. {suggest(suite, self.suites)}")
            self._add_layers(name, suite, block, str(path), f"suites.{suite}.")

    def _add_layers(self, owner: str, suite: str, block: ScaledBlock, source: str, prefix: str) -> None:
        names = self.suites[suite].names
        parts: dict[str, Block] = {"": block} | {str(scale): part for scale, part in block.scales.items()}
        for scale, part in parts.items():
            at = f"{prefix}scales.{scale}." if scale else prefix
            self._layers[owner, suite, scale, ""] = Layer.of(part.settings, source, f"{at}settings.")
            for task, settings in part.tasks.items():
                if task not in names and not self.suites[suite].open:
                    raise UserError(f"{source}: {at}tasks.{task}: unknown task. {suggest(task, names)}")
                self._layers[owner, suite, scale, task] = Layer.of(settings, source, f"{at}tasks.{task}.")
