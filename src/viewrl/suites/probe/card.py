"""The card of the `probe` suite. Its tasks and protocol are in config/suites/probe.yaml."""

from viewrl.core.cards import SimulatorCost, SuiteCard


class ProbeCard(SuiteCard):
    """Tiny tasks with known optima, drawn by NumPy."""

    label = "Probe tasks"
    citation = "viewrl's own"
    code = "simulator:make"
    actions = "either"
    cameras = "optional"
    opengl = False
    scene_distractions = ("background",)
    packages = {}
    cost = SimulatorCost(
        base_mb=380, env_mb=0, step_seconds=0.0001, view_seconds={"stock": 0.0002, "fast": 0.0002}, views=2
    )
    published = False
