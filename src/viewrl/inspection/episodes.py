"""One evaluation episode of a trained agent, step by step."""

from collections.abc import Iterator
from typing import NamedTuple

from viewrl.envs.env import EnvObservation
from viewrl.envs.simulator import Vector
from viewrl.envs.vector import Purpose, episode_seed
from viewrl.inspection.trained import Trained


class Moment(NamedTuple):
    """What the agent saw, what it did, and what that paid."""

    observation: EnvObservation
    action: Vector
    reward: float


def play(trained: Trained) -> Iterator[Moment]:
    """The evaluations' first episode, whatever its score. `trained.env` has taken each step that is yielded."""
    env, policy = trained.env, trained.policy()
    env.reset(episode_seed(trained.run.seed, Purpose.EVALUATION, 0), 0)
    while not env.episode.done:
        action = policy(observation := env.observation)
        yield Moment(observation, action.clip(-1, 1), env.step(action))
