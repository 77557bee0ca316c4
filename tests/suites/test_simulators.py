import hashlib
import json
import platform
import subprocess
import sys

import numpy as np
import pytest

from viewrl.envs.vector import VectorEnv, make_envs
from viewrl.suites.metaworld.box_close import BoxCloseReward
from viewrl.suites.pybullet.simulator import ant_reward

from support import ROOT, catalog, slow, spec

DRAWER, WINDOW, CARTPOLE = "metaworld/drawer-close", "metaworld/window-open", "dmc/cartpole-swingup"
ANT, BREAKOUT = "pybullet/ant", "atari/breakout"
TASKS = [task for task in catalog().tasks if not task.startswith("probe")]


def run_of(task, *settings, **options):
    learner = catalog().suites[task.partition("/")[0]].learner
    return spec({"rainbow": "der"}.get(learner, learner), task, *settings, **options)


def simulator(task, *settings, **options):
    made = make_envs(run_of(task, *settings, **options), 1)[0].simulator
    made.reset(0)
    return made


def play(envs, steps):
    """A digest of every frame, reward and flag under fixed actions."""
    digest, rng = hashlib.sha256(), np.random.default_rng(0)
    for _ in range(steps):
        stepped = envs.step(rng.uniform(-1, 1, (1, envs.envs[0].simulator.action_dim)).astype(np.float32))
        for array in (*stepped[:3], *stepped.after):
            digest.update(array.tobytes())
    return digest.hexdigest()


@pytest.mark.parametrize("task", [WINDOW, CARTPOLE, ANT, BREAKOUT])
def test_a_new_process_restores_the_middle_of_an_episode(task):
    envs = VectorEnv(make_envs(run_of(task), 1), seed=3)
    play(envs, 140)
    state, expected = json.dumps(envs.state()), play(envs, 200)
    code = (
        "import runpy, sys; globals().update(runpy.run_path(sys.argv[1]))\n"
        "envs = VectorEnv(make_envs(run_of(sys.argv[2]), 1), seed=3); envs.restore(json.loads(sys.argv[3]))\n"
        "print(play(envs, 200))"
    )
    command = [sys.executable, "-c", code, __file__, task, state]
    done = subprocess.run(command, cwd=ROOT / "tests", capture_output=True, text=True, check=False)
    assert (done.stdout.strip(), done.stderr) == (expected, "")


@pytest.mark.parametrize(
    "task",
    [
        task if task in (DRAWER, "dmc/reacher-easy", ANT, BREAKOUT) else pytest.param(task, marks=pytest.mark.verify)
        for task in TASKS
    ],
)
def test_an_episode_does_not_depend_on_earlier_ones(task):
    used, fresh = (VectorEnv(make_envs(run_of(task, scale="smoke"), 1), seed=1) for _ in range(2))
    play(used, 43)
    fresh.restore(used.state())
    assert play(fresh, 12) == play(used, 12)
    assert used.observation.pixels.std() > 1


def test_the_listed_tasks_are_the_simulators():
    from viewrl.suites.dmc.simulator import suite
    from viewrl.suites.metaworld.simulator import metaworld

    assert {f"{name}-v3" for name in catalog().suites["metaworld"].names} == set(metaworld.ALL_V3_ENVIRONMENTS)
    assert set(catalog().suites["dmc"].names) <= {f"{domain}-{task}" for domain, task in suite.ALL_TASKS}


def test_stock_rendering_is_dm_controls_own():
    ours = simulator(CARTPOLE, scale="paper")
    difference = ours.render()[0].astype(int) - ours.env.physics.render(84, 84, camera_id=0)
    ours.env.physics.free()
    assert np.abs(difference).max() <= 1


def test_a_placed_camera_sees_what_the_same_camera_in_the_model_does():
    ours = simulator(DRAWER)
    model, data, camera = ours.env.model, ours.env.data, ours.settings.cameras[1]
    placed, index = ours.render()[1], model.camera("corner").id
    model.cam_pos[index], model.cam_quat[index], model.cam_fovy[index] = camera.position, camera.quaternion, camera.fov
    model.cam_mode[index] = 0
    sys.modules["mujoco"].mj_forward(model, data)
    assert np.abs(ours._renderer().render(model, data, [index])[0].astype(int) - placed).mean() < 0.5


@pytest.mark.parametrize("task", [DRAWER, CARTPOLE, ANT])
def test_fast_rendering_changes_the_pixels_and_not_the_physics(task):
    stock, fast = simulator(task, "env.rendering=stock"), simulator(task)
    assert not np.array_equal(stock.render(), fast.render())
    for action in np.random.default_rng(0).uniform(-1, 1, (100, stock.action_dim)).astype(np.float32):
        assert stock.step(action) == fast.step(action)
    assert np.array_equal(stock.true_state(), fast.true_state())


def test_a_second_renderer_leaves_the_first_ones_frames_alone():
    first = simulator(DRAWER)
    before = first.render()
    simulator(CARTPOLE).render()
    assert np.array_equal(first.render(), before)
    assert len(before) == 3
    assert all(view.std() > 10 for view in before)


def test_meta_world_draws_its_50_configurations_from_the_seed_alone():
    ours = simulator(WINDOW)

    def start(seed, number=None):
        np.random.rand()  # noqa: NPY002
        ours.reset(seed, number)
        return ours.true_state()[3:].tobytes()

    drawn = [start(seed) for seed in range(10)]
    assert drawn == [start(seed) for seed in range(10)]
    assert len(set(drawn)) > 6
    assert len(everything := {start(0, number) for number in range(50)}) == 50
    assert set(drawn) <= everything


def test_the_gripper_indicator_is_the_last_command():
    ours = simulator(DRAWER)
    assert ours.extra().tolist() == [-1]
    ours.step(np.array([0, 0, 0, 0.5], np.float32))
    assert ours.extra().tolist() == [0.5]


def test_the_reward_version_reaches_meta_world():
    # v1 charges for the distance to the handle; v2 is never negative.
    v1, v2 = (simulator(DRAWER, f"env.reward_version={v}").step(np.zeros(4, np.float32)).reward for v in ("v1", "v2"))
    assert v1 < 0 <= v2


@pytest.mark.parametrize(
    "name", ["push-wall", *map(slow, ["box-close", "drawer-close", "hammer", "peg-unplug-side", "window-open"])]
)
def test_the_drawn_goal_is_the_rewards_goal(name):
    ours, frames = simulator(f"metaworld/{name}"), []
    for number in range(2):
        ours.reset(0, number)
        frames.append(ours.render())
        for _ in range(2):
            np.testing.assert_allclose(ours.env.data.site("goal").xpos, ours.env._target_pos, atol=1e-6)
            ours.step(np.zeros(4, np.float32))
    assert not np.array_equal(*frames)


def test_the_v1_reward_of_box_close_by_hand():
    lid, goal = np.array([0, 0.6, 0.016]), np.array([0, 0.9, 0.136])
    reward, up = BoxCloseReward(lid, goal, np.array([0, 0.6, 0.2])), np.array([0, 0, 0.01])
    assert reward(lid, np.array([0.1, 0.6, 0.15]), 1) == pytest.approx(-0.1 - 2 * 0.05)
    assert reward(lid + 5 * up, lid + 6 * up, 0.5) == pytest.approx(-0.01 + 0.01 + 6.6)
    assert reward(goal, goal, 0) == pytest.approx(13.6 + 1000 * (0.3 + 0.136) + 2000)
    # It stays lifted on its way down.
    assert reward(goal - 10 * up, goal - 10 * up, 0) == pytest.approx(13.6 + 336 + 1000 * (np.exp(-1) + np.exp(-10)))


@pytest.mark.filterwarnings("ignore:Constant")
def test_closing_the_box_pays():
    ours = simulator("metaworld/box-close", "env.reward_version=v1")
    from metaworld.policies import SawyerBoxCloseV3Policy

    expert = SawyerBoxCloseV3Policy()
    outcomes = [ours.step(expert.get_action(ours.env._get_obs()).clip(-1, 1)) for _ in range(200)]
    assert any(outcome.success for outcome in outcomes)
    assert sum(outcome.reward for outcome in outcomes) > 5e4


def test_the_ants_reward_by_hand():
    before, action, angles = np.array([1, 0, 0.5]), np.full(8, 0.5), np.array([1, -0.995, 0.9, 0, 0, 0, 0, 0])
    for height, alive in [(0.27, 1), (0.25, -1)]:
        reward = ant_reward(before, np.array([1.033, 0, height]), action, angles, np.full(8, -4.0))
        assert reward == pytest.approx(alive + 2 - 2 * 0.2 - 0.1 * 0.25 - 0.2)


def test_an_ant_that_does_nothing_sinks_and_that_terminates():
    ours = simulator(ANT)
    assert 10 < next(step for step in range(100) if ours.step(np.zeros(8, np.float32)).terminated) < 30


@pytest.mark.skipif(platform.machine() != "x86_64", reason="other processors round differently")
@pytest.mark.parametrize(
    ("name", "scale", "digest"),
    [
        ("ant", "paper", "e1531cd61eb7"),
        ("ant", "laptop", "ac14941ddd3b"),
        ("ant-no-color", "paper", "48607b38eb4b"),
        ("ant-no-color", "laptop", "104e6c4375c1"),
    ],
)
def test_the_ants_pixels_are_those_that_stored_runs_were_trained_on(name, scale, digest):
    """The digests come from commit 3bfcfcf. Other pixels need a new `env.revision`."""
    ours = simulator(f"pybullet/{name}", scale=scale)
    angles = dict(zip(ours.joints, [0.3, 0.9, -0.2, -1.0, 0.1, -0.7, -0.4, 1.2], strict=True))
    frame = ours.stage.render(0.5, [0.1, 0.1, 0.7, 0.7], angles)
    assert hashlib.sha256(frame.tobytes()).hexdigest()[:12] == digest


@pytest.mark.parametrize("drawn", [1, 2])
def test_the_ants_image_does_not_depend_on_how_many_were_drawn_before(drawn):
    """With this seed, TinyRenderer's two roundings differ in one pixel of the last image."""
    images = []
    for first_drawn in (0, 30 - drawn):  # a resumed run draws only the last frames
        ours = simulator(ANT, "env.size=40", "env.action_repeat=4", "env.rendering=fast")
        ours.reset(10)
        for number, action in enumerate(np.random.default_rng(10).uniform(-1, 1, (30, 8)).astype(np.float32)):
            if number >= first_drawn:
                ours.render()
            for _ in range(4):
                ours.step(action)
        images.append(ours.render())
    np.testing.assert_array_equal(*images)


def test_the_cameras_follow_the_ant_and_one_ant_has_no_colours():
    ours = simulator(ANT, scale="paper")
    before, (place, turn) = ours.render(), ours.client.getBasePositionAndOrientation(ours.body)
    ours.torso = np.add(place, [8, -3, 0])
    ours.client.resetBasePositionAndOrientation(ours.body, ours.torso, turn)
    assert np.abs(ours.render().astype(int) - before).mean() < 0.5
    assert ours.extra()[2:] == pytest.approx([1, -3], abs=1e-3)
    plain = simulator("pybullet/ant-no-color", scale="paper").render()
    assert (plain[..., 0] >= plain[..., 2]).all()
    assert (before[..., 2] > before[..., 0].astype(int) + 50).any()
