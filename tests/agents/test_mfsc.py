"""Expected values are worked by hand, or in NumPy from the paper's equations."""

import math
from itertools import product

import numpy as np
import pytest
import torch

from viewrl.agents import mfsc
from viewrl.agents.representation import latent_spread

from support import filled_agent, reached, spec


def cos(a, b):
    a, b = a.detach().numpy(), b.detach().numpy()
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def test_fusion_loss():
    latent = torch.tensor([[1.0, 0.0], [0.6, 0.8]])  # distance 0.4
    following = torch.tensor([[0.0, 1.0], [1.0, 0.0]])  # distance 1
    # Two of the four pairs miss their target of 0.1 * 3 + 0.9 * 1 by 0.8.
    assert mfsc.fusion_loss(latent, following, torch.tensor([2.0, -1.0]), 0.9) == pytest.approx(2 * 0.8**2 / 4)


def test_reconstruction_loss():
    predicted, tokens = torch.tensor([[[3.0, 4.0], [0.0, 2.0]]]), torch.tensor([[[5.0, 0.0], [0.0, -1.0]]])
    assert mfsc.reconstruction_loss(predicted, tokens) == pytest.approx(1 - (0.6 - 1) / 2)


def test_dynamics_loss():
    predictions = torch.tensor([[[1.0, 0.0]], [[0.6, 0.8]]])
    assert mfsc.dynamics_loss(predictions, torch.tensor([[0.0, 1.0]])) == pytest.approx((1 + 0.2) / 2)


def test_latent_spread_is_the_mean_distance_and_zero_on_collapse():
    assert latent_spread(torch.tensor([[2.0, 0.0], [0.0, 5.0]])) == pytest.approx(0.5)
    assert latent_spread(torch.tensor([[1.0, 1.0], [3.0, 3.0]])) == pytest.approx(0, abs=1e-6)


def test_the_attention_block_follows_equations_5_and_6():
    torch.manual_seed(0)
    block, tokens = mfsc.AttentionBlock(4, heads=1, hidden=3), torch.randn(1, 3, 4)
    w = {name: value.numpy() for name, value in block.state_dict().items()}

    def norm(x):
        return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)

    z = tokens[0].numpy()
    query, key, value = np.split(norm(z) @ w["qkv.1.weight"].T, 3, axis=1)
    weights = np.exp(query @ key.T / 2)
    z = z + weights / weights.sum(1, keepdims=True) @ value @ w["out.weight"].T + w["out.bias"]
    hidden = norm(z) @ w["mlp.1.weight"].T + w["mlp.1.bias"]
    z = z + hidden * (1 + np.vectorize(math.erf)(hidden / 2**0.5)) / 2 @ w["mlp.3.weight"].T + w["mlp.3.bias"]
    np.testing.assert_allclose(block(tokens)[0].detach(), z, atol=1e-5)


def setting(*changes):
    agent = filled_agent(spec("mfsc", "probe/reach", *changes), 1)
    batch = agent.replay.transitions(torch.arange(3))
    return agent.representation, batch, agent.representation.encode(batch.observation)


def test_the_losses_get_the_right_inputs_and_weights():
    weights = ("mfsc.fusion_weight=2", "mfsc.reconstruction_weight=3", "mfsc.dynamics_weight=5")
    model, batch, code = setting("mfsc.mask_ratio=1", *weights)
    total, terms = model.auxiliary(batch, code)
    z, following, r = code.latent, model.encode(batch.next).latent, batch.reward.numpy()
    predictions = [dynamics(z, batch.action) for dynamics in model.dynamics]
    fusions = [
        np.mean(
            [
                (1 - cos(z[i], z[j]) - 0.2 * abs(r[i] - r[j]) - 0.8 * (1 - cos(p[i], p[j]))) ** 2
                for i, j in product(range(3), repeat=2)
            ]
        )
        for p in predictions
    ]
    guessed = model.predictor(model.encoder.tokens(torch.zeros_like(code.images)))
    reconstruction = 1 - np.mean([cos(guessed[i, k], code.tokens[i, k]) for i, k in product(range(3), repeat=2)])
    dynamics = 1 - np.mean([cos(p[i], following[i]) for p in predictions for i in range(3)])
    fusion = min(fusions, key=lambda value: abs(value - terms["loss/fusion"].item()))
    assert [term.item() for term in terms.values()] == pytest.approx([fusion, reconstruction, dynamics], rel=1e-4)
    assert total.item() == pytest.approx(2 * fusion + 3 * reconstruction + 5 * dynamics, rel=1e-4)
    drawn = {round(model.auxiliary(batch, code)[1]["loss/fusion"].item(), 6) for _ in range(20)}
    assert sorted(drawn) == pytest.approx(sorted(fusions), abs=1e-5)


def test_what_each_loss_trains():
    model, batch, code = setting()
    terms = model.auxiliary(batch, code)[1]
    encoder = {"encoder.embed", "encoder.blocks", "encoder.fusion_token", "encoder.positions"}
    assert reached(model, terms["loss/fusion"]) == encoder
    assert reached(model, terms["loss/reconstruction"]) == encoder | {"predictor.0", "predictor.2"}
    assert reached(model, terms["loss/dynamics"]) == encoder | {"dynamics.0", "dynamics.1"}
    assert torch.autograd.grad(terms["loss/reconstruction"], code.tokens, allow_unused=True) == (None,)


def test_the_policy_reads_a_unit_vector_and_the_gripper():
    _, batch, code = setting()
    torch.testing.assert_close(code.state[:, :-1].norm(dim=1), torch.ones(3))
    assert torch.equal(code.state[:, -1:], batch.observation.extra)
