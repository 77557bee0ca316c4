"""Atari games as the Atari-100k benchmark sets them up: no sticky actions, and up to 30 no-ops at the start."""

import ale_py
import numpy as np
from ale_py import roms
from PIL import Image

from viewrl.core.env_settings import EnvSettings
from viewrl.envs.simulator import Outcome, Pixels, Simulator, Vector

MOST_NO_OPS = 30


def resized(screen: Pixels, size: int, *, area: bool) -> Pixels:
    """Shrink a screen by bilinear sampling, as the benchmark's agents do.

    With `area` the pixels are averaged instead, so that a small sprite cannot vanish from a small image.
    """
    image = Image.fromarray(screen)
    if area:
        return np.asarray(image.resize((size, size), Image.Resampling.BOX))
    scaling = (image.width / size, 0, 0, 0, image.height / size, 0)
    return np.asarray(image.transform((size, size), Image.Transform.AFFINE, scaling, Image.Resampling.BILINEAR))


class Atari(Simulator):
    """One game. A step is one frame, and an image is the pixel-wise maximum of the last two, as sprites flicker."""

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
        self.size, self.fast = settings.size, settings.rendering == "fast"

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
        return np.atleast_3d(resized(np.maximum(*self._screens), self.size, area=self.fast))[None]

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
