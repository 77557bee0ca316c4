"""Several environments that step together and reset by themselves."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from viewrl.envs.env import Env, EnvObservation, Episode
from viewrl.envs.simulator import Vector, make_simulator
from viewrl.envs.workers import RemoteEnv
from viewrl.runs.spec import RunSpec

AnyEnv = Env | RemoteEnv


class Purpose(IntEnum):
    """Training and evaluation draw their episodes' seeds from separate streams."""

    TRAINING = 0
    EVALUATION = 1


def episode_seed(run_seed: int, purpose: Purpose, number: int) -> int:
    """The seed of a run's `number`-th episode. Its lowest bit is the purpose, so no seed serves both."""
    entropy = int(np.random.SeedSequence([run_seed, int(purpose), number]).generate_state(1)[0])
    return entropy & ~1 | purpose


def make_envs(run: RunSpec, count: int, *, training: bool = True) -> list[Env]:
    """Environments of the run's task, each with a simulator of its own."""
    return [
        Env(make_simulator(run.task, run.settings.env, run.settings.plugin), run.settings, training=training)
        for _ in range(count)
    ]


def stack_observations(envs: Sequence[AnyEnv]) -> EnvObservation:
    """Copy the environments' current observations into one, along a new first axis."""
    observations = [env.observation for env in envs]
    return EnvObservation(np.stack([o.pixels for o in observations]), np.stack([o.extra for o in observations]))


class Stepped(NamedTuple):
    """One transition per environment. `after` is the observation that it led to, even if the episode ended there.

    A lost life may count as `terminated` and `done`, but `ended` lists only the episodes that are really over.
    """

    reward: Vector
    terminated: NDArray[np.bool_]
    done: NDArray[np.bool_]
    after: EnvObservation
    ended: list[Episode]


class VectorEnv:
    """The training environments. A reset does not count as a step: it uses no action and none of the budget."""

    def __init__(self, envs: Sequence[AnyEnv], seed: int) -> None:
        self.envs, self.seed, self.started = envs, seed, 0
        for env in envs:
            self._reset(env)

    @property
    def observation(self) -> EnvObservation:
        """The observations from which the next actions are chosen."""
        return stack_observations(self.envs)

    def step(self, actions: Vector) -> Stepped:
        """Step every environment, and start a new episode in those that ended."""
        for env, action in zip(self.envs, actions, strict=True):
            env.step(action)
        episodes = [env.episode for env in self.envs]
        stepped = Stepped(
            reward=np.array([episode.reward for episode in episodes], np.float32),
            terminated=np.array([episode.terminated or episode.life_lost for episode in episodes]),
            done=np.array([episode.done or episode.life_lost for episode in episodes]),
            after=self.observation,
            ended=[episode for episode in episodes if episode.done],
        )
        for env, episode in zip(self.envs, episodes, strict=True):
            if episode.done:
                self._reset(env)
            elif episode.life_lost:
                env.restart_stack()
        return stepped

    def state(self) -> dict[str, Any]:
        """Everything that `restore` needs, for a checkpoint."""
        return {"started": self.started, "envs": [env.state() for env in self.envs]}

    def restore(self, state: dict[str, Any]) -> None:
        """Return every environment to the middle of its saved episode."""
        self.started = state["started"]
        for env, saved in zip(self.envs, state["envs"], strict=True):
            env.restore(saved)

    def _reset(self, env: AnyEnv) -> None:
        env.reset(episode_seed(self.seed, Purpose.TRAINING, self.started))
        self.started += 1
