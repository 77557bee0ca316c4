"""The card of the `gym` suite. Its tasks and protocol are in config/suites/gym.yaml."""

from typing import Any

from viewrl.core.cards import SimulatorCost, SuiteCard


class GymCard(SuiteCard):
    """Any Gymnasium environment. Its cost is unknown, and assumed to be that of dm_control."""

    label = "Gymnasium"
    citation = "Gymnasium: A Standard Interface for Reinforcement Learning Environments"
    code = "simulator:make"
    actions = "either"
    cameras = "fixed"
    opengl = True
    packages = {"gymnasium": "gymnasium"}
    cost = SimulatorCost(base_mb=550, env_mb=2, step_seconds=0.0002, view_seconds={"stock": 0.02, "fast": 0.001})
    exclusive_settings = ("plugin.environment",)

    def make(self, task: str, settings: Any, plugin: Any) -> Any:
        return self.load()(task, settings, plugin)
