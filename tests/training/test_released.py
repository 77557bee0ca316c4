"""What commit 3bfcfcf left on users' disks must keep working: its run ids, its finished runs and its checkpoints.

`released/freeze.py` shows how the archive was made.
"""

import json
import re
import shutil
import tarfile
from itertools import product
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import viewrl
from viewrl.inspection.episodes import play
from viewrl.runs.folder import RunFolder
from viewrl.runs.options import Options
from viewrl.runs.spec import RunSpec
from viewrl.study.experiment import load_experiment
from viewrl.training.runner import train

from support import catalog, slow, spec

ARCHIVE = Path(__file__).parent / "released/3bfcfcf.tar.xz"
with tarfile.open(ARCHIVE) as archive:
    IDS = json.load(archive.extractfile("ids.json"))
    NAMES = [name.partition("/")[0] for name in archive.getnames() if name.endswith("/finished")]
CASES = [slow(name) if name.startswith("suite-") else name for name in NAMES]

# A bias in front of a batch normalisation has a gradient of zero. Adam turns the rounding error in it, which differs
# between processors, into steps of full size. They have no effect on what the network computes.
NO_GRADIENT = re.compile(r"representation\.(forward|backward)_head\.0\.4\.bias")
REVISED_TASKS = [  # whose env.revision has risen from 1
    *(f"dmc/quadruped-{name}" for name in ("fetch", "run", "walk")),
    *(f"metaworld/{name}" for name in ("assembly", "coffee-button", "disassemble", "door-lock", "door-unlock")),
    *(f"metaworld/{name}" for name in ("faucet-close", "faucet-open", "pick-out-of-hole", "sweep")),
]


def earlier_values(run):
    """The settings that a correction in docs/fidelity.md has changed for this run, with their released values."""
    values = {}
    if run.settings.learner == "rainbow" and run.algorithm in ("der", "curl"):
        values["rainbow"] = {"priority_error": "kl"}
    if run.settings.learner == "rainbow" and run.algorithm in ("spr", "playvirtual", "vcd"):
        values["rainbow"] = {"double_own_view": False, "new_priority": "largest"}
    if (run.algorithm, run.suite, run.settings.learner) == ("rad", "metaworld", "ppo") and run.scale != "paper":
        values["ppo"] = {"head_lr": 5e-3}
    if run.task in REVISED_TASKS:
        values["env"] = {"revision": 1}
    return values


def released_id(run):
    if not (earlier := earlier_values(run)):
        return run.id
    record = run.to_record()
    for section, values in earlier.items():
        record["settings"][section] |= values
    return RunSpec.from_record(record, run.name).id


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    shutil.unpack_archive(ARCHIVE, folder := tmp_path_factory.mktemp("released"), filter="data")
    return folder


@pytest.mark.parametrize("name", IDS["experiments"])
def test_an_experiment_keeps_the_id_of_every_run(name):
    for scale, frozen in IDS["experiments"][name].items():
        members = load_experiment(catalog().root / f"experiments/{name}.yaml", catalog(), scale).members
        present = {released_id(member.run) for member in members}
        assert [arm for arm, ids in frozen.items() if not present.issuperset(ids)] == [], scale


def test_every_algorithm_keeps_its_id_on_every_suite():
    changed = [
        (algorithm, learner, task, scale)
        for algorithm, learner, task, scale, frozen in IDS["algorithms"]
        if released_id(spec(algorithm, task, f"learner={learner}", scale=scale)) != frozen
    ]
    assert changed == []


def test_a_corrected_run_has_a_new_id():
    runs = [spec(name, "atari/pong") for name in ("der", "curl", "spr", "playvirtual", "vcd")]
    runs += [spec("rad", task, scale=scale) for task, scale in product(REVISED_TASKS, ("laptop", "paper"))]
    assert [run.name for run in runs if run.id == released_id(run)] == []


@pytest.mark.parametrize("name", CASES)
def test_a_finished_run_loads_with_its_id_and_its_policy(name, released):
    trained = viewrl.load(released / name / "finished", trust_code=name == "plugin")
    result = json.loads((released / name / "finished/result.json").read_text())
    assert trained.run.id == result["id"]
    assert list(viewrl.results(released / name / "finished").scores["id"]) == [result["id"]]
    torch.manual_seed(0)
    actions, frozen = [moment.action.tolist() for moment in play(trained)], released / name / "actions.json"
    torch.testing.assert_close(actions, json.loads(frozen.read_text()), atol=1e-3, rtol=0)


@pytest.mark.parametrize("name", CASES)
def test_a_checkpoint_resumes_with_no_flag_to_the_same_weights(name, released, tmp_path, caplog):
    """These checkpoints hold Adam's moments by position, so this also guards the order of the parameters."""
    folder = RunFolder(shutil.copytree(released / name / "unfinished", tmp_path / "run"))
    with caplog.at_level("INFO", "viewrl"):
        train(folder.read_spec(), folder, Options(device="cpu"))
    assert "resuming at step 42" in caplog.text
    resumed, frozen = load_file(folder.model), load_file(released / name / "finished/model.safetensors")
    assert resumed.keys() == frozen.keys()
    different = [key for key in frozen if not torch.allclose(resumed[key], frozen[key], atol=1e-4, rtol=1e-4)]
    assert [key for key in different if not NO_GRADIENT.fullmatch(key)] == []
