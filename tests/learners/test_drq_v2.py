import math

import pytest
import torch

from viewrl.learners.drq_v2.agent import with_noise

from support import Call, filled_agent, reached, spec

STD = torch.tensor(0.0)


def agent_with(*settings, steps=4):
    return filled_agent(spec("drq-v2", "probe/reach", "drq_v2.random_steps=24", *settings), steps)


def critic_losses(agent, reward, discount):
    numbers = torch.arange(len(reward))
    batch = agent.read_transitions(numbers)
    return agent.critic_losses(batch, torch.tensor(reward), torch.tensor(discount), batch.next, STD)


def test_the_critics_loss_by_hand():
    agent = agent_with("drq_v2.reward_scale=2")
    agent.critic = Call(lambda *_: torch.tensor([[1.0, 2.0], [0.0, 3.0]]))
    agent.target_critic = Call(lambda *_: torch.tensor([[6.0, 4.0], [9.0, 9.0]]))
    loss, metrics, _ = critic_losses(agent, reward=[0.5, 1.0], discount=[0.5, 0.0])
    # The targets are 1 + 0.5 x min(6, 4) = 3 and, after a termination, 2.
    assert metrics["value/target"].item() == 2.5
    assert loss.item() == (2**2 + 2**2) / 2 + (1**2 + 1**2) / 2


@pytest.mark.parametrize("weight", [0, 2])
def test_the_actors_loss_by_hand(weight):
    agent = agent_with(f"drq_v2.saturation_weight={weight}")
    agent.actor = Call(lambda _: torch.tensor([[0.5, 0.0], [-0.25, 0.0]]).atanh())
    agent.critic = Call(lambda _, action: action[:, :1] * torch.tensor([2.0, 4.0]))
    expected = -(min(1, 2) + min(-0.5, -1)) / 2 + weight * (math.atanh(0.5) ** 2 + math.atanh(-0.25) ** 2) / 4
    assert agent.actor_losses(torch.zeros(2, 1), STD)[0].item() == pytest.approx(expected, abs=1e-6)


def test_noise_is_clipped_in_both_losses_and_not_in_exploration():
    agent, asked = agent_with(), []
    agent.actor = Call(lambda state: torch.zeros(len(state), 2))
    agent.target_critic = Call(lambda _, action: asked.append(action) or action)
    batch, wide = agent.read_transitions(torch.arange(16)), torch.tensor(5.0)
    agent.critic_losses(batch, batch.reward, batch.reward, batch.next, wide)
    agent.critic = agent.target_critic
    agent.actor_losses(torch.zeros(16, 1), wide)
    assert [action.abs().max().item() for action in asked] == pytest.approx([0.3, 0.3])
    assert 0.9 < agent.act(batch.observation).abs().max() < 1


def test_the_gradient_passes_through_the_clamp():
    mean = torch.tensor([3.0], requires_grad=True)
    (action := with_noise(mean, 0.0)).backward()
    assert (action.item(), mean.grad.item()) == pytest.approx((1, 1), abs=1e-5)


def test_the_noise_falls_linearly_and_then_stays():
    stds = [agent_with("drq_v2.noise_steps=16", steps=steps).noise_std for steps in range(4)]  # of 8 environments
    assert stds == pytest.approx([1, 0.55, 0.1, 0.1])


def test_only_the_critics_loss_reaches_the_encoder_and_there_is_no_target_encoder():
    agent = agent_with()
    loss, _, state = critic_losses(agent, [1.0] * 8, [0.9] * 8)
    assert reached(agent, loss) == {"representation.encoder", "critic.trunk", "critic.heads"}
    assert agent.representation.target_encoder is None
    seen = []
    agent.actor.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].requires_grad))
    next(agent.update(0))
    assert state.requires_grad
    assert seen == [False, False]


@pytest.mark.parametrize(("period", "updates"), [(1, 8), (2, 4), (3, 2)])
def test_one_update_per_period_each_with_an_ema_step(period, updates):
    agent = agent_with(f"drq_v2.update_period={period}")
    before, steps = agent.target_critic.trunk[0].weight.clone(), agent.update(0)
    next(steps)
    expected = 0.95 * before + 0.05 * agent.critic.trunk[0].weight
    torch.testing.assert_close(agent.target_critic.trunk[0].weight, expected)
    assert 1 + len(list(steps)) == updates


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("cartpole-swingup", (2, 3, 256, 100_000, 1e-4, 50)),
        ("cheetah-run", (2, 3, 256, 500_000, 1e-4, 50)),
        ("walker-walk", (2, 1, 512, 100_000, 1e-4, 50)),
        ("walker-run", (2, 1, 512, 500_000, 1e-4, 50)),
        ("humanoid-walk", (2, 3, 256, 2_000_000, 8e-5, 100)),
    ],
)
def test_the_paper_scale_has_the_authors_settings(task, expected):
    settings = spec("drq-v2", f"dmc/{task}", scale="paper").settings
    s = settings.drq_v2
    assert (settings.env.action_repeat, s.n_step, s.batch, s.noise_steps, s.lr, s.trunk) == expected
    assert (s.saturation_weight, s.actor_lr) == (0, None)
    assert settings.encoder.channels[-1] * settings.feature_size**2 == 39_200
