"""The Atari-100k protocol, asked of the emulator itself."""

import numpy as np
import pytest
import torch
from ale_py.vector_env import AtariVectorEnv

from viewrl.envs.vector import VectorEnv, make_envs
from viewrl.suites.atari.simulator import resized
from viewrl.training.loop import Loop

from support import CPU, spec, trained


def game(name="breakout", training=True):
    return make_envs(spec("der", f"atari/{name}", scale="paper"), 1, training=training)[0]


def test_no_sticky_actions_four_frames_a_step_and_1_to_30_no_ops():
    env, starts = game(), set()
    assert (env.simulator.ale.getFloat("repeat_action_probability"), env.action_dim) == (0, 4)
    for seed in range(120):
        env.simulator.reset(seed)
        starts.add(env.simulator.ale.getEpisodeFrameNumber())
    assert (min(starts), max(starts)) == (1, 30)
    env.reset(0)
    before = env.simulator.ale.getEpisodeFrameNumber()
    env.step(np.eye(4, dtype=np.float32)[1])
    assert env.simulator.ale.getEpisodeFrameNumber() == before + 4
    assert env.observation.pixels.shape == (4, 1, 1, 84, 84)


def test_lives_and_clipping_count_in_training_only_and_a_score_is_raw_and_of_the_whole_game():
    records = []
    for training in (True, False):
        envs, rng, steps = VectorEnv([game("ms_pacman", training)], 0), np.random.default_rng(0), []
        while not (steps and steps[-1].ended):
            steps.append(envs.step(np.eye(9, dtype=np.float32)[[rng.integers(9)]]))
            if steps[-1].done[0]:
                assert (envs.observation.pixels == envs.observation.pixels[:, :1]).all()
        rewards = np.concatenate([step.reward for step in steps])
        records.append((rewards, sum(step.terminated[0] for step in steps), steps[-1].ended[0].total_reward))
    (clipped, terminals, score), (raw, one, same_score) = records
    assert (terminals, one) == (3, 1)
    assert np.array_equal(clipped, np.sign(raw))
    assert score == same_score == raw.sum() > clipped.sum() > 0


@pytest.mark.parametrize("name", ["road_runner", "kung_fu_master", "ms_pacman", "qbert", "hero"])
def test_whole_games_equal_those_under_the_emulators_own_preprocessing(name):
    """ALE has a separate implementation of the protocol. It resizes otherwise, so its screens are taken whole."""
    ours, rng, points = game(name), np.random.default_rng(0), 0
    whole = {"img_height": 210, "img_width": 160}
    while not points:  # a game without any reward would not test the rewards
        theirs = AtariVectorEnv(name, 1, num_threads=1, noop_max=0, use_fire_reset=False, **whole)
        theirs.reset(seed=0)
        *_, info = theirs.step(np.array([0]))
        ours.reset(30)  # this seed starts with four no-ops, which are one agent step
        while not ours.episode.done:
            if len(ours.episode.actions) % 8 == 0:  # held actions get further than jittering ones
                action = rng.integers(ours.action_dim)
            reward, lives = ours.step(np.eye(ours.action_dim, dtype=np.float32)[action]), info["lives"][0]
            screens, rewards, ended, _, info = theirs.step(np.array([action]))
            assert (reward, ours.episode.life_lost, ours.episode.done) == (
                rewards[0],
                info["lives"][0] < lives,
                ended[0],
            )
            if not ended[0]:
                assert np.array_equal(ours.observation.pixels[-1, 0, 0], resized(screens[0, -1], 84, area=False))
            points += reward


def test_an_image_is_the_maximum_of_the_last_two_frames():
    simulator, screens = game("ms_pacman").simulator, []
    simulator.reset(0)
    for _ in range(3):
        simulator.step(np.eye(9, dtype=np.float32)[0])
        screens.append(simulator.ale.getScreenGrayscale())
    assert not np.array_equal(*screens[1:])
    assert np.array_equal(simulator.render()[0, ..., 0], resized(np.maximum(*screens[1:]), 84, area=False))


def test_stock_resizing_is_bilinear_sampling():
    screen = np.random.default_rng(0).integers(256, size=(210, 160), dtype=np.uint8)
    expected = torch.nn.functional.interpolate(torch.tensor(screen)[None, None].float(), 84, mode="bilinear")
    assert np.abs(resized(screen, 84, area=False) - expected[0, 0].numpy()).max() <= 1.01


def test_there_is_one_evaluation_and_its_games_run_in_batches():
    loop = trained(spec("der", "atari/pong", "evaluation.final_episodes=5", "evaluation.parallel=2", scale="smoke"))
    assert [(point["env_steps"], len(point["return"])) for point in loop.evaluations] == [(240, 5)]
    assert (loop.agent_steps, len(loop.evaluation_envs)) == (60, 2)


@pytest.mark.parametrize(
    ("task", "learner", "most"), [("atari/breakout", "rainbow", 7.5e3), ("dmc/cartpole-swingup", "sac", 31e3)]
)
def test_the_replay_takes_at_most_105_frames_for_100_transitions(task, learner, most):
    """Breakout under random play loses lives quickly, and each costs a frame."""
    changes = [
        f"{learner}.random_steps=900",
        f"{learner}.capacity=500",
        "evaluation.episodes=0",
        "evaluation.parallel=1",
    ]
    loop = Loop(spec("vcd", task, *changes, "env.rendering=fast", scale="paper"), CPU)
    for _ in range(600):
        loop.step()
    replay = loop.agent.replay
    assert replay.frames.written <= 1.05 * 600
    assert (
        sum(ring.data.nbytes for ring in replay.state().values() if hasattr(ring, "capacity")) / len(replay.valid)
        <= most
    )
