"""Environments in other processes, which step at the same time and leave their frames in shared memory."""

import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple

import numpy as np

from viewrl.core.errors import UserError
from viewrl.envs.env import Env, EnvObservation, Episode
from viewrl.envs.simulator import Inputs, Pixels, Vector, make_simulator
from viewrl.envs.watchdog import present_limit, watchdog
from viewrl.runs.spec import RunSpec


class _Reply(NamedTuple):
    """A worker's answer to one call. The pixels do not travel with it; they are in shared memory."""

    result: Any
    episode: Episode  # without its actions
    extra: Vector
    shape: tuple[int, ...]  # of the pixels


def _shared(file: int, shape: tuple[int, ...], mode: Any) -> Pixels:
    """Map the file descriptor `file` into memory as an array. An empty array cannot be mapped, and needs no sharing."""
    if 0 in shape:
        return np.zeros(shape, np.uint8)
    with open(file, "r+b", closefd=False) as opened:
        return np.asarray(np.memmap(opened, np.uint8, mode, shape=shape))


class RemoteEnv:
    """Stands in for an `Env` that lives in a worker, and has the same methods.

    A call that changes the environment returns at once. Reading anything waits for all earlier calls to the worker.
    """

    def __init__(self, worker: "Worker", *, training: bool) -> None:
        self.worker, self.training = worker, training
        # The shared memory is a file without a name, so a killed process cannot leave it behind.
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self.reply: _Reply
        self._pixels: Pixels | None = None

    def reset(self, seed: int, number: int | None = None) -> None:
        """See `Env`."""
        self.worker.send(self, "reset", seed, number)

    def step(self, action: Vector) -> None:
        """Unlike `Env.step`, this returns nothing. Read the reward from `episode.reward`."""
        self.worker.send(self, "step", action)

    def restart_stack(self) -> None:
        """See `Env`."""
        self.worker.send(self, "restart_stack")

    def restore(self, state: dict[str, Any]) -> None:
        """See `Env`."""
        self.worker.send(self, "restore", state)

    def state(self) -> dict[str, Any]:
        """See `Env`."""
        return dict(self._ask("state"))

    def renderer(self) -> str:
        """See `Env`."""
        return str(self._ask("renderer"))

    def clean_first_frame(self) -> Pixels:
        """See `Env`."""
        return np.asarray(self._ask("clean_first_frame"))

    def inputs(self) -> Inputs:
        """See `Env`."""
        return Inputs(*self._ask("inputs"))

    @property
    def action_dim(self) -> int:
        """See `Env`."""
        return int(self._ask("__getattribute__", "action_dim"))

    @property
    def first_frame(self) -> Pixels:
        """See `Env`."""
        return np.asarray(self._ask("__getattribute__", "first_frame"))

    @property
    def episode(self) -> Episode:
        """The episode so far. Its list of actions stays in the worker, and is empty here."""
        self.worker.wait()
        return self.reply.episode

    @property
    def observation(self) -> EnvObservation:
        """The present observation. Its pixels are in shared memory, and the next call overwrites them."""
        self.worker.wait()
        if self._pixels is None:
            self._pixels = _shared(self.file.fileno(), self.reply.shape, "r+")
        return EnvObservation(self._pixels, self.reply.extra)

    def _ask(self, method: str, *arguments: Any) -> Any:
        self.worker.send(self, method, *arguments)
        self.worker.wait()
        return self.reply.result


class Worker:
    """One process, which carries out its environments' calls in order. It ends when this end of its pipe closes."""

    def __init__(self) -> None:
        self._waiting: list[RemoteEnv] = []

    def start(self, run: RunSpec, envs: Sequence[RemoteEnv]) -> None:
        """Start the process, without waiting until it has built its environments."""
        self._envs = envs
        files = {env.file.fileno(): env.training for env in envs}  # a file descriptor identifies its environment
        # `-P` keeps the working directory off the import path, and `-s` the user's own packages.
        python = [sys.executable, "-s", "-P"] if sys.flags.no_user_site else [sys.executable, "-P"]
        self._pipe, theirs = Pipe()
        with theirs:
            command = [*python, "-m", __name__, str(theirs.fileno())]
            self._process = subprocess.Popen(command, pass_fds=[theirs.fileno(), *files])
        self._pipe.send((run, files, present_limit()))

    @property
    def pid(self) -> int:
        """The process's id."""
        return self._process.pid

    def send(self, env: RemoteEnv, method: str, *arguments: Any) -> None:
        """Queue a call."""
        self._waiting.append(env)
        with suppress(ConnectionError):  # the worker has ended, and `wait` will report the cause
            self._pipe.send((env.file.fileno(), method, arguments))

    def wait(self) -> None:
        """Wait for the answers to all queued calls."""
        while self._waiting:
            try:
                reply = self._pipe.recv()
            except (EOFError, ConnectionError):
                status = self._process.wait()
                if status == -signal.SIGALRM:  # from the watchdog
                    raise RuntimeError("a simulator call hung") from None
                raise RuntimeError(f"a worker ended with status {status}") from None
            if isinstance(reply, UserError):
                raise reply
            self._waiting.pop(0).reply = _Reply(*reply)

    def close(self) -> None:
        """End the process."""
        self._process.kill()
        self._process.wait()
        self._pipe.close()
        for env in self._envs:
            env.file.close()


def start_workers(run: RunSpec, count: int, training: Sequence[bool]) -> tuple[list[Worker], list[RemoteEnv]]:
    """Make an environment for each entry of `training`, and deal them out in turn to at most `count` workers."""
    workers = [Worker() for _ in range(min(count, len(training)))]
    envs = [RemoteEnv(workers[index % len(workers)], training=flag) for index, flag in enumerate(training)]
    for index, worker in enumerate(workers):
        worker.start(run, envs[index :: len(workers)])
    return workers, envs


def _serve(pipe: Connection) -> None:
    """The worker's side: build the environments, and then answer calls until the pipe closes."""
    run, files, limit = pipe.recv()
    s = run.settings
    shared: dict[int, Pixels] = {}
    envs = {file: Env(make_simulator(run.task, s.env, s.plugin), s, training=flag) for file, flag in files.items()}
    with watchdog(limit):
        while True:
            file, method, arguments = pipe.recv()
            env = envs[file]
            result = getattr(env, method)(*arguments)
            pixels, extra = env.observation
            if file not in shared:
                shared[file] = _shared(file, pixels.shape, "w+")
            shared[file][:] = pixels
            pipe.send((result, replace(env.episode, actions=[]), extra, pixels.shape))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the trainer handles Ctrl-C, and then closes the pipe
    connection = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        try:
            _serve(connection)
        except UserError as error:
            connection.send(error)
