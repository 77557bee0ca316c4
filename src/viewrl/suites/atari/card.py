"""The card of the `atari` suite. Its tasks and protocol are in config/suites/atari.yaml."""

from viewrl.core.cards import SimulatorCost, SuiteCard, TaskSpelling


class AtariCard(SuiteCard):
    """Atari 2600 games. The length of a typical game is assumed."""

    label = "Atari"
    citation = "The Arcade Learning Environment: An Evaluation Platform for General Agents"
    code = "simulator:make"
    actions = "discrete"
    cameras = "fixed"
    opengl = False
    packages = {"ale_py": "ale-py"}
    spelling = TaskSpelling(
        prefix=r"ale|atari(57|100k|200m)",
        suffix=r"(noframeskip|deterministic)?v\d+|noframeskip",
        aliases={"montezumasrevenge": "montezumarevenge", "upanddown": "upndown"},
    )
    cost = SimulatorCost(
        base_mb=400, env_mb=3, step_seconds=0.0002, view_seconds={"stock": 0.0002, "fast": 0.0002}, typical_episode=4000
    )
