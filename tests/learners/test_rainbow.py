import math

import numpy as np
import pytest
import torch

from viewrl.data.batch import Step
from viewrl.learners.rainbow.agent import project
from viewrl.learners.rainbow.q_head import NoisyLinear, QHead
from viewrl.nets.layers import frozen_copy

from support import constant, filled_agent, reached, spec


def test_the_projection_by_hand():
    support, mass = torch.tensor([-1.0, 0, 1]), torch.tensor([[0.2, 0.3, 0.5]]).repeat(4, 1)
    projected = project(mass, torch.tensor([0.25, 0, 0.5, -7]), torch.tensor([0.5, 1, 0, 0.9]), support)
    # The first row's atoms move to -0.25, 0.25 and 0.75. The second's land on atoms, and the third is terminal.
    expected = [[0.05, 0.15 + 0.225 + 0.125, 0.075 + 0.375], [0.2, 0.3, 0.5], [0, 0.5, 0.5], [1, 0, 0]]
    np.testing.assert_allclose(projected, expected, atol=1e-6)


def test_the_projection_equals_a_loop_over_the_atoms():
    rng, support = np.random.default_rng(0), np.linspace(-10, 10, 51)
    mass, reward, discount = rng.dirichlet(np.ones(51), 6), rng.normal(0, 5, 6), rng.uniform(0, 1, 6)
    expected = np.zeros((6, 52))
    for row, atom in np.ndindex(6, 51):
        below, share = divmod((np.clip(reward[row] + discount[row] * support[atom], -10, 10) + 10) / 0.4, 1)
        expected[row, int(below) : int(below) + 2] += mass[row, atom] * np.array([1 - share, share])
    np.testing.assert_allclose(
        project(*map(torch.tensor, (mass, reward, discount, support))), expected[:, :51], atol=1e-9
    )


def test_a_noisy_layer():
    layer = NoisyLinear(4, 9, std=0.6)
    assert (layer.weight_std[0, 0].item(), layer.bias_std[0].item()) == pytest.approx((0.3, 0.2))
    layer.input_noise[:], layer.output_noise[:] = torch.tensor([1.0, 2, 0, 0]), 3
    inputs = torch.tensor([[1.0, 1, 5, 5]])
    torch.testing.assert_close(layer.with_noise()(inputs) - layer(inputs), torch.full((1, 9), 3 * (0.3 * 3 + 0.2)))
    torch.manual_seed(0)
    (wide := QHead(spec("der").settings, state_dim=20_000, actions=1)).resample()
    assert wide.first[0].input_noise.square().mean().item() == pytest.approx(math.sqrt(2 / math.pi), rel=0.02)


def test_dueling_adds_the_value_to_centred_advantages():
    head = QHead(spec("drq-eps").settings, state_dim=1, actions=3)
    constant(head.last[0], 1.0, 2.0, 6.0)
    constant(head.last[1], 10.0)
    assert head.values(head(torch.zeros(1, 1))).tolist() == [[8, 9, 13]]


def rigged(algorithm, online, target, *changes):
    """Two stored transitions that took action 0 and paid 0.5 and 1; the second is terminal."""
    agent = filled_agent(spec(algorithm, "probe/reach", "rainbow.dueling=false", "rainbow.n_step=1", *changes), 1)
    agent.target_head = frozen_copy(agent.target_head)  # it may share the online head's weights
    constant(agent.head.last[0], *online)
    constant(agent.target_head.last[0], *target)
    agent.replay.actions.data[:2] = torch.tensor([1.0, 0])
    agent.replay.rewards.data[:2] = torch.tensor([0.5, 1])
    agent.replay.terminated.data[1] = agent.replay.done.data[1] = True
    return agent


@pytest.mark.parametrize(("double", "following"), [("true", 1), ("false", 4)])
@pytest.mark.parametrize("period", [1, 9])
def test_the_huber_loss_with_and_without_double_q(double, following, period):
    agent = rigged("drq-eps", [1.5, 2.0], [4.0, 1.0], f"rainbow.double={double}", f"rainbow.target_period={period}")
    error = abs(1.5 - 0.5 - 0.8 * following)
    expected = ((error - 0.5 if error > 1 else error**2 / 2) + 0.5 * 0.5**2 / 2) / 2
    loss, _, errors = agent.losses(torch.arange(2), weight=torch.tensor([1, 0.5]))
    assert [loss.item(), *errors.tolist()] == pytest.approx([expected, error, 0.5], rel=1e-5)


@pytest.mark.parametrize("changes", [[], ["rainbow.priority_error=kl"]])
def test_the_distributional_loss_and_its_priorities(changes):
    guess, logs = [0.5, 0.25, 0.25], np.log
    online, target = [*logs(guess), *logs([0.1, 0.1, 0.8])], [0.0, 0, 0, *logs([0.5, 0.5, 1e-20])]
    agent = rigged("der", online, target, "rainbow.atoms=3", "rainbow.value_limit=1", *changes)
    # The online net picks action 1, whose atoms -1 and 0 move to -0.3 and 0.5.
    first = np.array([0.15, 0.35 + 0.25, 0.25])
    loss, _, errors = agent.losses(torch.arange(2))
    assert loss.item() == pytest.approx((-first @ logs(guess) - logs(0.25)) / 2, rel=1e-5)
    error = first @ logs(first / guess) if changes else -first @ logs(guess)
    assert errors.tolist() == pytest.approx([error, -logs(0.25)], rel=1e-5)


@pytest.mark.parametrize(("algorithm", "priority"), [("der", 7), ("curl", 7), ("spr", 1), ("vcd", 1)])
def test_the_priority_of_a_new_transition(algorithm, priority):
    agent = filled_agent(spec(algorithm, "probe/reach", "learner=rainbow"), 1)
    agent.priorities.largest.fill_(7)
    seen, never = agent.replay.after(torch.arange(8)), torch.zeros(8, dtype=torch.bool)
    agent.observe(Step(agent.act(seen), torch.zeros(8), never, never, seen, seen, []))
    assert agent.priorities.values[8:16].tolist() == [priority] * 8


@pytest.mark.parametrize(("changes", "same"), [([], False), (["rainbow.double_own_view=false"], True)])
def test_spr_chooses_the_next_action_on_another_view_than_it_values(changes, same):
    agent, states = filled_agent(spec("spr", "probe/reach", "learner=rainbow", *changes), 4), []
    for head in (agent.target_head, agent.head):
        head._logits = lambda *inputs, logits=head._logits: states.append(inputs[-1]) or logits(*inputs)
    agent.losses(torch.arange(8))
    valued, chosen_on, _ = states
    assert torch.equal(valued, chosen_on) == same


def test_the_q_loss_reaches_the_encoder_scaled():
    gradients = []
    for factor in (1, 0.25):
        agent = filled_agent(spec("der", "probe/reach", f"rainbow.encoder_gradient={factor}"), 2)
        assert reached(agent, agent.losses(torch.arange(8))[0]) == {"representation.encoder", "head.first", "head.last"}
        gradients.append([next(part.parameters()).grad for part in (agent.representation.encoder, agent.head)])
    torch.testing.assert_close([gradients[0][0] / 4, gradients[0][1]], gradients[1])


def test_epsilon_is_1_while_warming_up_and_then_falls():
    run = spec("otr", "probe/reach", "rainbow.random_steps=16", "rainbow.epsilon_steps=16", "rainbow.epsilon=0.1")
    assert [filled_agent(run, steps).epsilon for steps in range(1, 6)] == pytest.approx([1, 1, 0.55, 0.1, 0.1])


def test_evaluation_ignores_the_noise_and_acting_does_not():
    agent = filled_agent(
        spec("der", "probe/reach", "rainbow.random_steps=16", "rainbow.noisy_std=9", "rainbow.epsilon_steps=0"), 2
    )
    observation, seen = agent.replay.after(torch.arange(8)), [set(), set()]
    for _ in range(10):
        agent.head.resample()
        for actions, choose in zip(seen, (agent.policy(), agent.act), strict=True):
            actions.add(str(choose(observation)))
    assert len(seen[0]) == 1 < len(seen[1])


@pytest.mark.parametrize(("period", "equal"), [(1, [True] * 3), (3, [False, False, True])])
def test_the_targets_are_full_copies_at_their_period(period, equal):
    changes = ["learner=rainbow", "rainbow.random_steps=16", f"rainbow.target_period={period}", "rainbow.updates=2"]
    agent = filled_agent(spec("vcd", "probe/reach", *changes), 2)
    model, updates = agent.representation, agent.update(0)
    pairs = [
        (agent.head, agent.target_head),
        (model.encoder, model.target_encoder),
        (model.dynamics, model.target_dynamics),
    ]
    for expected, _ in zip(equal, updates, strict=False):
        assert [torch.equal(next(a.parameters()), next(b.parameters())) for a, b in pairs] == [expected] * 3
    assert len(list(updates)) == 2 * 8 - 3
