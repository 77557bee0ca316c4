"""Run with `pytest plugins/example-plugin`. An edit to this file does not change any run's id."""

from pathlib import Path

import pytest
import torch

from viewrl.cli import main
from viewrl.core.registry import learner_card


@pytest.fixture(autouse=True)
def in_the_study_folder(monkeypatch: pytest.MonkeyPatch) -> None:
    """viewrl looks for plugins in the working directory."""
    monkeypatch.chdir(Path(__file__).parents[2])


def test_it_learns_repeats_and_resumes() -> None:
    assert main(["check", "example-plugin"]) == 0


def test_the_target_against_a_worked_value() -> None:
    agent = learner_card("example_plugin").module("agent")
    reward, discount, next_value = torch.tensor([1.0, 2.0]), torch.tensor([0.5, 0.0]), torch.tensor([4.0, 9.0])
    assert agent.td_target(reward, discount, next_value).tolist() == [3, 2]
