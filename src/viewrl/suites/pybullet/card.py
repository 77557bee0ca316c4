"""The card of the `pybullet` suite. Its tasks and protocol are in config/suites/pybullet.yaml."""

from viewrl.core.cards import SimulatorCost, SuiteCard, TaskSpelling


class PyBulletCard(SuiteCard):
    """The Ant, drawn by PyBullet's software renderer on every machine."""

    label = "PyBullet"
    citation = "PyBullet, a Python module for physics simulation for games, robotics and machine learning"
    code = "simulator:make"
    actions = "continuous"
    cameras = "required"
    opengl = False
    scene_distractions = ("background", "color", "camera")
    packages = {"pybullet": "pybullet"}
    spelling = TaskSpelling(prefix="bullet", suffix=r"(py)?bullet(env)?(v\d+)?", common_words=True)
    cost = SimulatorCost(base_mb=420, env_mb=67, step_seconds=0.0003, view_seconds={"stock": 0.0086, "fast": 0.0022})
    gpu_workers = 16  # one per environment, since drawing takes most of a run's time
