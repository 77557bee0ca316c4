"""Atari games as the Atari-100k benchmark sets them up: no sticky actions, and up to 30 no-ops at the start."""

import ale_py
import numpy as np
from ale_py import roms
from numpy.typing import NDArray

from viewrl.envs.simulator import Outcome, Pixels, Simulator, Vector
from viewrl.spec.settings import EnvSettings

MOST_NO_OPS = 30


def resampling(source: int, target: int, *, area: bool) -> NDArray[np.float32]:
    """The [target, source] weights that resize one axis: bilinear, or by averaging, which loses no small sprite."""
    ratio = source / target
    distance = np.abs((np.arange(target)[:, None] + 0.5) * ratio - 0.5 - np.arange(source))
    weights = np.clip(((ratio + 1) / 2 if area else 1) - distance, 0, 1)
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)


class Atari(Simulator):
    """A step is one frame. An image is the maximum of the last two, since sprites flicker."""

    views = 1
    discrete = True

    def __init__(self, name: str, settings: EnvSettings) -> None:
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        self.ale = ale_py.ALEInterface()
        self.ale.setInt("random_seed", 0)
        self.ale.setFloat("repeat_action_probability", 0.0)
        self.ale.setInt("frame_skip", 1)
        self.ale.loadROM(str(roms.get_rom_path(name)))
        self.actions = self.ale.getMinimalActionSet()
        self.action_dim = len(self.actions)
        self._switched_on = self.ale.cloneState(include_rng=True)
        self._grab = self.ale.getScreenGrayscale if settings.color == "grey" else self.ale.getScreenRGB
        self._screens = [self._grab(), self._grab()]
        area = settings.rendering == "fast"
        self._rows, self._columns = (resampling(n, settings.size, area=area) for n in self._screens[0].shape[:2])

    def reset(self, seed: int, number: int | None = None) -> None:
        self.ale.restoreState(self._switched_on)  # some games keep memory across a reset
        self.ale.reset_game()
        self._grab(self._screens[1])
        for _ in range(np.random.default_rng(seed).integers(1, MOST_NO_OPS + 1)):
            self._act(ale_py.Action.NOOP)

    def step(self, action: Vector) -> Outcome:
        lives = self.ale.lives()
        reward = self._act(self.actions[int(action.argmax())])
        return Outcome(reward, self.ale.game_over(), life_lost=self.ale.lives() < lives)

    def render(self) -> Pixels:
        planes = np.atleast_3d(np.maximum(*self._screens)).transpose(2, 0, 1).astype(np.float32)
        return np.asarray((self._rows @ planes @ self._columns.T).round().transpose(1, 2, 0)[None], np.uint8)

    def true_state(self) -> Vector:
        return np.asarray(self.ale.getRAM() / 255, np.float32)

    def renderer(self) -> str:
        return "ALE"

    def _act(self, action: ale_py.Action) -> float:
        reward = self.ale.act(action)
        self._screens.reverse()
        self._grab(self._screens[1])
        return float(reward)


make = Atari
