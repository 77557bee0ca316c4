"""Tiny pixel tasks whose optimal returns and values are known exactly.

Each shows bars on a dark ground. Unless it says otherwise it has two views: the second is the first turned on its side.
"""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from viewrl.core.env_settings import EnvSettings
from viewrl.envs.look import Look, Mask
from viewrl.envs.simulator import Outcome, Pixels, Simulator, Vector

_NOISE = 48  # the ground's brightest level; the ground is fresh noise in every frame


class Probe(Simulator):
    """The state is up to three positions in [-1, 1], each drawn as a bar in its own colour channel."""

    action_dim = 1
    views = 2

    def __init__(self, settings: EnvSettings) -> None:
        self.size, self.horizon = settings.size, settings.episode_steps

    @abstractmethod
    def _start(self, rng: np.random.Generator) -> list[float]:
        """Draw the positions with which an episode starts."""

    @abstractmethod
    def _advance(self, action: float) -> Outcome:
        """Apply the action to `self.positions`, and return the step's outcome."""

    @abstractmethod
    def optimal_value(self, discount: float) -> float:
        """The present state's optimal value. With a discount of 1, it is the best return left in the episode."""

    def reset(self, seed: int, number: int | None = None) -> None:
        self.seed, self.steps = seed, 0
        self.positions = self._start(np.random.default_rng(seed))

    def step(self, action: Vector) -> Outcome:
        self.steps += 1
        return self._advance(float(action[0]))

    def render(self) -> Pixels:
        rng = np.random.default_rng([self.seed, self.steps, 1])
        images = rng.integers(_NOISE, size=(self.views, self.size, self.size, 3)).astype(np.float32)
        self._draw(images)
        return images.astype(np.uint8)

    def render_as(self, look: Look) -> tuple[Pixels, Mask | None]:
        bars = np.zeros((self.views, self.size, self.size, 3), np.float32)
        self._draw(bars)
        return self.render(), (bars.max(-1) == 0).astype(np.float32)

    def _draw(self, images: NDArray[np.float32]) -> None:
        for channel, position in enumerate(self.positions):
            bar = (255 - _NOISE) * self._profile(position)
            images[:1, :, :, channel] += bar
            images[1:, :, :, channel] += bar[:, None]

    def _profile(self, position: float, width: float = 0.25) -> NDArray[np.float64]:
        """The brightness along one side of the image: 1 at `position`, falling linearly to 0 at `width` from it."""
        return np.clip(1 - np.abs(np.linspace(-1.25, 1.25, self.size) - position) / width, 0, 1)

    def true_state(self) -> Vector:
        return np.array(self.positions, np.float32)


class Countdown(Probe):
    """A bar crosses the image in three steps, each worth 1, and the episode terminates."""

    def _start(self, rng: np.random.Generator) -> list[float]:
        return [-1.0]

    def _advance(self, action: float) -> Outcome:
        self.positions = [min(self.steps - 1.0, 1.0)]
        return Outcome(1.0, terminated=self.steps == 3)

    def optimal_value(self, discount: float) -> float:
        return sum(discount**step for step in range(3 - self.steps))


class Forever(Probe):
    """Every step is worth 1 and only the time limit ends an episode, so values must bootstrap through it."""

    def _start(self, rng: np.random.Generator) -> list[float]:
        return [0.0]

    def _advance(self, action: float) -> Outcome:
        return Outcome(1.0)

    def optimal_value(self, discount: float) -> float:
        return 1 / (1 - discount) if discount < 1 else float(self.horizon - self.steps)


class Reach(Probe):
    """Move the red bar, by up to 0.5 a step, onto the green one. A step pays max(0, 1 - gap)."""

    SPEED = 0.5
    SLOPE = 1.0  # reward lost per unit of gap

    def _start(self, rng: np.random.Generator) -> list[float]:
        return list(rng.uniform(-1, 1, 2))

    def _advance(self, action: float) -> Outcome:
        position, goal = self.positions
        self.positions = [float(np.clip(position + self.SPEED * action, -1, 1)), goal]
        return Outcome(self._reward(abs(self.positions[0] - goal)))

    def _reward(self, gap: float) -> float:
        return float(np.clip(1 - self.SLOPE * gap, 0, 1))

    def optimal_value(self, discount: float) -> float:
        gap = abs(self.positions[0] - self.positions[1])
        steps = self.horizon - self.steps if discount == 1 else int(2 / self.SPEED)  # enough to close any gap
        tail = 0.0 if discount == 1 else discount**steps / (1 - discount)
        return sum(discount**step * self._reward(gap - self.SPEED * (step + 1)) for step in range(steps)) + tail


class Climb(Reach):
    """Like `Reach`, but the goal is always at the right edge, so every state has a value of its own."""

    SPEED = 0.125
    SLOPE = 0.5

    def _start(self, rng: np.random.Generator) -> list[float]:
        return [rng.uniform(-1, 1), 1.0]


class Aim(Probe):
    """A dot rests at (x, y, 0), seen in parallel projection by each camera. A step pays 1 - |action - (x + y) / 2|.

    A camera that looks along y shows only x. To an agent with that one view, y / 2 is uniform on an interval of
    length 1, so the agent misses by 1/4 or more on average and earns at most 3/4 of the optimum.
    """

    def __init__(self, settings: EnvSettings) -> None:
        super().__init__(settings)
        self.rotations = np.array([camera.rotation for camera in settings.cameras])
        self.views = len(self.rotations)

    def _start(self, rng: np.random.Generator) -> list[float]:
        return list(rng.uniform(-1, 1, 2))

    def _advance(self, action: float) -> Outcome:
        return Outcome(1 - abs(action - sum(self.positions) / 2))

    def _draw(self, images: NDArray[np.float32]) -> None:
        for image, (right, up, _) in zip(images, np.array([*self.positions, 0]) @ self.rotations, strict=True):
            image[:] += (255 - _NOISE) * np.outer(self._profile(-up, 0.6), self._profile(right, 0.6))[..., None]

    def optimal_value(self, discount: float) -> float:
        return 1 / (1 - discount) if discount < 1 else float(self.horizon - self.steps)


class Intercept(Probe):
    """A red bar drifts left or right, in one view. The second action sets a paddle, and the third step pays for it.

    The reward is 1 with the paddle at 3/4 or more on the side that the bar moves to, and falls linearly to 0 on the
    other. At the second action the bar's position is independent of its direction, so an agent that sees only one
    frame earns 1/2.
    """

    views = 1
    SPEED = 0.5

    def _start(self, rng: np.random.Generator) -> list[float]:
        self.direction = float(rng.choice([-1, 1]))
        return [rng.uniform(-0.5, 0.5) - self.SPEED * self.direction]

    def _advance(self, action: float) -> Outcome:
        self.positions[0] += self.SPEED * self.direction
        if self.steps == 2:
            self.positions.append(action)
        return Outcome(self._pay(), terminated=True) if self.steps == 3 else Outcome(0.0)

    def _pay(self) -> float:
        return float(np.clip(0.5 + self.direction * self.positions[1] / 1.5, 0, 1))

    def true_state(self) -> Vector:
        paddle = self.positions[1:] or [0.0]
        return np.array([self.positions[0], self.direction, *paddle, self.steps - 1], np.float32)

    def optimal_value(self, discount: float) -> float:
        return discount ** (2 - self.steps) if self.steps < 2 else self._pay()


PROBES: dict[str, type[Probe]] = {
    "aim": Aim,
    "aim-redundant": Aim,
    "climb": Climb,
    "countdown": Countdown,
    "forever": Forever,
    "intercept": Intercept,
    "reach": Reach,
}


def make(name: str, settings: EnvSettings) -> Probe:
    """The probe task of that name."""
    return PROBES[name](settings)
