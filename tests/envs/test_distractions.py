"""Distractions change the images, as a function of the episode's seed and step, and nothing else."""

import numpy as np
import pytest

from viewrl.core.errors import UserError
from viewrl.envs.distractions import blend
from viewrl.envs.look import Look, Orbit, Pose
from viewrl.envs.vector import make_envs

from support import slow, spec

CARTPOLE, WINDOW, ANT, PROBE = "dmc/cartpole-swingup", "metaworld/window-open", "pybullet/ant", "probe/reach"
EVERYTHING = "background=0.5 color=0.5 camera=0.5 camera_motion=drifting"


def run_with(task, distraction, *settings):
    own = [f"env.distraction.{each}" for each in distraction.split()]
    return spec("sac" if task.startswith("dmc/") else "ppo", task, *own, *settings)


def env_with(task, distraction, *settings, training=True):
    return make_envs(run_with(task, distraction, *settings), 1, training=training)[0]


def played(env, seed=3, steps=5, **options):
    """The newest frame, the reward and the true state after each of some fixed actions."""
    env.reset(seed, **options)
    moments = []
    for action in np.random.default_rng(0).uniform(-1, 1, (steps, env.action_dim)).astype(np.float32):
        reward = env.step(action)
        moments.append((env.observation.pixels[-1].copy(), reward, env.simulator.true_state()))
    return [np.array(column) for column in zip(*moments, strict=True)]


@pytest.mark.parametrize(
    ("task", "rendering"),
    [*((task, "fast") for task in (CARTPOLE, WINDOW, ANT)), (CARTPOLE, "stock"), (ANT, "stock"), slow(WINDOW, "stock")],
)
def test_each_distraction_changes_the_images_and_leaves_no_trace_in_physics_or_in_clean_images(task, rendering):
    settings = f"env.rendering={rendering}", "env.color=rgb"
    clean = played(env_with(task, "", *settings))
    for name in ("background", "color", "camera", *(["view"] if task != CARTPOLE else [])):
        frames, rewards, states = played(env_with(task, f"{name}=0.5", *settings))
        assert (frames != clean[0]).mean() > 0.01, name
        assert np.array_equal(rewards, clean[1]) and np.array_equal(states, clean[2]), name
    assert np.array_equal(played(env_with(task, "", *settings))[0], clean[0])


@pytest.mark.parametrize("task", [CARTPOLE, WINDOW, ANT, PROBE])
def test_a_background_leaves_the_bodies_alone_and_replaces_all_else(task):
    clean, env = (env_with(task, each, "env.color=rgb") for each in ("", "background=1"))
    before, after = (np.moveaxis(played(each)[0][-1], 1, -1) for each in (clean, env))
    mask = env.simulator.render_as(Look(masked=True))[1]
    assert 0.002 < (mask == 0).mean() < 0.6
    assert np.array_equal(before[mask == 0], after[mask == 0])
    assert (before != after).any(-1)[mask == 1].mean() > 0.98


def test_the_mask_in_the_alpha_channel_is_the_one_that_a_second_pass_draws(monkeypatch):
    played(env := env_with(WINDOW, ""))
    image, mask = env.simulator.render_as(Look(masked=True))
    assert np.array_equal(image, env.simulator.render())
    monkeypatch.setattr(env.simulator._renderer(), "masks_in_one_pass", False)
    assert np.array_equal(mask, env.simulator.render_as(Look(masked=True))[1])


@pytest.mark.parametrize(
    ("task", "distraction"),
    [
        (CARTPOLE, EVERYTHING),
        (WINDOW, f"{EVERYTHING} view=0.1 view_shows=late"),
        (PROBE, "view=0.3 view_shows=late"),
        (PROBE, "view=0.5 view_shows=scene"),
        (PROBE, "view=0.5 background=0.2"),
    ],
)
def test_a_restored_episode_goes_on_with_the_same_frames(task, distraction):
    first, second = env_with(task, distraction), env_with(task, distraction)
    played(first, steps=5)
    played(second, seed=9, steps=2)
    second.restore(first.state())
    for _ in range(3):
        assert np.array_equal(first.observation.pixels, second.observation.pixels)
        for env in (first, second):
            env.step(np.full(env.action_dim, 0.5, np.float32))


def appearances(env):
    found = set()
    for seed in range(300):
        env.reset(seed)
        found.add(env.distraction.appearance("background"))
    return found


def test_evaluation_has_appearances_that_training_never_draws():
    seen = appearances(env_with(PROBE, "background=1 appearances=4"))
    held_out = appearances(env_with(PROBE, "background=1 appearances=4", training=False))
    assert (len(seen), len(held_out), seen & held_out) == (4, 30, set())
    assert appearances(env_with(PROBE, "background=1 appearances=4 evaluate_on=seen", training=False)) == seen
    assert len({appearance.generator(0).random() for appearance in seen | held_out}) == 34


@pytest.mark.parametrize(("during", "changed"), [("both", [1, 1]), ("training", [1, 0]), ("evaluation", [0, 1])])
def test_during_chooses_the_episodes(during, changed):
    clean = played(env_with(PROBE, ""))[0]
    envs = [env_with(PROBE, f"background=1 during={during}", training=training) for training in (True, False)]
    assert [(played(env)[0] != clean).any() for env in envs] == changed


def test_a_late_camera_shows_its_own_earlier_frames_and_the_other_is_untouched():
    clean, late = (
        played(env_with(PROBE, each), steps=7)[0] for each in ("", "view=0.25 view_shows=late view_camera=2")
    )
    assert np.array_equal(late[:, 0], clean[:, 0])
    assert np.array_equal(late[2:, 1], clean[:-2, 1])  # a quarter of 8 steps


def test_a_fixed_camera_stays_for_an_episode_and_a_drifting_one_moves():
    fixed, drifting = (env_with(CARTPOLE, f"camera=1 camera_motion={each}") for each in ("fixed", "drifting"))
    for env in (fixed, drifting):
        env.reset(0)
    assert [env.distraction._orbits(0) == env.distraction._orbits(50) for env in (fixed, drifting)] == [True, False]


def test_an_orbit_by_hand():
    pose = Pose(np.array([0.0, -2, 0]), np.array([0.0, 1, 0]), np.array([0.0, 0, 1]))
    above = Orbit(sideways=0, upwards=np.pi / 2, roll=0, distance=1.5).moved(pose, np.zeros(3))
    assert np.array(above) == pytest.approx(np.array([[0, 0, 3], [0, 0, -1], [0, 1, 0]]))


def test_blending_by_hand():
    images, others = np.array([0, 100, 255], np.uint8), np.array([200, 0, 55], np.uint8)
    assert blend(images, others, 0.25).tolist() == [50, 75, 205]


def test_strength_zero_and_idle_options_keep_the_id_and_a_blind_agent_ignores_distractions():
    assert run_with(CARTPOLE, "background=0 color=0.0 appearances=3").id == run_with(CARTPOLE, "").id
    assert run_with(CARTPOLE, "color=1 camera_motion=drifting").id == run_with(CARTPOLE, "color=1").id
    assert run_with(CARTPOLE, "color=1").id != run_with(CARTPOLE, "").id
    assert run_with(CARTPOLE, "color=1", "blind=true").id == run_with(CARTPOLE, "", "blind=true").id


@pytest.mark.parametrize(
    ("algorithm", "task", "setting", "message"),
    [
        ("sac", CARTPOLE, "view=0.5", "needs several cameras"),
        ("der", "atari/pong", "background=0.5", "is not for atari"),
        ("sac", CARTPOLE, "background=1.5", "env.distraction.background"),
        ("sac", CARTPOLE, "backgrund=0.5", "Did you mean"),
    ],
)
def test_an_impossible_distraction_is_refused(algorithm, task, setting, message):
    with pytest.raises(UserError, match=message):
        spec(algorithm, task, f"env.distraction.{setting}")
