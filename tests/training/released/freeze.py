"""Write `3bfcfcf.tar.xz`: the run ids of the released commit, and small runs that it trained.

The archive is a record of what users have on disk, so it is never made again from newer code. This script shows how it
was made. It runs in a checkout of that commit:

    PYTHONPATH=src python freeze.py 3bfcfcf.tar.xz
"""

import json
import shutil
import sys
import tarfile
import tempfile
from contextlib import suppress
from itertools import product
from pathlib import Path

import torch
from viewrl.spec.catalog import Catalog
from viewrl.spec.errors import UserError
from viewrl.spec.experiment import load_experiment
from viewrl.spec.folder import RunFolder
from viewrl.spec.layers import Layer
from viewrl.spec.options import Options
from viewrl.spec.run import SCALES, RunSpec

import viewrl
from viewrl.inspection.episodes import play
from viewrl.training import runner

CATALOG = Catalog()
ONE_TASK_PER_SUITE = ["atari/pong", "dmc/walker-walk", "metaworld/door-open", "pybullet/ant", "probe/aim", "gym/Mine"]

WORLD_MODEL = "prefill: 16, update_every: 8, updates: 1, batch: 3, sequence: 3, deterministic: 5, stochastic: 3"
TINY = [
    "steps=64",
    "env={parallel: 2, size: 8}",
    "evaluation={every: 32, episodes: 1, final_episodes: 2}",
    "encoder={channels: [3], kernels: [4], strides: [2], padding: [], dim: 4}",
    "ppo={rollout: 8, minibatch: 8, epochs: 2}",
    "sac={random_steps: 24, batch: 4, hidden: 5, n_step: 2}",
    "rainbow={random_steps: 24, batch: 4, atoms: 3, hidden: 4, n_step: 2}",
    f"dreamer={{{WORLD_MODEL}, hidden: 4, horizon: 3, decoder_kernels: []}}",
    f"planet={{{WORLD_MODEL}, hidden: 4, iterations: 2, candidates: 8, elites: 3, decoder_kernels: []}}",
    "slac={random_steps: 24, sequence: 3, latent1: 2, latent2: 3, model_hidden: 4, model_batch: 3}",
    "slac={batch: 4, hidden: 5}",
    "mfsc={hidden: 5, dynamics_hidden: 5}",
    "vcd={dynamics_hidden: 5, projector_hidden: 6}",
    "spr={dynamics_hidden: 5, projector_hidden: 6}",
    "lookcloser.hidden=5",
    "keypoint3d.keypoints=2",
    "f2c={latent: 3, hidden: 5}",
    "pi_sac={hidden: 5, dim: 3}",
]
FURTHER = {
    "curl-rainbow": ["curl.head=[5, 4]"],
    "pi-sac-sac": ["sac.auxiliary_batch=4"],
    "keypoint3d-ppo": ["ppo.extra_steps=2"],
}
SIMULATED = ["env.action_repeat=1", "env.episode_steps=12", "pixels.crop=null", "pixels.shift=1"]


def ids():
    """Of every experiment's runs, and of every algorithm on one task of each suite."""
    experiments, algorithms = {}, []
    for path, scale in product(sorted((CATALOG.root / "experiments").glob("*.yaml")), SCALES):
        runs = experiments.setdefault(path.stem, {}).setdefault(scale, {})
        for run in (member.run for member in load_experiment(path, CATALOG, scale).members):
            runs.setdefault(f"{run.algorithm} {run.task}", []).append(run.id)
    for (name, file), task, scale in product(CATALOG.algorithms.items(), ONE_TASK_PER_SUITE, SCALES):
        for learner in file.learners:
            with suppress(UserError):
                settings = CATALOG.resolve(name, task, scale, [Layer.from_arguments([f"learner={learner}"])])
                run = RunSpec(algorithm=name, task=task, seed=0, scale=scale, settings=settings)
                algorithms.append([name, learner, task, scale, run.id])
    return {"experiments": experiments, "algorithms": algorithms}


def cases():
    """Each run's name, algorithm, task and settings."""
    for name, file in CATALOG.algorithms.items():
        for learner in file.learners:
            task = "probe/aim-redundant" if learner == "ppo" else "probe/reach"
            yield f"{name}-{learner}", name, task, [f"learner={learner}", *FURTHER.get(f"{name}-{learner}", [])]
    yield (
        "plugin",
        "rad",
        "probe/reach",
        ["learner=sac", "plugin.representation=examples/inverse_dynamics.py:InverseDynamics"],
    )
    yield "suite-dmc", "drq", "dmc/cartpole-swingup", SIMULATED
    yield "suite-atari", "drq", "atari/breakout", SIMULATED
    yield "suite-metaworld", "ppo", "metaworld/drawer-close", SIMULATED
    yield "suite-pybullet", "ppo", "pybullet/ant", SIMULATED


def train_twice(folder, algorithm, task, settings):
    """Leave `unfinished`, stopped in the middle of an episode and a rollout, and `finished`, trained in one go."""
    resolved = CATALOG.resolve(algorithm, task, "smoke", [Layer.from_arguments(TINY), Layer.from_arguments(settings)])
    run = RunSpec(algorithm=algorithm, task=task, seed=0, scale="smoke", settings=resolved)
    runner.train(run, RunFolder(folder / "finished"), Options(device="cpu"))
    options, whole_step = Options(device="cpu"), runner.Loop.step

    def step(loop):
        whole_step(loop)
        if loop.env_steps == 42:
            options.__dict__["deadline"] = 1.0

    runner.Loop.step = step
    runner.train(run, RunFolder(folder / "unfinished"), options)
    runner.Loop.step = whole_step
    (folder / "unfinished/.lock").unlink(missing_ok=True)


def record_actions(folder):
    """What the finished run does in one episode."""
    trained = viewrl.load(folder / "finished", trust_code=True)
    torch.manual_seed(0)
    (folder / "actions.json").write_text(json.dumps([moment.action.tolist() for moment in play(trained)]))


def pack_and_remove(folder, target):
    with tarfile.open(target, "w:xz") as archive:
        for path in sorted(folder.iterdir()):
            archive.add(path, path.name)
    shutil.rmtree(folder)


def main(target):
    folder = Path(tempfile.mkdtemp())
    (folder / "ids.json").write_text(json.dumps(ids()))
    for name, *case in cases():
        train_twice(folder / name, *case)
        record_actions(folder / name)
    pack_and_remove(folder, target)


if __name__ == "__main__":
    main(sys.argv[1])
