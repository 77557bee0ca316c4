"""UNREAL's auxiliary tasks, and the categorical policy of the learner that they join."""

import math

import pytest
import torch
from torch import distributions as D

from viewrl.learners.ppo.heads import CategoricalHeads
from viewrl.methods.unreal.model import balanced_sign_loss, pixel_changes

from support import filled_agent, reached, spec


def test_pixel_changes_by_hand():
    frames = torch.zeros(2, 1, 1, 1, 6, 6, dtype=torch.uint8)
    frames[0, ..., 0, :] = 255  # outside the middle
    frames[0, ..., 1, 1], frames[1, ..., 4, 3] = 255, 51
    assert pixel_changes(frames, 4)[0, 0].nonzero().tolist() == [[0, 0], [3, 2]]
    assert pixel_changes(frames[..., 1:5, 1:5], 2).flatten().tolist() == pytest.approx([1 / 4, 0, 0, 0.2 / 4])


def test_rare_rewards_count_for_half():
    logits = torch.tensor([1.0, 2, 1]).log().expand(4, 3)
    assert balanced_sign_loss(logits, torch.tensor([0.0, 0, 0, -3])).item() == pytest.approx(
        (math.log(2) + math.log(4)) / 2
    )


def test_pixel_controls_returns_and_what_each_task_trains():
    agent = filled_agent(spec("unreal", "probe/reach"), 3)
    model, replay = agent.representation, agent.replay
    replay.done.data[1] = True
    batch = agent.read_transitions(torch.arange(2))
    terms = model.losses(batch)[1]
    assert [{name.partition(".")[0] for name in reached(model, term)} for term in terms.values()] == [
        {"encoder", "control_head"},
        {"encoder", "reward_head"},
    ]
    model.control_values = lambda latent: torch.tensor([3.0, 5.0]).view(1, 2, 1, 1).expand(len(latent), 2, 4, 4)
    frames = [each.pixels[:, -1] for each in (batch.observation, batch.next, replay.after(torch.tensor([8, 9])))]
    first, second = pixel_changes(torch.stack(frames), 4)
    expected = torch.stack([first[0] + 0.9 * second[0] + 0.81 * 5, first[1] + 0.9 * 5])
    torch.testing.assert_close(model.control_targets(batch), expected)


def test_the_categorical_policy_is_torchs():
    torch.manual_seed(0)
    heads, logits = CategoricalHeads(4, 3, 0.0), torch.tensor([0.5, 0.3, 0.2]).log().expand(20_000, 3) + 1
    actions, expected = heads.sample(logits), D.OneHotCategorical(logits=logits)
    assert actions.mean(0).tolist() == pytest.approx([0.5, 0.3, 0.2], abs=0.01)
    torch.testing.assert_close(heads.log_probability(logits, actions), expected.log_prob(actions))
    torch.testing.assert_close(heads.entropy(logits), expected.entropy().mean())
