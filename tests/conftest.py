import pytest

from viewrl.training.process import prepare_process

from support import copy_project

prepare_process(threads=1)


@pytest.fixture
def experiment(tmp_path):
    """Write an experiment file and return its path."""

    def write(text, name="mine"):
        path = tmp_path / f"{name}.yaml"
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def checkout(tmp_path):
    """A copy of the project that a test may edit."""
    return copy_project(tmp_path / "checkout")
