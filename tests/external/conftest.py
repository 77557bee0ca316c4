"""Files of scores in a fresh folder, and `viewrl stats` on them."""

import json
import re
import shlex
from dataclasses import dataclass

import pytest

from viewrl.cli import main


@dataclass
class Result:
    output: dict

    @property
    def means(self):
        return {name: round(found["mean"]["value"], 3) for name, found in self.output["algorithms"].items()}

    @property
    def runs(self):
        return self.output["runs"]

    @property
    def notes(self):
        return "\n".join(self.output["notes"])


@pytest.fixture
def write(tmp_path_factory, monkeypatch):
    """The files lie so deep in folders with generic names that no folder above them can name an algorithm."""
    (folder := tmp_path_factory.mktemp("x") / "data/data/data").mkdir(parents=True)
    monkeypatch.chdir(folder)

    def write(files):
        files = files if isinstance(files, dict) else {"theirs.csv": files}
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(files)

    return write


@pytest.fixture
def aggregate(write, capsys):
    def run(files, options="", sources=None):
        names = write(files)
        assert main(["stats", *(sources or names), "--json", "--resamples=2", *shlex.split(options)]) == 0
        return Result(json.loads(capsys.readouterr().out))

    return run


@pytest.fixture
def refusal(write, capsys):
    def run(files, options="", sources=None):
        names = write(files)
        with pytest.raises(SystemExit, match="2"):
            main(["stats", *(sources or names), *shlex.split(options)])
        return " ".join(capsys.readouterr().err.splitlines())

    return run


@pytest.fixture
def answered(refusal, aggregate):
    """The result with the options `needed`. Without them, one refusal must name each."""

    def run(files, needed, options="", sources=None):
        message = refusal(files, options, sources)
        assert [flag for flag in re.findall(r"--[a-z-]+", needed) if f"`{flag}" not in message] == []
        return aggregate(files, f"{options} {needed}", sources)

    return run
