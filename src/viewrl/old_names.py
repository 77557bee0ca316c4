"""Import paths and names of earlier releases, which keep working. viewrl itself uses today's."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, TypeVar

T = TypeVar("T", bound=type)

_PACKAGES = ("agents", "spec")
_MOVED_MODULES = {
    "agents.agent": "learners.agent",
    "agents.autoencoder": "methods.autoencoder.model",
    "agents.compiling": "learners.compiling",
    "agents.curl": "methods.curl.model",
    "agents.dreamer": "learners.dreamer.agent",
    "agents.f2c": "methods.f2c.model",
    "agents.keypoint3d": "methods.keypoint3d.model",
    "agents.lookcloser": "methods.lookcloser.model",
    "agents.mfsc": "methods.mfsc.model",
    "agents.pi_sac": "methods.pi_sac.model",
    "agents.planet": "learners.planet.agent",
    "agents.playvirtual": "methods.playvirtual.model",
    "agents.ppo": "learners.ppo.agent",
    "agents.prediction": "methods.predictive",
    "agents.rainbow": "learners.rainbow.agent",
    "agents.recurrent": "learners.recurrent",
    "agents.registry": "learners.building",
    "agents.representation": "methods.representation",
    "agents.sac": "learners.sac.agent",
    "agents.slac": "learners.slac.agent",
    "agents.spr": "methods.spr.model",
    "agents.vcd": "methods.vcd.model",
    "agents.world_model": "learners.world_model",
    "analysis.aggregates": "analysis.stats.aggregates",
    "analysis.benchmarks": "analysis.figures.benchmarks",
    "analysis.comparisons": "analysis.figures.comparisons",
    "analysis.csv_io": "analysis.scores.csv_io",
    "analysis.curves": "analysis.figures.curves",
    "analysis.effects": "analysis.stats.effects",
    "analysis.evidence": "analysis.scores.evidence",
    "analysis.formats": "analysis.tables.formats",
    "analysis.gradcam": "analysis.figures.gradcam",
    "analysis.hyperparameters": "analysis.tables.hyperparameters",
    "analysis.intervals": "analysis.figures.intervals",
    "analysis.panels": "analysis.figures.panels",
    "analysis.predictions": "analysis.figures.predicted_frames",
    "analysis.protocols": "analysis.tables.protocols",
    "analysis.report_facts": "analysis.report.facts",
    "analysis.representations": "analysis.tables.representations",
    "analysis.results": "analysis.scores.results",
    "analysis.robustness": "analysis.tables.robustness",
    "analysis.score_tables": "analysis.tables.score_tables",
    "analysis.style": "analysis.figures.style",
    "analysis.summary": "analysis.report.summary",
    "analysis.verdicts": "analysis.stats.verdicts",
    "data.rewards": "learners.ppo.rewards",
    "nets.q_head": "learners.rainbow.q_head",
    "nets.rssm": "learners.rssm",
    "envs.atari": "suites.atari.simulator",
    "envs.box_close": "suites.metaworld.box_close",
    "envs.dmc": "suites.dmc.simulator",
    "envs.gym": "suites.gym.simulator",
    "envs.metaworld": "suites.metaworld.simulator",
    "envs.probe": "suites.probe.simulator",
    "envs.pybullet": "suites.pybullet.simulator",
    "inspection.prediction": "inspection.predicted_frames",
    "spec.catalog": "study.catalog",
    "spec.claim": "runs.lock",
    "spec.claims": "study.claims",
    "spec.conflicts": "core.conflicts",
    "spec.cost": "study.cost",
    "spec.errors": "core.errors",
    "spec.experiment": "study.experiment",
    "spec.experiment_file": "study.experiment_file",
    "spec.external": "study.external",
    "spec.extras": "study.extras",
    "spec.folder": "runs.folder",
    "spec.inspection": "runs.derived",
    "spec.layers": "study.layers",
    "spec.learner_settings": "core.settings",
    "spec.method_settings": "core.settings",
    "spec.options": "runs.options",
    "spec.outputs": "study.outputs",
    "spec.places": "core.places",
    "spec.plugin_code": "core.plugin_code",
    "spec.plugins": "core.plugins",
    "spec.progress": "runs.progress",
    "spec.published": "study.published",
    "spec.run": "runs.spec",
    "spec.schema": "core.schema",
    "spec.score_files": "external.score_files",
    "spec.score_text": "external.score_text",
    "spec.settings": "core.settings",
    "spec.speeds": "study.speeds",
    "spec.status": "runs.status",
    "spec.study": "study.study",
    "spec.text": "core.text",
    "spec.world_settings": "core.settings",
    "spec.yaml_io": "core.yaml_io",
}
# Modules whose path is now a package's. That package's `__getattr__` is `forward`.
_NOW_PACKAGES = {"analysis.report": "analysis.report.page", "analysis.tables": "analysis.scores.tidy"}
# Names that did not move with their module, or that changed.
_MOVED_NAMES = {
    "agents.recurrent:masked_mean": "nets.layers:masked_mean",
    "analysis.style:BOOTSTRAP_NOTE": "study.outputs:BOOTSTRAP_NOTE",
    "analysis.style:METRIC_NAMES": "study.outputs:METRIC_NAMES",
    "analysis.style:STATISTIC_NAMES": "study.outputs:STATISTIC_NAMES",
    "spec.claim:claim": "runs.lock:locked",
    "spec.experiment_file:External": "study.external:External",
    "spec.outputs:KINDS": "study.outputs:OUTPUTS",
    "spec.plugins:KINDS": "core.plugins:PLUGIN_SLOTS",
    "spec.plugins:read_plugin": "core.plugin_files:read_plugin",
    "spec.settings:Camera": "core.env_settings:Camera",
}
# Where the classes of the old `spec.*settings` modules are now.
_SETTINGS_CLASSES = {
    "PPOSettings": "learners.ppo.card",
    "SACSettings": "learners.sac.card",
    "ActorCriticSettings": "learners.sac.card",
    "RainbowSettings": "learners.rainbow.card",
    "Discount": "learners.replay_checks",
    "WorldModelSettings": "learners.world_model_card",
    "Several": "learners.world_model_card",
    "DreamerSettings": "learners.dreamer.card",
    "PlaNetSettings": "learners.planet.card",
    "SLACSettings": "learners.slac.card",
    "PredictionSettings": "methods.predictive_card",
    "MFSCSettings": "methods.mfsc.card",
    "Keypoint3DSettings": "methods.keypoint3d.card",
    "LookCloserSettings": "methods.lookcloser.card",
    "F2CSettings": "methods.f2c.card",
    "VCDSettings": "methods.vcd.card",
    "PlayVirtualSettings": "methods.playvirtual.card",
    "CURLSettings": "methods.curl.card",
    "AutoencoderSettings": "methods.autoencoder.card",
    "PISACSettings": "methods.pi_sac.card",
}


def forward(module: str, name: str) -> Any:
    """What `name` in the old `module` is today."""
    old = module.removeprefix("viewrl.")
    if moved := _MOVED_NAMES.get(f"{old}:{name}"):
        return resolve_name(f"viewrl.{moved}")
    new = (_MOVED_MODULES | _NOW_PACKAGES).get(old)
    if old.startswith("spec.") and old.endswith("settings"):
        new = _SETTINGS_CLASSES.get(name, new)
    if new is None or name.startswith("__"):
        raise AttributeError(f"module '{module}' has no attribute '{name}'")
    return getattr(import_module(f"viewrl.{new}"), name)


def renamed_methods(**new_names: str) -> Callable[[T], T]:
    """A class decorator: each old method name can still be called, and overridden in a subclass."""

    def link(cls: type) -> None:
        for old, new in new_names.items():
            if new in vars(cls):
                setattr(cls, old, vars(cls)[new])
            elif old in vars(cls):
                setattr(cls, new, vars(cls)[old])

    def decorate(cls: T) -> T:
        link(cls)
        setattr(cls, "__init_subclass__", classmethod(link))  # noqa: B010
        return cls

    return decorate


class _OldModules(MetaPathFinder, Loader):
    """Imports an old path as an empty module that forwards each name."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package == "viewrl" and (old in _MOVED_MODULES or old in _PACKAGES):
            return ModuleSpec(name, self, is_package=old in _PACKAGES)
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(forward, module.__name__)


def install() -> None:
    """Make the old paths importable."""
    sys.meta_path.append(_OldModules())
