"""The replay buffer, which stores each frame once, as uint8. It also holds PPO's rollouts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from viewrl.data.batch import Observation, Sequences, Spaces, Step, Transitions, Window
from viewrl.data.ring import Ring
from viewrl.data.transfer import Transfer

_CANDIDATES = 8  # `sample_ends` draws this many candidates for each sequence that it returns


class Replay:
    """Stores transitions. Each holds the numbers of its frames, so a frame stack cannot cross a reset.

    Transitions are numbered in order of arrival: with `envs` environments, the one after number `i` in
    the same environment is `i + envs`. A transition is forgotten once any of its frames is overwritten.

    The ring buffers and all transition numbers live on the device `home`. Batches are delivered on `device`.
    """

    def __init__(self, capacity: int, envs: int, stack: int, spaces: Spaces) -> None:
        self.capacity, self.envs, self.stack, self.device = capacity, envs, stack, spaces.background.device
        self.home = spaces.home or self.device
        self.deliver = Transfer(self.home, self.device)

        def ring(*shape: int, dtype: torch.dtype = torch.float32) -> Ring:
            return Ring(capacity, shape, dtype, self.home)

        self.frames = ring(*spaces.background.shape, dtype=torch.uint8)
        self.extras = ring(spaces.extra_dim)
        self.windows = ring(stack + 1, dtype=torch.int64)  # the observation's frames, then the next one
        self.actions = ring(spaces.action_dim)
        self.rewards = ring()
        self.terminated = ring(dtype=torch.bool)
        self.done = ring(dtype=torch.bool)
        # Kept on the host, so that deciding what is valid never waits for the device.
        self._current = torch.zeros(envs, stack, dtype=torch.int64)  # the frames in each present stack
        self._earliest = Ring(capacity // envs + 1, (), torch.int64, torch.device("cpu"))  # each step's oldest frame
        self._first_step = 0  # the oldest step whose frames are all still stored
        # The ends of `valid` again. A step reads these, since a graph would freeze the Python numbers.
        self._start, self._stop = torch.zeros(2, dtype=torch.int64, device=self.home)

    @property
    def valid(self) -> range:
        """The numbers of the transitions that can be read."""
        return range(self._first_step * self.envs, self.actions.written)

    def start(self, first: Observation) -> None:
        """Store every environment's first observation."""
        self._current[:] = self._store(first, slice(None))[:, None]

    def add(self, step: Step) -> None:
        """Store one transition per environment."""
        window = torch.cat([self._current, self._store(step.after, slice(None))[:, None]], dim=1)
        self.windows.extend(window)
        self.actions.extend(step.action)
        self.rewards.extend(step.reward)
        self.terminated.extend(step.terminated)
        self.done.extend(step.done)
        self._earliest.extend(window.min()[None])
        self._current = window[:, 1:].clone()
        if step.ended:
            self._current[step.ended] = self._store(step.upcoming, step.ended)[:, None]
        while self._earliest[torch.tensor([self._first_step])] < self.frames.oldest:
            self._first_step += 1
        self._publish_bounds()

    def sample(self, count: int, n_step: int = 1) -> Tensor:
        """Draw transition numbers uniformly from those that have `n_step - 1` more transitions stored after them."""
        complete = self.complete(n_step)
        return torch.randint(complete.start, complete.stop, (count,), device=self.home)

    def sample_ends(self, count: int, steps: int) -> Tensor:
        """Draw the last transition numbers of sequences that have `steps` transitions within one episode.

        If too few of the random candidates have that length, the longest of the others are taken.
        """
        candidates = self.sample(_CANDIDATES * count)
        lengths = self._behind(candidates, steps)[1].sum(0)
        return candidates[lengths.argsort(descending=True, stable=True)[:count]]

    def complete(self, n_step: int) -> range:
        """The numbers from which an n-step return can be read."""
        return range(self.valid.start, self.valid.stop - (n_step - 1) * self.envs)

    def transitions(self, numbers: Tensor, steps: int = 0, count: int | None = None) -> Transitions:
        """Read one-step transitions.

        With `steps`, `window(steps, count)` is read in advance, so that a compiled loss need not touch the replay.
        """
        rows = numbers % self.capacity
        frames = self.windows.at(rows) % self.capacity
        pixels, extra = self.deliver(self.frames.at(frames)), self.deliver(self.extras.at(frames[:, -2:]))
        batch = Transitions(
            Observation(pixels[:, :-1], extra[:, 0]),
            self.deliver(self.actions.at(rows)),
            self.deliver(self.rewards.at(rows)),
            Observation(pixels[:, 1:], extra[:, 1]),
            partial(self.window, numbers),
        )
        if not steps:
            return batch
        ahead, inside = self._ahead(numbers[:count], steps)
        window, rewards = self._window(ahead, inside), self.deliver(self.rewards[ahead])
        return batch._replace(window=partial(_already_read, window, len(numbers), batch.window), later_rewards=rewards)

    def window(self, numbers: Tensor, steps: int, count: int | None = None) -> Window:
        """Read the `steps` transitions that start at each of the first `count` numbers."""
        return self._window(*self._ahead(numbers[:count], steps))

    def sequences(self, numbers: Tensor, steps: int) -> Sequences:
        """Read the `steps` transitions that end at each of the numbers."""
        behind, inside = self._behind(numbers, steps)
        windows = self.windows[behind]
        frames = torch.cat([windows[..., :-1], windows[-1:, :, 1:]]).flatten(0, 1)
        fields = self.actions[behind] * inside[..., None], self.rewards[behind], self.terminated[behind], inside
        return Sequences(self._observation(frames), *map(self.deliver, fields))

    def after(self, numbers: Tensor) -> Observation:
        """The observations that these transitions led to."""
        return self._observation(self.windows[numbers][:, 1:])

    def n_step(self, numbers: Tensor, n: int, discount: float | Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The discounted sum of up to `n` rewards, the discount on the value after them, and the last transition.

        The sum stops at an episode's end. A time limit bootstraps there; a termination does not.
        """
        ahead = torch.arange(n, device=self.home)
        rows = numbers[:, None].add(ahead, alpha=self.envs) % self.capacity
        done = self.done.at(rows)
        inside = done.cumsum(1) == done  # true where no earlier transition in the window ended an episode
        length = inside.sum(1)
        last = numbers + (length - 1) * self.envs
        reward = (self.rewards.at(rows) * inside * discount**ahead).sum(1)
        return self.deliver(reward), self.deliver(discount**length * ~self.terminated[last]), last

    def state(self) -> dict[str, Any]:
        """Everything that a checkpoint saves. Loading a checkpoint fills the ring buffers in place."""
        rings = {name: value for name, value in vars(self).items() if isinstance(value, Ring)}
        return {"current": self._current, "first_step": self._first_step, **rings}

    def restore(self, state: dict[str, Any]) -> None:
        """Take over the part of `state` that is not a ring buffer."""
        self._current, self._first_step = state["current"], state["first_step"]
        self._publish_bounds()

    def _publish_bounds(self) -> None:
        self._start.fill_(self.valid.start)
        self._stop.fill_(self.valid.stop)

    def _store(self, observation: Observation, rows: slice | list[int]) -> Tensor:
        """Store the newest frame of each of these environments, and return the frames' numbers."""
        start = self.frames.written
        self.frames.extend(observation.pixels[rows, -1])
        self.extras.extend(observation.extra[rows])
        return torch.arange(start, self.frames.written)

    def _ahead(self, numbers: Tensor, steps: int) -> tuple[Tensor, Tensor]:
        """The [steps, batch] numbers from these on, and which of them are stored and in the same episode."""
        ahead = numbers + self.envs * torch.arange(steps, device=self.home)[:, None]
        stored = ahead < self._stop
        done = self.done[torch.where(stored, ahead, numbers)]
        inside = stored & (done.cumsum(0) == done)
        return torch.where(inside, ahead, numbers), inside

    def _behind(self, numbers: Tensor, steps: int) -> tuple[Tensor, Tensor]:
        """The [steps, batch] numbers up to these, and which of them are stored and in the same episode."""
        back = numbers - self.envs * torch.arange(steps, device=self.home)[:, None]
        stored = back >= self._start
        done = self.done[torch.where(stored, back, numbers)]
        inside = stored & (done.cumsum(0) == done[0])
        return torch.where(inside, back, numbers).flip(0), inside.flip(0)

    def _window(self, ahead: Tensor, inside: Tensor) -> Window:
        return Window(self.deliver(self.actions[ahead]), self.after(ahead.flatten()), self.deliver(inside))

    def _observation(self, frames: Tensor) -> Observation:
        rows = frames % self.capacity
        return Observation(self.deliver(self.frames.at(rows)), self.deliver(self.extras.at(rows[:, -1])))


def _already_read(
    window: Window, size: int, read: Callable[..., Window], steps: int, count: int | None = None
) -> Window:
    """Return the window that was read in advance if it is the one asked for, and otherwise read that one."""
    return window if window.inside.shape == (steps, count or size) else read(steps, count)
