"""Keypoint3D, LookCloser and F2C against worked values, and every fusion method on 1 to 6 views."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.distributions import Normal, kl_divergence

from viewrl.data.batch import Observation, Transitions, Window
from viewrl.methods.f2c import model as f2c
from viewrl.methods.keypoint3d import model as keypoint3d
from viewrl.methods.lookcloser import model as lookcloser

from support import Call, constant, filled_agent, reached, spec, trained

CAMERA = "{position: [0, -5, 0], quaternion: [1, 1, 0, 0], fov: 28}"


@pytest.mark.parametrize("views", [1, 2, 6])
@pytest.mark.parametrize("algorithm", ["mfsc-missing", "keypoint3d", "lookcloser", "f2c", "rad"])
def test_any_number_of_views_trains_and_every_view_counts(algorithm, views):
    small = [
        "steps=16",
        "ppo.rollout=2",
        "ppo.minibatch=16",
        "ppo.epochs=1",
        "evaluation.episodes=0",
        "env.frame_stack=2",
    ]
    loop = trained(spec(algorithm, "probe/aim", f"env.cameras=[{', '.join([CAMERA] * views)}]", *small, scale="smoke"))
    pixels = torch.randint(1, 256, loop.observation.pixels.shape).float().requires_grad_()
    loop.agent.representation.encode(Observation(pixels * 1, loop.observation.extra)).state[:, :8].sum().backward()
    assert pixels.grad.movedim(0, 2).flatten(2).any(-1).tolist() == [[True] * views] * 2


def setting(algorithm, *changes):
    agent = filled_agent(spec(algorithm, "probe/aim", *changes), 4)
    batch = agent.replay.transitions(torch.arange(8))
    return agent.representation, batch, agent.representation.encode(batch.observation, augment=True)


def parts(model, loss):
    return {name if name.startswith("encoder") else name.partition(".")[0] for name in reached(model, loss)}


def test_keypoints_are_the_heat_maps_means():
    logits = torch.tensor([[1.0, 3, 0, 0], [1.0, 1, 1, 5]]).log().clamp(min=-20)
    points, shares = keypoint3d.image_points(logits, torch.tensor([1.0, 2, 3, 4]), keypoint3d.image_grid(2))
    np.testing.assert_allclose(points, [[0.5, 1, 1.75], [0.5, -0.5, 26 / 8]], atol=1e-6)
    assert (shares[0] / shares[1]).item() == pytest.approx(math.exp((math.log(3 / 5) - 40) / 4), rel=1e-4)


def test_keypoint_noise_grows_with_the_maps_radius():
    torch.manual_seed(0)
    logits = torch.tensor([[0.0, 0, 0, 0], [50, 0, 0, 0]]).expand(4000, 2, 4)
    points, _ = keypoint3d.image_points(logits, torch.ones(4), keypoint3d.image_grid(2), noisy=True)
    assert points[..., 0].std(0).tolist() == pytest.approx([0.05 * 2**0.5, 0], abs=3e-3)


def test_keypoint_fusion_consistency_and_separation():
    per_view = torch.tensor([[[[0.0, 0, 0], [0.1, 0, 0]], [[0, 0.2, 0], [0.1, 0.2, 0]]]], requires_grad=True)
    position, confidence = keypoint3d.fuse(per_view, torch.tensor([[[0.25, 0.75], [0.75, 0.25]]]))
    np.testing.assert_allclose(position.detach()[0], [[0, 0.15, 0], [0.1, 0.05, 0]], atol=1e-6)
    assert confidence.tolist() == [[0.5, 0.5]]
    # Of 4 pairs of views x 2 keypoints x 3 coordinates, 4 differ, by 0.2. Only a pair's first view is moved.
    assert (loss := keypoint3d.consistency_loss(per_view)).item() == pytest.approx(4 * 0.04 / 24)
    assert torch.autograd.grad(loss, per_view)[0][0, 0, 0, 1].item() == pytest.approx(-2 * 0.2 / 24)
    assert keypoint3d.separation_loss(per_view).item() == pytest.approx((2 + 2 / 11) / 4)


def test_keypoint3ds_blobs_and_its_whole_loss():
    model, batch, code = setting("keypoint3d")
    code = replace(code, position=torch.zeros(8, 4, 3), confidence=torch.full((8, 4), 0.25))
    # At the mean depth, sigma is 1.5 / 5, and the cells lie 0.5 apart.
    expected = [0.5 * math.exp(-(x**2) / 2 / 0.3**2) for x in (-1, -0.5, 0, 0.5, 1)]
    assert model.blobs(code)[0, 5, 2].tolist() == pytest.approx(expected, rel=1e-3)
    constant(model.decoder[-1], *[0.5] * 6)
    total, terms = model.auxiliary(batch, code)
    error = (((0.5 * 128 + 24 - batch.observation.pixels.double()) / 255) ** 2).mean().item()
    autoencoding, consistency, separation = (term.item() for term in terms.values())
    assert (autoencoding, total.item()) == pytest.approx(
        (error, 5 * error + 0.05 * consistency + 0.0025 * separation), rel=1e-4
    )


def test_what_keypoint3ds_losses_train():
    model, batch, code = setting("keypoint3d")
    terms, detector = model.auxiliary(batch, code)[1], {"encoder.convolutions", "encoder.heads"}
    assert [parts(model, term) for term in terms.values()] == [detector | {"decoder", "scenery"}, detector, detector]
    assert parts(model, code.state.sum()) == detector | {"encoder.projection"}


def test_on_two_frames_the_policy_gets_the_keypoints_and_ten_times_their_movement():
    model, _, _ = setting("keypoint3d", "env.frame_stack=2")
    frames = torch.randint(256, (2, 2, 3, 16, 16), dtype=torch.uint8)
    old, new, moving = (
        model.encode(Observation(frames[pair][None], torch.zeros(1, 1))) for pair in ([0, 0], [1, 1], [0, 1])
    )
    position, confidence = new.position[0], new.confidence[0, :, None]
    movement = 10 * (position - old.position[0]), 10 * (confidence - old.confidence[0, :, None])
    expected = torch.cat([position, 2 * (4 * confidence - 1), *movement], 1)
    torch.testing.assert_close(moving.latent.view(4, 8), expected, atol=1e-4, rtol=1e-4)


def test_keypoint3ds_extra_steps_come_first_and_use_older_rollouts_too():
    agent = filled_agent(spec("keypoint3d", "probe/aim", "ppo.rollout=2", "ppo.minibatch=16", "ppo.epochs=1"), 20)
    assert ["loss/policy" in metrics for metrics in agent.update(0)] == [False] * 8 + [True]
    assert agent.replay.valid == range(160)


def test_cross_attention():
    torch.manual_seed(0)
    block, (own, other) = lookcloser.CrossAttention(3, 4, hidden=5), torch.randn(2, 1, 3, 4)
    w = {name: value.numpy() for name, value in block.state_dict().items()}

    def norm(x):
        return (x - x.mean()) / np.sqrt(x.var() + 1e-5)

    def linear(name, x):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    a, b = norm(own[0].numpy()), norm(other[0].numpy())
    weights = np.exp(linear("query", a) @ linear("key", b).T / 2)
    hidden = linear("mlp.0", norm(a + weights / weights.sum(1, keepdims=True) @ linear("value", b)))
    expected = linear("mlp.2", hidden * (1 + np.vectorize(math.erf)(hidden / 2**0.5)) / 2)
    np.testing.assert_allclose(block(own, other)[0].detach(), expected, atol=1e-5)


def test_lookcloser_has_a_block_for_every_ordered_pair():
    encoder = filled_agent(spec("lookcloser", "probe/aim-redundant"), 0).representation.encoder
    assert sorted(encoder.pairs) == [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)]


@pytest.mark.parametrize(
    ("present", "continuing", "mean", "precision"),
    [([1, 1], 0, 13 / 5, 5), ([1, 1], 1, 13 / 7, 7), ([1, 0], 1, 1 / 3, 3)],
)
def test_inverse_variance_fusion(present, continuing, mean, precision):
    views = f2c.Gaussian(torch.tensor([[[1.0], [3.0]]]), torch.tensor([[[1.0], [0.25]]]).log())
    prior = f2c.Gaussian(torch.zeros(1, 1), torch.tensor([[0.5]]).log())
    fused = f2c.fuse(views, torch.tensor([present]).bool(), prior, torch.tensor([[continuing]]))
    assert (fused.mean.item(), fused.log_variance.item()) == pytest.approx((mean, -math.log(precision)))


def test_f2cs_whole_loss(monkeypatch):
    """Two sequences of two steps, of which the second sequence's last lies past its episode's end."""
    model, batch, code = setting("f2c", "f2c.latent=1", "f2c.sequence=2", "f2c.beta=0.01")
    monkeypatch.setattr(torch, "randn_like", torch.zeros_like)
    means = torch.tensor([[1.0, 3], [0, 0], [2, 4], [9, 9]])[..., None]
    model.encoder.per_view = lambda images: f2c.Gaussian(means, torch.zeros_like(means))
    model.encoder.transition = Call(lambda inputs: torch.cat([inputs[:, :1] + 4, torch.zeros(2, 1)], 1))
    model.context, model.candidate = Call(lambda inputs: inputs[..., :1]), Call(lambda z: z / 4)
    model.decoders = torch.nn.ModuleList([Call(lambda z: torch.zeros(4, 3, 16, 16))] * 2)
    grey = Observation(torch.full((2, 1, 2, 3, 16, 16), 75, dtype=torch.uint8), torch.zeros(2, 1))
    window = Window(torch.zeros(1, 2, 2), grey, torch.tensor([[True, False]]))
    batch = Transitions(grey, torch.zeros(2, 2), None, None, lambda steps, count: window)
    total, terms = model.auxiliary(batch, replace(code, images=model.preprocess(grey.pixels, augment=False)))

    def kl(mean, variance, *others):
        return sum(kl_divergence(Normal(mean, variance**0.5), Normal(other, 1.0)).item() for other in others)

    # The states are 2 and 0, then (2 + 4 + 6) / 3 and (9 + 9 + 4) / 3.
    divergence = (kl(2.0, 1 / 2, 1.0, 3.0, 0.0) + kl(0.0, 1 / 2, 0.0, 0.0, 0.0) + kl(4.0, 1 / 3, 2.0, 4.0, 6.0)) / 3
    contrastive, error = math.log(1 + math.exp(2 * (22 / 3 - 4) / 4)) / 3, 2 * 768 * (51 / 255) ** 2
    assert [term.item() for term in terms.values()] == pytest.approx([error, contrastive, divergence], rel=1e-4)
    assert total.item() == pytest.approx(2 / 3 * (0.01 * error + contrastive) + divergence / 3, rel=1e-4)


def test_what_f2cs_losses_train():
    model, batch, code = setting("f2c")
    core, terms = {"encoder.views", "encoder.transition"}, model.auxiliary(batch, code)[1]
    assert [parts(model, term) for term in terms.values()] == [
        core | {"decoders"},
        core | {"context", "candidate"},
        core,
    ]


def test_f2c_remembers_within_an_episode_and_an_update_sees_what_acting_saw():
    changes = [
        "ppo.rollout=6",
        "ppo.minibatch=48",
        "ppo.epochs=1",
        "ppo.lr=1e-30",
        "ppo.head_lr=1e-30",
        "ppo.log_std=-8",
    ]
    loop = trained(spec("f2c", "probe/aim", "steps=96", "evaluation.episodes=0", *changes, scale="smoke"))
    # Episodes of 4 steps; this is the second rollout, of steps 6 to 11.
    assert loop.agent.rollout["memory"][:, 0].any(-1).tolist() == [True, True, False, True, True, True, False]
    assert [value for *_, name, value in loop.log.rows if name == "policy/kl"] == pytest.approx([0, 0], abs=1e-4)
    policy = loop.agent.policy()
    first, second = policy(loop.observation), policy(loop.observation)
    assert not torch.equal(first, second)
    assert torch.equal(first, loop.agent.policy()(loop.observation))


def test_a_large_pixel_error_does_not_stall_f2cs_policy_layer():
    agent = filled_agent(spec("f2c", "probe/aim", "f2c.beta=1e6"), 32)
    weight = agent.representation.encoder.projection[0].weight
    before = weight.detach().clone()
    next(agent.update(0))
    assert (weight - before).abs().max().item() == pytest.approx(agent.settings.lr, rel=0.1)
