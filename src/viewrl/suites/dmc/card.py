"""The card of the `dmc` suite. Its tasks and protocol are in config/suites/dmc.yaml."""

from viewrl.core.cards import SimulatorCost, SuiteCard, TaskSpelling


class ControlSuiteCard(SuiteCard):
    """Continuous control in MuJoCo."""

    label = "dm_control"
    citation = "DeepMind Control Suite"
    code = "simulator:make"
    actions = "continuous"
    cameras = "fixed"
    opengl = True
    scene_distractions = ("background", "color", "camera")
    packages = {"dm_control": "dm-control", "mujoco": "mujoco"}
    spelling = TaskSpelling(
        prefix=r"(dmc|dmcontrol|dm)(visual|vision|pixels|proprio)?",
        suffix=r"v\d+",
        aliases={"cup": "ballincup", "swimmer6": "swimmerswimmer6", "swimmer15": "swimmerswimmer15"},
    )
    cost = SimulatorCost(base_mb=550, env_mb=2, step_seconds=0.0002, view_seconds={"stock": 0.02, "fast": 0.001})
