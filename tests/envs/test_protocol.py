import numpy as np
import pytest

from viewrl.core.errors import UserError
from viewrl.core.registry import suite_card
from viewrl.core.settings import Settings
from viewrl.envs import simulator
from viewrl.envs.env import Env
from viewrl.envs.faults import Fault
from viewrl.envs.simulator import Outcome, Simulator
from viewrl.envs.vector import VectorEnv, make_envs

from support import spec, trained


class Counter(Simulator):
    """Shows its step, and counts all that it is asked to do."""

    action_dim = views = 1

    def __init__(self, length=None, flags=None, size=16):
        self.length, self.flags, self.size, self.total, self.seeds = length, flags, size, 0, []

    def reset(self, seed, number=None):
        self.time = 0
        self.seeds.append(seed)

    def step(self, action):
        assert abs(action).max() <= 1
        self.time += 1
        self.total += 1
        return Outcome(1.0, self.time == self.length, self.flags and self.flags[self.time - 1])

    def render(self):
        return np.full((1, self.size, self.size, 3), self.time, np.uint8)

    def true_state(self):
        return np.array([self.time], np.float32)


def protocol(**env):
    return Settings.model_validate({"env": env})


@pytest.mark.parametrize("repeat", [2, 4, 8])
@pytest.mark.parametrize("algorithm", ["ppo", "sac"])
def test_the_budget_counts_simulator_steps_exactly(algorithm, repeat, monkeypatch):
    monkeypatch.setattr("viewrl.envs.vector.make_simulator", lambda *_: Counter())
    changes = ["steps=1000", "env.parallel=5", f"env.action_repeat={repeat}", "env.episode_steps=24"]
    small = ["ppo.rollout=10", "ppo.minibatch=50", "sac.random_steps=120", "sac.batch=2", "evaluation.every=400"]
    loop = trained(spec(algorithm, "probe/reach", *changes, *small, scale="smoke"))
    training, evaluation = ([env.simulator for env in envs] for envs in (loop.envs.envs, loop.evaluation_envs))
    assert sum(counter.total for counter in training) == 1000
    assert [point["env_steps"] for point in loop.evaluations] == [0, 400, 800, 1000]
    assert loop.log.rows[-1][:2] == (1000, 1000 // repeat)
    seeds = [seed for counter in training for seed in counter.seeds]
    assert len(set(seeds)) == len(seeds)
    assert not set(seeds) & {seed for counter in evaluation for seed in counter.seeds}


def test_a_reset_invents_no_transition():
    envs = VectorEnv([Env(Counter(3), protocol(episode_steps=5)), Env(Counter(), protocol(episode_steps=5))], seed=0)
    for time in range(15):
        assert envs.observation.pixels[:, 0, 0, 0, 0, 0].tolist() == [time % 3, time % 5]
        stepped = envs.step(np.full((2, 1), 7, np.float32))
        assert stepped.after.pixels[:, 0, 0, 0, 0, 0].tolist() == [time % 3 + 1, time % 5 + 1]
        assert stepped.done.tolist() == [time % 3 == 2, time % 5 == 4]
        assert stepped.terminated.tolist() == [time % 3 == 2, False]


@pytest.mark.parametrize("repeat", [1, 4])
def test_success_counts_at_any_step_even_inside_a_repeat(repeat):
    env = Env(Counter(flags=[False, True, True, False]), protocol(episode_steps=4, action_repeat=repeat))
    env.reset(0)
    while not env.episode.done:
        env.step(np.zeros(1, np.float32))
    assert env.episode.summary() == {"return": 4, "success": 1, "final_success": 0}


def test_the_stack_runs_from_oldest_to_newest():
    env = Env(Counter(), protocol(frame_stack=3, action_repeat=2))
    env.reset(0)
    assert env.step(np.zeros(1, np.float32)) == 2
    assert env.observation.pixels[:, 0, 0, 0, 0].tolist() == [0, 0, 2]


def test_a_blind_agent_sees_one_constant_image_and_earns_the_same_rewards():
    seeing, blind = (make_envs(spec("ppo", "probe/reach", f"blind={flag}"), 1)[0] for flag in ("false", "true"))
    for seed in range(3):
        rewards = [(env.reset(seed), env.step(np.ones(1, np.float32))) for env in (seeing, blind)]
        assert rewards[0] == rewards[1]
        assert blind.observation.pixels.shape == seeing.observation.pixels.shape
        assert np.unique(blind.observation.pixels).tolist() == [128]


def test_the_probes_optimum_is_reached_by_the_greedy_policy():
    (env,) = make_envs(spec("ppo"), 1)
    for seed in range(20):
        env.reset(seed)
        best, value, discounted = env.simulator.optimal_value(1), env.simulator.optimal_value(0.5), 0
        for time in range(8):
            position, goal = env.simulator.true_state()
            discounted += 0.5**time * env.step(np.array([2 * (goal - position)]))
        assert env.episode.total_reward == pytest.approx(best, abs=1e-5)
        assert discounted + 0.5**8 * 2 == pytest.approx(value, abs=1e-5)


def test_a_missing_simulator_is_named(monkeypatch):
    monkeypatch.setattr(suite_card("dmc"), "package", "no_such_package")
    with pytest.raises(UserError, match=r"'no_such_package'.*pip install"):
        simulator.make_simulator("dmc/cartpole-swingup", Settings().env)


def test_one_view_of_aim_shows_one_coordinate_and_can_earn_three_quarters_at_most():
    (env,) = make_envs(spec("ppo", "probe/aim"), 1)
    env.reset(0)
    for view in range(2):
        frames = []
        for shown, hidden in [(0.3, -1), (0.3, 0.7), (0.6, 0.7)]:
            env.simulator.positions = [shown, hidden][:: 1 - 2 * view]
            frames.append(env.simulator.render()[view].astype(int))
        assert np.array_equal(frames[0], frames[1])
        assert not np.array_equal(frames[1], frames[2])

    def mean_reward(action):
        rewards = []
        for hidden in np.linspace(-0.99, 0.99, 100):
            env.simulator.positions = [0.4, hidden]
            rewards.append(env.simulator.step(np.array([action])).reward)
        return np.mean(rewards)

    assert max(map(mean_reward, np.linspace(-1, 1, 21))) == pytest.approx(0.75)


def test_intercept_pays_a_step_late_and_its_place_does_not_tell_its_direction():
    (env,), seen = make_envs(spec("der", "probe/intercept"), 1), []
    for seed in range(400):
        env.reset(seed)
        rewards = [env.step(np.eye(3)[0])]
        seen.append(env.simulator.true_state()[:2])
        rewards += [env.step(np.eye(3)[choice]) for choice in (2, 0)]
        assert (rewards, env.episode.terminated) == ([0, 0, float(seen[-1][1] > 0)], True)
    assert abs(np.corrcoef(np.transpose(seen))[0, 1]) < 0.12


def test_views_are_dropped_at_the_rate_of_training_or_of_evaluation_and_one_at_a_time():
    for training, rate in [(True, 0.5), (False, 1)]:
        (env,), black = make_envs(spec("mfsc-missing", "probe/aim-redundant"), 1, training=training), []
        for seed in range(300):
            env.reset(seed)
            black.append(~env.observation.pixels[-1].any((1, 2, 3)))
        assert np.sum(black, 1).max() == 1
        assert np.mean(black, 0) == pytest.approx(rate / 3, abs=0.07)
        assert env.first_frame.any((1, 2, 3)).all()


@pytest.mark.parametrize("kind", ["missing", "noisy", "frozen"])
def test_a_fault_changes_its_own_camera_only(kind):
    clean, broken = make_envs(spec("ppo", "probe/reach"), 2)
    broken.fault = Fault(kind, 1)
    for env in (clean, broken):
        env.reset(0)
        env.step(np.ones(1, np.float32))
    (good, view), expected = broken.observation.pixels[-1], clean.observation.pixels[-1]
    assert np.array_equal(good, expected[0])
    if kind == "noisy":
        assert 20 < (view.astype(int) - expected[1]).std() < 34
    else:
        assert np.array_equal(view, clean.first_frame[1] * (kind == "frozen"))
