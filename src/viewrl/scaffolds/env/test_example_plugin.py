"""Run with `pytest plugins/example-plugin`. An edit to this file does not change any run's id."""

from pathlib import Path

import pytest
from gymnasium.utils.env_checker import check_env

from viewrl.cli import main
from viewrl.core.registry import suite_card


@pytest.fixture(autouse=True)
def in_the_study_folder(monkeypatch: pytest.MonkeyPatch) -> None:
    """viewrl looks for plugins in the working directory."""
    monkeypatch.chdir(Path(__file__).parents[2])


def test_it_learns_repeats_and_resumes() -> None:
    assert main(["check", "example-plugin"]) == 0


def test_it_follows_the_gymnasium_interface() -> None:
    card = suite_card("example_plugin")
    check_env(card.load()(card.settings()), skip_render_check=True)
