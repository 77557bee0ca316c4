"""Each frame carries its environment, episode and step, so a sample shows where it came from."""

import pytest
import torch

from viewrl.data.batch import Observation, Spaces, Step
from viewrl.data.priorities import Priorities
from viewrl.data.replay import Replay

STACK = 3


def fill(lengths, steps, capacity):
    """Environment 0 ends by its time limit, and the others terminate. The step from frame t pays t + 1."""
    replay = Replay(capacity, len(lengths), STACK, Spaces(torch.zeros(1, 3, 1, 1, dtype=torch.uint8), 1, 1))
    now = torch.tensor([[env, 0, 0] for env in range(len(lengths))])

    def observe():
        return Observation(now.to(torch.uint8).view(-1, 1, 1, 3, 1, 1), now[:, 2:].float())

    replay.start(observe())
    for _ in range(steps):
        action = now[:, 2:].float()
        now[:, 2] += 1
        after, done = observe(), now[:, 2] == torch.tensor(lengths)
        now[:, 1] += done
        now[:, 2] *= ~done
        ended = done.nonzero().flatten().tolist()
        replay.add(Step(action, action[:, 0] + 1, done & (now[:, 0] > 0), done, after, observe(), ended))
    return replay


def decode(observation):
    return observation.pixels.flatten(2).long().unbind(-1)


@pytest.mark.parametrize("lengths", [(3, 5), (1, 7, 2), (50,)])
@pytest.mark.parametrize(("steps", "capacity"), [(6, 100), (40, 37), (103, 41)])
def test_no_stack_crosses_a_reset_or_the_write_position(lengths, steps, capacity):
    replay = fill(lengths, steps, capacity)
    numbers = torch.tensor(replay.valid)
    assert len(numbers) >= min(steps * len(lengths), capacity // 2 - STACK * len(lengths))
    batch = replay.transitions(numbers)
    env, time = numbers % len(lengths), numbers // len(lengths)
    length = torch.tensor(lengths)[env]
    for ahead, observation in enumerate([batch.observation, batch.next]):
        envs, episodes, frames = decode(observation)
        assert (envs == env[:, None]).all()
        assert (episodes == (time // length)[:, None]).all()
        assert (frames == ((time % length + ahead)[:, None] + torch.arange(1 - STACK, 1)).clamp(min=0)).all()
        assert (observation.extra[:, 0] == frames[:, -1]).all()
    assert (batch.action[:, 0] == time % length).all()


def test_n_step_returns_stop_at_an_episodes_end():
    replay = fill((4, 4), 12, 100)
    reward, discount, last = replay.n_step(torch.arange(8), 3, 0.5)
    assert reward.view(4, 2).T.tolist() == [[1 + 2 / 2 + 3 / 4, 2 + 3 / 2 + 4 / 4, 3 + 4 / 2, 4]] * 2
    assert discount.view(4, 2).T.tolist() == [[1 / 8, 1 / 8, 1 / 4, 1 / 2], [1 / 8, 0, 0, 0]]
    assert decode(replay.after(last))[2][::2, -1].tolist() == [3, 4, 4, 4]


def test_sampling_covers_exactly_the_complete_windows():
    torch.manual_seed(0)
    replay = fill((3, 5), 40, 37)
    assert set(replay.sample(3000, n_step=3).tolist()) == set(replay.valid[:-4])


def test_each_frame_is_stored_once_as_uint8():
    replay = fill((50,), 200, 1000)
    assert (replay.frames.written, replay.frames.data.dtype) == (200 + 5, torch.uint8)


@pytest.mark.parametrize("lengths", [(3, 5), (1, 7, 2), (50,)])
@pytest.mark.parametrize(("steps", "capacity"), [(6, 100), (40, 37), (103, 41)])
def test_no_window_or_return_crosses_a_reset_or_the_write_position(lengths, steps, capacity):
    replay = fill(lengths, steps, capacity)
    window = replay.window(torch.tensor(replay.valid), 4)
    seen = torch.stack(decode(window.after), -1)[:, -1].reshape(4, -1, 3)
    for index, number in enumerate(replay.valid):
        time, env = divmod(number, len(lengths))
        episode, step = divmod(time, lengths[env])
        count = min(4, lengths[env] - step, steps - time)
        assert window.inside[:, index].tolist() == [ahead < count for ahead in range(4)]
        assert seen[:count, index].tolist() == [[env, episode, step + ahead + 1] for ahead in range(count)]
        assert window.actions[:count, index, 0].tolist() == list(range(step, step + count))
        if number in replay.complete(4):
            expected = sum((step + ahead + 1) / 2**ahead for ahead in range(count))
            assert replay.n_step(torch.tensor([number]), 4, 0.5)[0].item() == expected


def test_prioritised_sampling_has_the_right_frequencies_and_weights_after_a_wrap():
    torch.manual_seed(0)
    replay = fill((50,), 23, 10)
    priorities, numbers = Priorities(replay, exponent=0.5), torch.tensor(replay.valid)
    sizes = 1.0 + torch.arange(len(numbers))
    priorities.update(numbers, sizes**2)
    drawn = torch.cat([priorities.sample(3, 3, 0.4)[0] for _ in range(2000)])
    torch.testing.assert_close(
        torch.bincount(drawn - numbers[0]) / 6000, sizes[:-2] / sizes[:-2].sum(), atol=0.015, rtol=0
    )
    drawn, weights = priorities.sample(500, 3, 0.4)
    torch.testing.assert_close(weights, sizes[drawn - numbers[0]] ** -0.4)


def test_a_new_transition_gets_the_largest_priority_so_far():
    priorities = Priorities(fill((50, 50), 3, 20), exponent=0.5)
    priorities.update(torch.tensor([0, 1, 1]), torch.tensor([16.0, 4, 9]))
    priorities.update(torch.tensor([0]), torch.tensor([0.25]))
    priorities.admit()
    assert priorities.values[[0, 1, 4, 5]].tolist() == [0.5, 3, 4, 4]


@pytest.mark.parametrize("lengths", [(3, 5), (1, 7, 2), (50,)])
@pytest.mark.parametrize(("steps", "capacity"), [(6, 100), (103, 41)])
def test_a_sequence_stays_in_its_episode_and_in_what_is_stored(lengths, steps, capacity):
    replay = fill(lengths, steps, capacity)
    numbers = torch.tensor(replay.valid)
    batch = replay.sequences(numbers, 4)
    env, time = numbers % len(lengths), numbers // len(lengths)
    length, back = torch.tensor(lengths)[env], torch.arange(3, -2, -1)[:, None]
    expected = time % length - back
    assert batch.present.equal((expected >= 0) & (numbers - back * len(lengths) >= replay.valid.start))
    envs, episodes, frames = (part[:, -1].view(5, -1) for part in decode(batch.observations))
    assert ((envs == env) & (episodes == time // length) & ((frames == expected) | ~batch.present)).all()
    assert batch.actions[..., 0].equal(expected[:-1] * batch.inside.float())
    assert ((batch.rewards == expected[1:]) | ~batch.inside).all()


def test_sequences_are_drawn_whole_and_uniformly_or_else_as_long_as_can_be():
    torch.manual_seed(0)
    replay = fill((5,), 20, 100)
    ends, counts = replay.sample_ends(4000, 4).unique(return_counts=True)
    assert ends.tolist() == [3, 4, 8, 9, 13, 14, 18, 19]
    assert counts.tolist() == pytest.approx([500] * 8, rel=0.15)
    assert (replay.sample_ends(100, 9) % 5 == 4).all()


def test_a_window_that_was_read_ahead_is_the_same_and_others_can_still_be_read():
    replay, numbers = fill((3, 5), 9, 100), torch.arange(10)
    batch, later = replay.transitions(numbers, 3, 4), replay.window(numbers, 3, 4)
    torch.testing.assert_close(batch.window(3, 4), later)
    assert batch.later_rewards.equal(later.actions[..., 0] + 1)
    assert batch.window(3, 4) is batch.window(3, 4)
    for other in [(3,), (2, 4)]:
        torch.testing.assert_close(batch.window(*other), replay.window(numbers, *other))
