"""Other people's files of scores, and `viewrl stats`."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from viewrl.cli import main
from viewrl.core.errors import UserError
from viewrl.external.score_text import step_count

from support import catalog, read_scores, viewrl

CLEAN = "algorithm,task,seed,score\nÅ,dmc/ball_in_cup-catch,0,1234.5\nÅ,atari/bank_heist,0,-0.25\n"
SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "tabs in UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "a byte order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "old Mac lines": CLEAN.replace("\n", "\r").encode(),
    "titles": ("sep=,\nMy scores; by task,,,\n\n" + CLEAN.replace("\n", "\n,,,\n")).encode(),
    "an index": ",Agent, ENV ,Seed,Episode Reward\n0,Å,cup_catch,0,1234.5\n1,å,BankHeist,0.0,-.25\n".encode(),
    "quoted decimal commas": 'algo,game,run,return\nÅ,ball_in_cup_catch,0,"1.234,5"\n'.encode()
    + 'Å,ALE/BankHeist-v5,0,"-0,25"'.encode(),
    "thousands": 'method,env,score\nÅ,Cup Catch,"1,234.5"\nÅ,BankHeistNoFrameskip-v4,\N{MINUS SIGN}0.25'.encode(),
    "joined files": (CLEAN + CLEAN).encode(),
    "JSON": json.dumps({"Å": {"cup-catch": [1234.5], "BankHeist": [-0.25]}}).encode("utf-8-sig"),
}


@pytest.fixture
def file(tmp_path):
    def write(content, name="scores.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(file, name):
    runs = read_scores(file(SAVED[name]), catalog().tasks)
    assert [(run.algorithm, run.task, run.points) for run in runs] == [
        ("Å", "dmc/ball_in_cup-catch", {None: 1234.5}),
        ("Å", "atari/bank_heist", {None: -0.25}),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "Å,cup_catch,0,3", r"line 4: duplicate of Å on dmc/ball_in_cup-catch, seed 0 \(line 2\)"),
        (CLEAN + "Å,pong,1,", "line 4: the score is missing"),
        (CLEAN + "Å,pong,1,NaN", "line 4: the score 'NaN' is missing"),
        (CLEAN + "Å,pong,1,3,5", "line 4: more cells"),
        (CLEAN + 'Å,pong,1,"3,5"', "line 4: the score '3,5'"),
        ('task,score\npong,"1,234"', "decimals or thousands"),
        ("task,score,Score\npong,1,2", "two score columns"),
        ("a,b\n1,2", "no header row"),
        ("", "no header row"),
        ("task,score\n", "no score in it"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
        ('{"pong": [1, null]}', "pong: score 2 of scores is missing"),
        ('{"pong": [1], "pong": [2]}', "duplicate key 'pong'"),
        ('{"pong": 1}', "expected a list"),
    ],
)
def test_a_fault_is_named(file, content, message):
    with pytest.raises(UserError, match=message):
        read_scores(file(content), catalog().tasks)


def test_a_file_over_the_limit_is_refused(file, monkeypatch):
    monkeypatch.setattr("viewrl.external.score_text.MOST_BYTES", 20)
    with pytest.raises(UserError, match="20 bytes at most"):
        read_scores(file(CLEAN))


def test_step_counts():
    assert {step_count(text) for text in ("100000", "100,000", "100.000", "1e5", "100k", "0.1M", "100000.0")} == {
        100_000
    }


@pytest.fixture
def stats(capsys):
    def run(path, *options):
        assert main(["stats", str(path), "--json", "--resamples=100", *options]) == 0
        said = capsys.readouterr()
        return json.loads(said.out)["algorithms"], said.err

    return run


def test_unequal_seeds_are_all_used_and_named(file, stats):
    found, notes = stats(file('{"a": [0, 0], "b": [0, 0.3, 0.9]}', "Mine.json"))
    assert found["Mine"]["mean"]["value"] == pytest.approx(0.2)
    assert found["Mine"].keys() == {"iqm", "mean", "median", "optimality_gap"}
    assert "unequal numbers of seeds (2 on a)" in notes


def test_scores_are_normalised_only_when_asked(file, stats):
    path = file("task,score\nPong,-3.05\nwalker_walk,100")
    assert stats(path)[0]["scores"]["mean"] == {"value": pytest.approx(48.475), "low": None, "high": None}
    assert stats(path, "--normalize")[0]["scores"]["mean"]["value"] == pytest.approx(0.3)


def test_curves_give_their_last_evaluation_and_never_their_best(file, stats, capsys):
    path = file("env,seed,frame,episode_reward\nx,0,0,9\nx,0,8,1\nx,0,16,7\nx,1,8,3\nx,1,0,9\n")
    assert stats(path, "--at", "10")[0]["scores"]["mean"]["value"] == 2
    for options, message in [
        ([], "end at different steps"),
        (["--at", "16"], "seed 1 has evaluations from step 0 to 8"),
    ]:
        with pytest.raises(SystemExit, match="2"):
            main(["stats", str(path), *options])
        assert message in capsys.readouterr().err


def test_two_processes_print_the_same_bytes(file):
    command = viewrl("stats", file('{"a": [1, 5, 2.5], "b": [3, 8, 4]}', "s.json"), "--resamples=200")
    assert subprocess.check_output(command) == subprocess.check_output(command)


@pytest.mark.skipif("VIEWRL_DRQ_CURVES" not in os.environ, reason="needs data/dmc_planet_bench.csv of denisyarats/drq")
def test_the_drq_authors_curves_give_the_numbers_that_the_vcd_paper_prints(stats):
    path = Path(os.environ["VIEWRL_DRQ_CURVES"])
    for budget, expected in [("100k", [0.7314, 0.6949]), ("500k", [0.9256, 0.8868])]:
        found = stats(path, "--at", budget, "--normalize")[0]["DrQ"]
        assert [round(found[name]["value"], 4) for name in ("iqm", "mean")] == expected
