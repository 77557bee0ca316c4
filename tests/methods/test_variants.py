"""SVEA and MAD, whose critics fit other encodings of a batch to the same targets."""

import pytest
import torch
from torch.nn import functional as F

from viewrl.envs.faults import Fault
from viewrl.methods.svea.model import random_convolution

from support import Call, filled_agent, reached, spec

NUMBERS = torch.arange(8)


def with_fixed_target(algorithm, *changes):
    """Returns the agent, the batch, the targets, and the images that the targets were made from."""
    agent, seen = filled_agent(spec(algorithm, "probe/reach", "pixels.shift=0", *changes), 2), []
    agent.soft_value = lambda code, state: seen.append(code) or torch.full((len(state),), 2.0)
    batch = agent.replay.transitions(NUMBERS)
    return agent, batch, (batch.reward + 0.8 * 2)[:, None], seen


def squared_errors(agent, state, batch, target):
    return (agent.critic(state, batch.action) - target).square().mean(0).sum()


def only(observation, view):
    frames = [Fault("alone", view).apply(frame, frame, None) for frame in observation.pixels.flatten(0, 1).numpy()]
    return observation._replace(pixels=torch.stack(list(map(torch.tensor, frames))).view_as(observation.pixels))


def test_a_random_convolution_is_a_samples_own_and_shared_by_its_frames(monkeypatch):
    pixels, kernels = torch.randint(256, (2, 2, 1, 3, 5, 5), dtype=torch.uint8), torch.randn(6, 3, 3, 3)
    monkeypatch.setattr(torch, "randn", lambda *_, **__: kernels)
    for sample, found, kernel in zip(pixels, random_convolution(pixels), kernels.chunk(2), strict=True):
        expected = 255 * F.conv2d(F.pad(sample[:, 0] / 255, (1,) * 4, mode="replicate"), kernel).sigmoid()
        assert (found[:, 0] - expected).abs().max() <= 0.501


def test_sveas_critic_sees_the_strong_augmentation_and_its_target_and_its_actor_never_do(monkeypatch):
    agent, batch, target, seen = with_fixed_target("svea")
    monkeypatch.setattr("viewrl.methods.svea.model.random_convolution", lambda pixels: 255 - pixels)
    loss, _, for_actor = agent.critic_losses(NUMBERS)
    model = agent.representation
    plain, strong = (
        model.encode(batch.observation._replace(pixels=p))
        for p in (batch.observation.pixels, 255 - batch.observation.pixels)
    )
    parts = [squared_errors(agent, code.state, batch, target) for code in (plain, strong)]
    torch.testing.assert_close(loss, 0.5 * parts[0] + 0.5 * parts[1])
    assert parts[0] != parts[1]
    assert torch.equal(seen[0].images, model.encode(batch.next).images)
    assert torch.equal(for_actor.images, plain.images)


def test_mads_critic_fits_the_sum_and_each_view_to_the_sums_target():
    agent, batch, target, seen = with_fixed_target("mad")
    model = agent.representation
    merged, *single = (
        model.encode(each) for each in (batch.observation, only(batch.observation, 0), only(batch.observation, 1))
    )
    torch.testing.assert_close(merged.features[:, :-1], (single[0].features + single[1].features)[:, :-1])
    parts = [squared_errors(agent, code.state, batch, target) for code in (merged, *single)]
    torch.testing.assert_close(agent.critic_losses(NUMBERS)[0], 0.8 * parts[0] + 0.1 * parts[1] + 0.1 * parts[2])
    torch.testing.assert_close(seen[0].features, model.encode(batch.next).features)


def test_mads_actor_acts_from_one_camera_and_is_judged_on_all():
    agent, batch, _, _ = with_fixed_target("mad")
    model = agent.representation
    codes = [model.encode(each) for each in (batch.observation, only(batch.observation, 0), only(batch.observation, 1))]
    assert {name.partition(".")[0] for name in reached(agent, agent.actor_losses(codes[0])[0])} == {
        "actor",
        "critic",
        "log_temperature",
    }
    agent.actor.sample = lambda code: (code.features[:, :2], code.features[:, 2:9].sum(-1))
    agent.critic = Call(lambda state, action: state[:, :1] * action)
    losses = []
    for code in codes:
        action, log_probability = agent.actor.sample(code)
        losses.append((0.02 * log_probability - agent.critic(codes[0].state, action).amin(-1)).mean().item())
    expected = 0.8 * losses[0] + 0.1 * losses[1] + 0.1 * losses[2]
    assert agent.actor_losses(codes[0])[1]["loss/actor"].item() == pytest.approx(expected, rel=1e-4)


def test_mad_has_no_target_convolutions_and_updates_every_second_step():
    agent = filled_agent(spec("mad", "probe/reach", "sac.random_steps=8", "sac.update_period=2"), 2)
    assert len(list(agent.update(0))) == 4
    online, target = agent.representation.encoder, agent.representation.target_encoder
    assert torch.equal(online.convolutions.net[0].weight, target.convolutions.net[0].weight)
    assert not torch.equal(online.projection[0].weight, target.projection[0].weight)
