"""The protocol that every simulator runs under: action repeat, time limit, frame stack and what is seen."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from viewrl.core.errors import UserError
from viewrl.core.settings import Settings
from viewrl.envs.faults import Fault
from viewrl.envs.simulator import Pixels, Simulator, Vector
from viewrl.envs.watchdog import watched

_GREY = 128
_CHOICES = np.array([[-1], [0], [1]], np.float32)  # how a discrete learner moves a probe's one actuator


class View(NamedTuple):
    """What an agent sees: `pixels` [stack, views, channels, height, width], oldest frame first."""

    pixels: Pixels
    extra: Vector


@dataclass
class Episode:
    """An episode so far. The success flags stay None where the suite has none."""

    seed: int
    actions: list[Vector] = field(default_factory=list)
    steps: int = 0
    total_reward: float = 0.0
    reward: float = 0.0  # of the last agent step, as the agent gets it
    success: bool | None = None  # at any simulator step, also inside an action repeat
    final_success: bool | None = None
    life_lost: bool = False  # in the last agent step, where training treats that as terminal
    terminated: bool = False
    done: bool = False

    def summary(self) -> dict[str, float]:
        """The figures that are logged."""
        figures = {"return": self.total_reward, "success": self.success, "final_success": self.final_success}
        return {name: float(value) for name, value in figures.items() if value is not None}


class Env:
    """One simulator under the protocol. Call `reset` first. Rewards are clipped and lives count in training only."""

    episode: Episode
    view: View

    def __init__(self, simulator: Simulator, settings: Settings, *, training: bool = True) -> None:
        self.simulator, self.settings, self.blind, self.training = simulator, settings.env, settings.blind, training
        self.drop_view = settings.env.drop_view if training else settings.evaluation.drop_view
        self.fault: Fault | None = None
        if simulator.discrete > settings.discrete or (
            settings.discrete > simulator.discrete and simulator.action_dim > 1
        ):
            learners = (
                "the rainbow learner (der, drq, spr, vcd)" if simulator.discrete else "the ppo or the sac learner"
            )
            raise UserError(f"learner: this environment's actions need {learners}, not {settings.learner}.")
        self._choices = _CHOICES if settings.discrete and not simulator.discrete else None
        self.action_dim = simulator.action_dim if self._choices is None else len(self._choices)

    @watched()
    def reset(self, seed: int, number: int | None = None) -> None:
        """Start an episode; its first frame fills the stack."""
        self.simulator.reset(seed, number)
        self.episode, self.first_frame = Episode(seed), self.frame()
        self.view = View(np.stack([self._damaged(self.first_frame)] * self.settings.frame_stack), self._extra())

    @watched()
    def step(self, action: Vector, *, render: bool = True) -> float:
        """Repeat the action, clipped to [-1, 1], and return the sum of the rewards."""
        episode, reward = self.episode, 0.0
        episode.actions.append(action := np.clip(action, -1, 1))
        episode.life_lost = False
        for _ in range(self.settings.action_repeat):
            outcome = self.simulator.step(action if self._choices is None else action @ self._choices)
            reward += outcome.reward
            episode.steps += 1
            episode.success, episode.final_success = episode.success or outcome.success, outcome.success
            episode.life_lost |= outcome.life_lost and self.training and self.settings.life_terminal
            episode.terminated = outcome.terminated
            episode.done = outcome.terminated or outcome.truncated or episode.steps >= self.settings.episode_steps
            if episode.done:
                break
        episode.total_reward += reward
        if render:
            self.view = View(np.concatenate([self.view.pixels[1:], self._damaged(self.frame())[None]]), self._extra())
        episode.reward = float(np.sign(reward)) if self.training and self.settings.clip_rewards else reward
        return episode.reward

    def restart_stack(self) -> None:
        """After a lost life, the newest frame fills the stack."""
        self.view = self.view._replace(pixels=np.stack([self.view.pixels[-1]] * self.settings.frame_stack))

    def state(self) -> dict[str, Any]:
        """The episode's seed and actions. Unlike a snapshot, they cannot miss a part of the simulator."""
        return {"seed": self.episode.seed, "actions": [action.tolist() for action in self.episode.actions]}

    def restore(self, state: dict[str, Any]) -> None:
        """Play the saved episode again, drawing only the frames that are still in the stack."""
        self.reset(state["seed"])
        actions = np.array(state["actions"], np.float32)
        for index, action in enumerate(actions):
            self.step(action, render=index >= len(actions) - self.settings.frame_stack)
            if self.episode.life_lost:
                self.restart_stack()

    def frame(self) -> Pixels:
        """[views, channels, height, width], from cameras that all work."""
        size, channels = self.settings.size, 3 if self.settings.color == "rgb" else 1
        if self.settings.observation == "state":
            return np.zeros((0, channels, size, size), np.uint8)
        if self.blind:
            return np.full((self.simulator.views, channels, size, size), _GREY, np.uint8)
        images = self.simulator.render().transpose(0, 3, 1, 2)
        if self.settings.color == "grey" and images.shape[1] > 1:
            images = images.mean(1, keepdims=True).round().astype(np.uint8)
        return images[:, :channels]

    def renderer(self) -> str:
        """What draws the images."""
        return self.simulator.renderer()

    def _damaged(self, frame: Pixels) -> Pixels:
        if self.blind or not (len(frame) and (self.fault or self.drop_view)):
            return frame
        rng = np.random.default_rng([self.episode.seed, self.episode.steps, 2])
        if rng.random() < self.drop_view:
            frame = Fault("missing", int(rng.integers(len(frame)))).apply(frame, frame, rng)
        return self.fault.apply(frame, self.first_frame, rng) if self.fault else frame

    def _extra(self) -> Vector:
        if self.settings.observation == "state":
            return self.simulator.true_state()
        return self.simulator.extra() if self.settings.extra else np.zeros(0, np.float32)
