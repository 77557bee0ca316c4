"""SLAC's losses, against values worked by hand."""

import math

import pytest
import torch

from viewrl.learners.slac.agent import histories
from viewrl.nets.gaussian import Normal

from support import Call, constant, filled_agent, reached, sequences, spec, trained

LEVELS = [[10, 99], [20, 30], [0, 10]]  # the second sequence began a step late, and ends in a termination


@pytest.fixture
def slac():
    own = ["latent1=1", "latent2=2", "sequence=3", "decoder_variance=4", "reward_scale=0.5", "temperature=0.1"]
    settings = [*(f"slac.{setting}" for setting in own), "pixels.center=0", "pixels.divisor=10"]
    return filled_agent(spec("slac", "probe/reach", *settings), 3)


def fixed(mean, std):
    return Call(lambda *given: Normal(*(torch.full((*given[0].shape[:-1], 1), x) for x in (mean, std))))


def test_the_elbo(slac):
    model = slac.model
    model.first_posterior, model.posterior, model.prior = fixed(2.0, 1.0), fixed(1.0, 1.0), fixed(0.0, 2.0)
    model.reward, slac.decoder = fixed(1.0, 2.0), Call(lambda states: torch.ones(6, 6, 16, 16))
    divergence = 2 * 2 + 3 * (math.log(2) + (1 + 1) / 8 - 0.5)  # two first states against N(0, 1), and three later
    image, reward = 0.5 * 6 * 16 * 16 * (0 + 1 + 4 + 1 + 0), (0 + 4 + 9) / 8 + 3 * math.log(2)
    loss, terms = slac.model_losses(sequences(slac, LEVELS, rewards=[[2, 99], [6, 8]]))
    assert [term.item() for term in terms.values()] == pytest.approx([image / 5, reward / 3, divergence / 5])
    assert loss.item() == pytest.approx((image / 4 + reward + divergence) / 2)


def test_each_conditional_reads_what_the_paper_gives_it(slac, monkeypatch):
    monkeypatch.setattr(Normal, "sample", lambda self: self.mean)
    model, features, actions = slac.model, torch.randn(2, 1, 145), torch.randn(1, 1, 2)
    low = model.first_posterior(features[0]).mean
    high = model.first_lift(low).mean
    posterior, prior = model.posterior(features[1], high, actions[0]), model.prior(high, actions[0])
    states, divergence = model.filter(features, actions, torch.ones(1, 1, dtype=torch.bool))
    for state, step in ((states[1], posterior), (model.imagine(states[0], actions[0]), prior)):
        torch.testing.assert_close(state, torch.cat([step.mean, model.lift(step.mean, high, actions[0]).mean], dim=1))
    torch.testing.assert_close(divergence[1], posterior.divergence(prior))


def test_the_critics_loss_is_on_the_last_step(slac):
    slac.model.filter = lambda *_: (torch.arange(6.0).view(3, 2, 1), None)
    slac.critic = Call(lambda state, action: torch.cat([state, -state], dim=1))
    slac.target_critic = Call(lambda state, action: torch.cat([state + 1, state], dim=1))
    slac.actor.sample = lambda code: (torch.zeros(2, 2), torch.tensor([-3.0, 1.0]))
    targets = {2: 0.5 * 6 + 0.8 * (4 + 0.1 * 3), 3: 0.5 * 8}
    expected = sum((sign * q - target) ** 2 for q, target in targets.items() for sign in (1, -1)) / 2
    loss, _, code = slac.critic_losses(sequences(slac, LEVELS, rewards=[[2, 99], [6, 8]]))
    assert (loss.item(), code.state.tolist()) == (pytest.approx(expected), [[4], [5]])


def test_the_actor_reads_the_same_history_in_training_and_in_acting():
    agent = filled_agent(spec("slac", "probe/reach", "slac.sequence=5"), 3)  # one step short of a whole history
    batch = agent.replay.sequences(torch.arange(8, 16), 4)
    features = agent.representation.encode(batch.observations).state.view(5, 8, -1)
    torch.testing.assert_close(histories(features, batch), agent.memory.state)
    assert not agent.memory.state[:, :145].any()


def test_only_the_elbo_reaches_the_model(slac):
    batch = slac.replay.sequences(torch.arange(16, 24), 2)
    loss, _, code = slac.critic_losses(batch)
    assert reached(slac, loss) == {"critic.heads"}
    assert reached(slac, slac.actor_losses(code)[0]) == {"actor.net", "critic.heads", "log_temperature"}
    parts = {name.partition(".")[0] for name in reached(slac, slac.model_losses(batch)[0])}
    assert parts == {"representation", "model", "decoder"}


def test_the_actors_loss(slac):
    for head, value in zip(slac.critic.heads, [1.0, 2.0], strict=True):
        constant(head[-1], value)
    slac.actor.sample = lambda code: (torch.zeros(2, 2), torch.tensor([-3.0, 1.0]))
    terms = slac.actor_losses(slac.critic_losses(sequences(slac, LEVELS, [[0, 0], [0, 0]]))[2])[1]
    assert [terms["loss/actor"].item(), terms["loss/temperature"].item()] == pytest.approx([-0.1 - 1, 0.1 * (1 + 2)])


@pytest.mark.parametrize(("name", "section", "optimizer"), [("slac", "slac", "model"), ("pi-sac", "sac", "auxiliary")])
def test_pretraining_comes_once_after_the_random_steps_and_uses_none_of_the_budget(name, section, optimizer):
    own = [f"{section}.{setting}" for setting in ("random_steps=32", "pretraining=5")]
    loop = trained(spec(name, "probe/reach", *own, "steps=48", "evaluation.every=48", scale="smoke"))
    steps = {key: next(iter(adam.state.values()))["step"].item() for key, adam in loop.agent.optimizers.items()}
    assert (steps[optimizer], steps["critic"], loop.env_steps, len(loop.evaluations)) == (5 + 16, 16, 48, 2)
