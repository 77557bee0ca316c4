"""Run with `pytest plugins/example-plugin`. An edit to this file does not change any run's id."""

from pathlib import Path

import pytest
import torch

from viewrl.cli import main
from viewrl.core.registry import method_card


@pytest.fixture(autouse=True)
def in_the_study_folder(monkeypatch: pytest.MonkeyPatch) -> None:
    """viewrl looks for plugins in the working directory."""
    monkeypatch.chdir(Path(__file__).parents[2])


def test_it_learns_repeats_and_resumes() -> None:
    assert main(["check", "example-plugin"]) == 0


def test_the_loss_against_a_worked_value() -> None:
    model = method_card("example_plugin").module("model")
    assert model.reward_errors(torch.tensor([1.0, 0.0]), torch.tensor([3.0, 0.5])).tolist() == [4, 0.25]
