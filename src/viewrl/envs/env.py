"""The protocol that every simulator runs under: action repeat, time limit, frame stack and blindness."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from viewrl.envs.simulator import Pixels, Simulator, Vector
from viewrl.envs.watchdog import watched
from viewrl.spec.settings import Settings

_GREY = 128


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
    success: bool | None = None  # at any simulator step, also inside an action repeat
    final_success: bool | None = None
    terminated: bool = False
    done: bool = False

    def summary(self) -> dict[str, float]:
        """The figures that are logged."""
        figures = {"return": self.total_reward, "success": self.success, "final_success": self.final_success}
        return {name: float(value) for name, value in figures.items() if value is not None}


class Env:
    """One simulator under the protocol. Call `reset` first."""

    episode: Episode
    view: View

    def __init__(self, simulator: Simulator, settings: Settings) -> None:
        self.simulator, self.settings, self.blind = simulator, settings.env, settings.blind

    @watched()
    def reset(self, seed: int, number: int | None = None) -> None:
        """Start an episode; its first frame fills the stack."""
        self.simulator.reset(seed, number)
        self.episode = Episode(seed)
        self.view = View(np.stack([self._frame()] * self.settings.frame_stack), self.simulator.extra())

    @watched()
    def step(self, action: Vector, *, render: bool = True) -> float:
        """Repeat the action, clipped to [-1, 1], and return the sum of the rewards."""
        episode, reward = self.episode, 0.0
        action = np.clip(action, -1, 1)
        episode.actions.append(action)
        for _ in range(self.settings.action_repeat):
            outcome = self.simulator.step(action)
            reward += outcome.reward
            episode.steps += 1
            episode.success, episode.final_success = episode.success or outcome.success, outcome.success
            episode.terminated = outcome.terminated
            episode.done = outcome.terminated or episode.steps >= self.settings.episode_steps
            if episode.done:
                break
        episode.total_reward += reward
        if render:
            self.view = View(np.concatenate([self.view.pixels[1:], self._frame()[None]]), self.simulator.extra())
        return reward

    def state(self) -> dict[str, Any]:
        """The episode's seed and actions. Unlike a snapshot, they cannot miss a part of the simulator."""
        return {"seed": self.episode.seed, "actions": [action.tolist() for action in self.episode.actions]}

    def restore(self, state: dict[str, Any]) -> None:
        """Play the saved episode again, drawing only the frames that are still in the stack."""
        self.reset(state["seed"])
        actions = np.array(state["actions"], np.float32)
        for index, action in enumerate(actions):
            self.step(action, render=index >= len(actions) - self.settings.frame_stack)

    def _frame(self) -> Pixels:
        size, channels = self.settings.size, 3 if self.settings.color == "rgb" else 1
        if self.blind:
            return np.full((self.simulator.views, channels, size, size), _GREY, np.uint8)
        return self.simulator.render().transpose(0, 3, 1, 2)[:, :channels]
