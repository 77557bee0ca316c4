"""MLR, ATC, CPC and ST-DIM, each against a plain loop over its definition."""

import pytest
import torch
from torch.nn import functional as F

from viewrl.methods.cpc.model import contrastive_loss
from viewrl.methods.mlr.model import visible_pixels

from support import filled_agent, reached, spec

NUMBERS = torch.arange(4)  # the first step of four environments, of eight


def setting(algorithm, *changes):
    """The second environment's episode ends with its first step."""
    shift = f"pixels.shift={2 * (algorithm == 'st-dim')}"  # which that loss does not use
    agent = filled_agent(spec(algorithm, "probe/reach", shift, *changes), 4)
    agent.replay.done.data[1] = True
    return agent, agent.representation, agent.read_transitions(NUMBERS)


def trained_parts(model, loss):
    return {name if name.startswith("encoder.") else name.partition(".")[0] for name in reached(model, loss)}


def test_atcs_loss_and_what_it_trains():
    agent, model, batch = setting("atc", "atc.offset=2")
    model.target_compressor.weight.mul_(2)
    anchors = model.compressor(model.encode(batch.observation).features)
    keys = model.target_compressor(model.encode(agent.replay.after(torch.tensor([8, 1, 10, 11]))).features)
    scores = torch.stack([keys @ model.bilinear(anchor + model.predictor(anchor)) for anchor in anchors])
    loss, _ = model.losses(batch)
    torch.testing.assert_close(loss, F.cross_entropy(scores[[0, 2, 3]], torch.tensor([0, 2, 3])))
    assert trained_parts(model, loss) == {"encoder.convolutions", "compressor", "predictor", "bilinear"}


@pytest.mark.parametrize(
    ("learner", "decoupled"), [("sac", True), ("sac", False), ("rainbow", True), ("rainbow", False)]
)
def test_atcs_learner_sends_no_gradient_into_the_convolutions(learner, decoupled):
    agent, model, _ = setting("atc", f"learner={learner}", f"atc.decoupled={decoupled}")
    loss = agent.critic_losses(NUMBERS)[0] if learner == "sac" else agent.losses(NUMBERS)[1]["loss/q"]
    assert ("encoder.convolutions" in reached(model, loss)) != decoupled


def test_cpcs_loss_by_hand():
    """One sequence of three codes, and one whose last is padding."""
    codes = torch.tensor([[[0.0], [0.0]], [[1.0], [0.0]], [[2.0], [9.0]]])
    present, predictions = torch.tensor([[True, True], [True, True], [True, False]]), torch.ones(2, 3, 2, 1)
    normaliser = torch.tensor([0.0, 0, 1, 0, 2]).logsumexp(0)
    # One step ahead, the targets score 1, 0 and 2; two steps ahead, 2.
    assert contrastive_loss(predictions, codes, present, 1).item() == pytest.approx(normaliser - 5 / 4)
    assert contrastive_loss(predictions[:1], codes, present, 2).item() == pytest.approx(normaliser - 2)


def test_cpcs_context_sees_only_the_past_and_it_has_no_target_network():
    _, model, batch = setting("cpc")
    codes, actions, rewards = torch.randn(4, 2, 32), torch.randn(3, 2, 2), torch.randn(3, 2)
    before = model.contexts(codes, actions, rewards)
    actions[1] += 1
    assert (model.contexts(codes, actions, rewards) != before).flatten(1).any(1).tolist() == [False, False, True, True]
    assert trained_parts(model, model.losses(batch)[0]) == {"encoder.convolutions", "compressor", "lstm", "predictors"}


def test_st_dims_losses_and_what_each_trains():
    agent, model, batch = setting("st-dim", "st_dim.offset=2")
    observations = batch.observation, agent.replay.after(torch.tensor([8, 1, 10, 11]))
    now, later = (model.encode(observation) for observation in observations)
    maps = [model.encoder.convolutions.maps(code.images.flatten(1, 2)).flatten(2) for code in (now, later)]
    whole, kept, expected = model.global_head(model.compressor(later.features)), torch.tensor([0, 2, 3]), []
    for position in range(maps[0].shape[-1]):
        queries = whole, model.local_head(maps[1][..., position])
        expected.append([F.cross_entropy((query @ maps[0][..., position].T)[kept], kept).item() for query in queries])
    terms = model.losses(batch)[1]
    assert [term.item() for term in terms.values()] == pytest.approx(torch.tensor(expected).mean(0).tolist(), rel=1e-5)
    assert [trained_parts(model, term) - {"encoder.convolutions"} for term in terms.values()] == [
        {"compressor", "global_head"},
        {"local_head"},
    ]


def test_mlrs_mask_hides_half_of_the_patches_and_changes_after_its_steps():
    own = spec("mlr", "dmc/cheetah-run", scale="paper").settings.mlr
    torch.manual_seed(0)
    visible = visible_pixels(own, 100, torch.device("cpu")).float()
    assert visible.mean((1, 2)).tolist() == [0.5] * 16
    assert set(F.avg_pool2d(visible, 10).unique().tolist()) == {0, 1}
    assert visible.diff(dim=0).flatten(1).any(1).nonzero().tolist() == [[7]]


def test_mlrs_loss_compares_masked_inputs_with_unmasked_targets(monkeypatch):
    agent, model, batch = setting("mlr", "pixels.view_intensity=0")
    visible = torch.ones(2, 16, 16, dtype=torch.bool)
    visible[0, :8] = visible[1, :, :8] = False
    monkeypatch.setattr("viewrl.methods.mlr.model.visible_pixels", lambda *_: visible)
    errors = []
    for number in NUMBERS.tolist():  # each sequence by itself, without padding
        steps = agent.replay.transitions(torch.tensor([number] if number == 1 else [number, number + 8]))
        seen, count = steps.observation, len(steps.action)
        latents = model.encode(seen._replace(pixels=seen.pixels * visible[:count, None, None, None])).latent
        tokens = torch.stack([latents, model.embed_action(steps.action)], 1) + model.positions[:count, None]
        tokens = torch.nn.Sequential(*model.blocks)(tokens.flatten(0, 1)[None])[0, ::2]
        target = model.target_projector(model.encode_target(seen).latent)
        errors += (2 - 2 * F.cosine_similarity(model.predictor(model.projector(tokens)), target)).tolist()
    loss, _ = model.losses(batch)
    assert loss.item() == pytest.approx(sum(errors) / 7, rel=1e-4)
    own = {"embed_action", "blocks", "projector", "predictor"}
    assert trained_parts(model, loss) == {"encoder.convolutions", "encoder.projection", *own}


@pytest.mark.parametrize(
    ("algorithm", "change", "factor"), [("mlr", "mlr.warm_up=4", (4 / 7) ** 0.5), ("atc", "atc.cosine_decay=true", 0.5)]
)
def test_the_rates_of_the_auxiliary_step_follow_the_methods_schedule(algorithm, change, factor):
    agent, _, _ = setting(algorithm, change, "sac.random_steps=24")
    first = [float(group["lr"]) for group in agent.optimizers["auxiliary"].param_groups]
    list(agent.update(0.5))  # the updates 0 to 7
    assert [
        float(group["lr"]) / rate for group, rate in zip(agent.optimizers["auxiliary"].param_groups, first, strict=True)
    ] == pytest.approx([factor] * 2)


@pytest.mark.parametrize("method", ["dbc", "cpc", "st_dim"])
@pytest.mark.parametrize(("algorithm", "change"), [("ppo", "ppo.rollout=8"), ("drq-v2", "drq_v2.random_steps=64")])
def test_a_loss_that_needs_no_target_network_joins_any_learner(method, algorithm, change):
    agent = filled_agent(spec(algorithm, "probe/reach", f"representation={method}", change), 8)
    before = [parameter.clone() for parameter in agent.representation.own_parameters()]
    next(agent.update(0))
    assert all((old != new).any() for old, new in zip(before, agent.representation.own_parameters(), strict=True))
