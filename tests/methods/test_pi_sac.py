"""PI-SAC's loss, against `torch.distributions`."""

import pytest
import torch
from torch import distributions as D

from viewrl.nets.layers import FilterResponseNorm

from support import Call, constant, filled_agent, reached, spec


@pytest.fixture
def agent():
    return filled_agent(spec("pi-sac", "probe/reach", "pi_sac.steps=2", "pixels.shift=0", "pi_sac.beta=0.3"), 4)


@pytest.mark.parametrize("ended", [False, True])
def test_the_bottlenecks_loss(agent, ended, monkeypatch):
    model, replay, numbers = agent.representation, agent.replay, torch.arange(4)
    replay.done.data[8 + 3] = ended  # which cuts the last sample's window short
    noise = torch.randn(4, 16)
    monkeypatch.setattr(torch, "randn_like", lambda _: noise)
    for parameter in model.backward_encoder.parameters():
        parameter.add_(0.01)
    loss, _ = model.losses(agent.read_transitions(numbers))

    def rows(step):  # a filler reads the window's first step
        return numbers + 8 * step * ~torch.tensor([False, False, False, ended and step > 1])

    def backward(first):
        future = model.encode_augmented_target(replay.after(rows(first + 1)), model.backward_encoder).latent
        rewards = torch.stack([replay.rewards[rows(first)], replay.rewards[rows(first + 1)]], dim=1)
        return D.Independent(D.Normal(model.backward_head(torch.cat([future, rewards], 1))[:kept], 1), 1)

    kept, present = 4 - ended, model.encode(replay.transitions(numbers).observation).latent
    mean = model.forward_head(torch.cat([present, replay.actions[rows(0)], replay.actions[rows(1)]], 1))[:kept]
    e, b, z = D.Independent(D.Normal(mean, 1), 1), backward(0), mean + noise[:kept]
    picked = D.Categorical(logits=b.log_prob(z[:, None])).log_prob(torch.arange(kept))
    compression = e.log_prob(z) - b.log_prob(z) + 0.6 * (e.log_prob(z) - backward(1).log_prob(z))
    torch.testing.assert_close(loss, (0.3 * compression - picked).mean())


def test_it_trains_both_heads_and_the_backward_encoder_only_follows(agent):
    model = agent.representation
    parts = {
        name.partition(".")[0] for name in reached(model, model.losses(agent.read_transitions(torch.arange(8)))[0])
    }
    assert parts == {"encoder", "forward_head", "backward_head"}
    next(model.encoder.parameters()).data.fill_(1)
    (follower := next(model.backward_encoder.parameters())).zero_()
    model.stepped(0)
    assert follower.unique().tolist() == pytest.approx([0.05])


def test_the_entropy_aimed_at_is_half_the_usual(agent):
    agent.actor.sample = lambda code: (torch.zeros(8, 2), torch.full((8,), -3.0))
    agent.critic = Call(lambda state, action: torch.zeros(8, 2))
    terms = agent.actor_losses(agent.representation.encode(agent.replay.after(torch.arange(8))))[1]
    assert terms["loss/temperature"].item() == pytest.approx(0.02 * (3 + 2 / 2))


def test_filter_response_normalisation():
    norm = FilterResponseNorm(1)
    for parameter, value in zip(norm.parameters(), (2, 1, 0.5), strict=True):
        parameter.data.fill_(value)
    maps = torch.tensor([[[[5.0, -1], [-7, 5]]]])  # its root mean square is 5
    assert norm(maps).flatten().tolist() == pytest.approx([3, 0.6, 0.5, 3])


def test_its_actor_reads_the_shared_latent_state_and_clips_its_log_std():
    agent = filled_agent(spec("pi-sac", "probe/reach", "sac.log_std_bound=clip"), 1)
    assert (len([*agent.actor.parameters()]), agent.actor.net[0].in_features) == (
        6,
        agent.representation.encoder.latent_dim,
    )
    constant(agent.actor.net[-1], 0.0, 0.0, 0.5, 7.0)
    assert agent.actor(agent.representation.encode(agent.replay.after(torch.arange(1))))[1].tolist() == [[0.5, 2]]
