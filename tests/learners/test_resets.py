"""What SR-SPR and BBF add to Rainbow."""

import pytest
import torch

from viewrl.data.batch import Spaces
from viewrl.learners.building import make_agent
from viewrl.learners.rainbow.resets import Schedule

from support import filled_agent, spec


def test_bbfs_resets_and_annealing_at_paper_scale():
    schedule = Schedule(spec("bbf", "atari/pong", scale="paper").settings.rainbow, 200_000)
    assert sorted({schedule.last_reset(count) // 2 for count in range(200_000)}) == [0, 20_000, 40_000, 60_000, 80_000]
    horizons = [schedule.horizon(count) for count in (4000, 9000, 14_000, 39_999, 40_000, 199_999)]
    assert [n for n, _ in horizons] == [10, 5, 3, 3, 10, 3]
    assert [discount for _, discount in horizons] == pytest.approx(
        [0.97, 1 - 0.03 * 0.1**0.5, 0.997, 0.997, 0.97, 0.997]
    )


def test_bbfs_networks_have_the_authors_sizes():
    settings = spec("bbf", "atari/pong", scale="paper").settings
    with torch.device("meta"):
        agent = make_agent(settings, Spaces(torch.zeros(1, 1, 84, 84, dtype=torch.uint8), 0, 6, capacity=8))
    assert [layer.weight.shape for layer in agent.head.first] == [(2048, 11 * 11 * 128)]
    assert sum(parameter.dim() == 4 for parameter in agent.representation.encoder.parameters()) == 15


def test_a_reset_keeps_a_share_of_the_encoder_and_the_dynamics_and_nothing_of_the_heads_or_of_adam():
    agent = filled_agent(spec("bbf", "probe/reach", "rainbow.random_steps=24"), 3)
    next(agent.update(0))
    for parameter in agent.parameters():
        parameter.data.fill_(100)
    agent.reset()
    for name, parameter in agent.named_parameters():
        assert parameter.mean().item() == pytest.approx(
            50 if "encoder." in name or "dynamics." in name else 0, abs=1
        ), name
    model = agent.representation
    for online, target in [(model.encoder, model.target_encoder), (agent.head, agent.target_head)]:
        assert not torch.equal(next(online.parameters()), next(target.parameters()))
    assert not any(tensor.any() for state in agent.optimizer.state.values() for tensor in state.values())


def test_updates_reset_on_schedule_and_use_the_annealed_horizon():
    changes = ["steps=4000", "rainbow.random_steps=16", "rainbow.reset_period=28", "rainbow.anneal_updates=2"]
    agent, events = filled_agent(spec("bbf", "probe/reach", *changes), 4), []
    n_step = agent.replay.n_step
    agent.reset = lambda: events.append("reset")
    agent.replay.n_step = lambda numbers, n, discount: (
        events.append(round(float(discount), 2)) or n_step(numbers, n, discount)
    )
    list(agent.update(0))  # the updates 24 to 31
    assert events == [0.8] * 4 + ["reset", 0.6, 0.72, 0.8, 0.8]


def test_the_target_is_a_moving_average_that_acts_and_weights_decay_but_biases_do_not():
    changes = ["rainbow.random_steps=24", "rainbow.lr=0.1", "rainbow.anneal_updates=0"]
    agent = filled_agent(spec("bbf", "probe/reach", *changes), 3)
    agent.descend, layer = lambda *_: None, agent.head.first[0]
    layer.bias.data.fill_(1)
    weight, observation = layer.weight.clone(), agent.replay.after(torch.arange(8))
    next(agent.update(0))
    torch.testing.assert_close(layer.weight, (1 - 0.1 * 0.1) * weight)
    assert (layer.bias.unique().tolist(), agent.target_head.first[0].bias.unique().tolist()) == (
        [1],
        pytest.approx([0.05]),
    )
    values = agent.value(observation)
    for parameter in (*agent.head.parameters(), *agent.representation.encoder.parameters()):
        parameter.data.zero_()
    assert torch.equal(agent.value(observation), values)
