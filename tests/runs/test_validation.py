"""A damaged run is refused wherever it is read, and a dead one is named."""

import random
import shutil

import pandas as pd
import pytest

import viewrl
from viewrl.cli import main
from viewrl.core.errors import UserError
from viewrl.evidence.csv_io import read_cells, write_table
from viewrl.runs.folder import RunFolder, RunLocator, find_runs, read_json, write_json
from viewrl.runs.health import COLLAPSED, NO_GAIN, SATURATED, saturation, symptoms
from viewrl.runs.set_aside import set_aside
from viewrl.runs.validation import validated

from support import fake_result, spec, train_smoke

FILES = ["spec.json", "result.json", "metrics.csv", "model.safetensors"]


@pytest.fixture(scope="module")
def intact(tmp_path_factory):
    folder = tmp_path_factory.mktemp("intact")
    return [RunFolder(train_smoke(folder / str(seed), "ppo", "probe/reach", f"--seed={seed}")) for seed in (0, 1)]


def damaged(content, other, rng):
    at = rng.randrange(len(content))
    digit = rng.choice([index for index, byte in enumerate(content[:5000]) if byte in b"0123456789"])
    changed_digit = content[:digit] + b"%d" % (int(chr(content[digit])) % 9 + 1) + content[digit + 1 :]
    whole_lines = content[: content.rfind(b"\n", 0, at) + 1]
    return rng.choice([b"", content[:at], whole_lines, content[:at].ljust(len(content), b"\0"), other, changed_digit])


@pytest.mark.parametrize("seed", range(60))
def test_a_damaged_file_never_changes_a_table_or_the_weights_in_silence(intact, tmp_path, seed):
    rng, name = random.Random(seed), FILES[seed % 4]
    copy = shutil.copytree(intact[0].path, tmp_path / "run")
    (copy / name).write_bytes(damaged(*((folder.path / name).read_bytes() for folder in intact), rng))
    try:
        validated(RunFolder(copy), everything=True)
    except UserError as error:
        assert str(copy) in str(error)
        return
    assert name.endswith(".json")
    for found, expected in zip(viewrl.results(copy), viewrl.results(intact[0].path), strict=True):
        pd.testing.assert_frame_equal(*(frame.drop(columns="folder", errors="ignore") for frame in (found, expected)))


@pytest.mark.parametrize("has_digests", [True, False])
@pytest.mark.parametrize("name", FILES)
def test_merge_refuses_a_cut_file_and_mends_our_own(intact, tmp_path, name, has_digests):
    bad, results = RunFolder(shutil.copytree(intact[0].path, tmp_path / "bad")), f"--results={tmp_path}/results"
    if not has_digests:  # as an earlier release stored it
        write_json(bad.result, read_json(bad.result) | {"files": {}})
    (bad.path / name).write_bytes((bad.path / name).read_bytes()[:-30])
    assert [main(["merge", str(folder.path), results]) for folder in (bad, intact[0])] == [1, 0]
    with pytest.raises(UserError, match=name):
        viewrl.load(bad.path)
    (ours,) = find_runs(tmp_path / "results")
    shutil.copy(bad.path / name, ours.path)
    assert main(["merge", str(intact[0].path), results]) == 0
    assert validated(ours, everything=True).run.seed == 0


def test_a_run_without_its_spec_is_not_passed_over(intact, tmp_path):
    (shutil.copytree(intact[0].path, tmp_path / "bad") / "spec.json").unlink()
    assert main(["merge", str(tmp_path / "bad"), f"--results={tmp_path}/results"]) == 1


def test_a_run_that_is_moved_back_counts_again_and_once(tmp_path):
    fake_result(run := spec("ppo"), folder := RunLocator(tmp_path)(run))
    back = RunFolder(folder.path.with_name(set_aside(folder, "by mistake").folder.name))
    shutil.move(next(tmp_path.glob("laptop/set-aside/*")), folder.path.parent)
    assert RunLocator(tmp_path)(run) == back
    fake_result(run, folder)
    assert len(viewrl.results(tmp_path).scores) == 1
    fake_result(run, folder, (0.0, 2.0))
    for read in (RunLocator, viewrl.results):
        with pytest.raises(UserError, match="same run, with different results"):
            read(tmp_path)
    assert set_aside(back, "again").seed == 0


def test_a_run_that_collapses_says_so_at_its_end_and_in_the_status(tmp_path, capsys):
    assert main(["train", "sac", "probe/reach", "--set", "sac.lr=1.0", f"--out={tmp_path}"]) == 0
    assert f"but with {COLLAPSED}" in capsys.readouterr().out
    main(["status", str(tmp_path)])
    assert f"but with {COLLAPSED}" in capsys.readouterr().out
    assert COLLAPSED in viewrl.results(tmp_path).scores["health"].item()


@pytest.mark.parametrize(
    ("logged", "last", "more", "expected"),
    [
        ({"latent/spread": 0.02, "loss/temperature": -0.01, "policy/temperature": 0.1}, [5, 6], {}, []),
        ({"latent/spread": 1e-5}, [5, 6], {}, [COLLAPSED]),
        ({"loss/temperature": -1, "policy/temperature": 0.1}, [5, 6], {}, [SATURATED]),
        ({}, [1, 4], {"saturation": 1.0}, [SATURATED, NO_GAIN]),
    ],
)
def test_each_sign_of_a_dead_run(tmp_path, logged, last, more, expected):
    (folder := RunFolder(tmp_path)).metrics.write_text("".join(f"1,1,{key},{value}\n" for key, value in logged.items()))
    result = {"status": "done", "evaluations": [{"return": [1, 2]}, {"return": last}]} | more
    assert symptoms(spec("sac"), folder, result) == expected
    assert symptoms(spec("sac", "probe/reach", "blind=true"), folder, result) == []


@pytest.mark.parametrize(
    ("late", "last", "expected"),
    [([900, 940, 920], [880, 950], []), ([0, 150, 90], [880, 950], [NO_GAIN]), ([900, 940, 920], [0, 90], [NO_GAIN])],
)
def test_a_lucky_first_episode_hides_no_gain_that_training_and_evaluation_both_show(tmp_path, late, last, expected):
    rows = (f"1,1,train/return,{value}\n" for value in [20, 150, 80, *late])
    (folder := RunFolder(tmp_path)).metrics.write_text("".join(rows))
    result = {"status": "done", "evaluations": [{"return": [0, 0, 990]}, {"return": last}]}
    assert symptoms(spec("sac"), folder, result) == expected


def test_a_policy_that_switches_between_the_bounds_is_not_saturated():
    assert (saturation([[1, -1], [1, -1]]), saturation([[1, -1], [-1, 1]]), saturation([[0.5, 1]])) == (1, 0.5, 0.5)


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    formulas, numbers = ["=1+1", " =1+1", "-1+2", "+1-2(3)", "@x", "\n=1"], ["-20.7 ± 0.3 (10)", "-1.5 [-2, -1]", "+3%"]
    write_table(pd.DataFrame({"=a": formulas + numbers}), tmp_path / "t.csv")
    stored = pd.read_csv(tmp_path / "t.csv")["'=a"].tolist()
    assert stored == [f"'{text}" for text in formulas] + numbers
    assert read_cells(tmp_path / "t.csv") == [[text] for text in ["=a", *formulas, *numbers]]


def test_results_tell_a_method_from_its_ablations_and_have_unfinished_curves(intact, tmp_path):
    for arguments in [("probe/reach",), ("probe/climb",), ("probe/intercept", "vcd.consistency_weight=0")]:
        fake_result(run := spec("vcd", *arguments, "steps=800"), RunLocator(tmp_path)(run))
    (shutil.copytree(intact[0].path, tmp_path / "unfinished") / "result.json").unlink()
    scores, curves, _ = viewrl.results(tmp_path)
    assert scores["label"].value_counts().to_dict() == {"vcd": 2, "vcd, vcd.consistency_weight=0.0": 1, "ppo": 1}
    so_far = curves[curves["status"] == "missing"]
    assert list(so_far["return"]) == pytest.approx(list(viewrl.results(intact[0].path).curves["return"]))
