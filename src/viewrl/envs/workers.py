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
from viewrl.envs.env import Env, Episode, View
from viewrl.envs.simulator import Pixels, Vector, make_simulator
from viewrl.envs.watchdog import present_limit, watchdog
from viewrl.runs.spec import RunSpec


class _Reply(NamedTuple):
    result: Any
    episode: Episode  # without its actions
    extra: Vector
    shape: tuple[int, ...]  # of the pixels


def _shared(file: int, shape: tuple[int, ...], mode: Any) -> Pixels:
    if 0 in shape:
        return np.zeros(shape, np.uint8)
    with open(file, "r+b", closefd=False) as opened:
        return np.asarray(np.memmap(opened, np.uint8, mode, shape=shape))


class RemoteEnv:
    """Stands in for an `Env`. A call that changes it returns at once; reading anything waits for all earlier calls."""

    def __init__(self, worker: "Worker", *, training: bool) -> None:
        self.worker, self.training = worker, training
        self.file = tempfile.TemporaryFile()  # noqa: SIM115  it has no name, so no kill can leave it behind
        self.reply: _Reply
        self._pixels: Pixels | None = None

    def reset(self, seed: int, number: int | None = None) -> None:
        """See `Env`."""
        self.worker.send(self, "reset", seed, number)

    def step(self, action: Vector) -> None:
        """The reward is `episode.reward`."""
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
        """Without its actions."""
        self.worker.wait()
        return self.reply.episode

    @property
    def view(self) -> View:
        """The next call overwrites its pixels."""
        self.worker.wait()
        if self._pixels is None:
            self._pixels = _shared(self.file.fileno(), self.reply.shape, "r+")
        return View(self._pixels, self.reply.extra)

    def _ask(self, method: str, *arguments: Any) -> Any:
        self.worker.send(self, method, *arguments)
        self.worker.wait()
        return self.reply.result


class Worker:
    """One process, which carries out its environments' calls in order. It ends when this end of its pipe closes."""

    def __init__(self) -> None:
        self._waiting: list[RemoteEnv] = []

    def start(self, run: RunSpec, envs: Sequence[RemoteEnv]) -> None:
        """Without waiting for it."""
        self._envs, files = envs, {env.file.fileno(): env.training for env in envs}
        self._pipe, theirs = Pipe()
        with theirs:
            command = [sys.executable, *["-s"] * sys.flags.no_user_site, "-Pm", __name__, str(theirs.fileno())]
            self._process = subprocess.Popen(command, pass_fds=[theirs.fileno(), *files])
        self._pipe.send((run, files, present_limit()))

    def send(self, env: RemoteEnv, method: str, *arguments: Any) -> None:
        """Queue a call."""
        self._waiting.append(env)
        with suppress(ConnectionError):  # `wait` tells why
            self._pipe.send((env.file.fileno(), method, arguments))

    def wait(self) -> None:
        """For every call so far."""
        while self._waiting:
            try:
                reply = self._pipe.recv()
            except (EOFError, ConnectionError):
                hung = (code := self._process.wait()) == -signal.SIGALRM
                raise RuntimeError("a simulator call hung" if hung else f"a worker ended with status {code}") from None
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
    """An environment for each entry of `training`, dealt out to at most `count` workers in turn."""
    workers = [Worker() for _ in range(min(count, len(training)))]
    envs = [RemoteEnv(workers[index % len(workers)], training=flag) for index, flag in enumerate(training)]
    for index, worker in enumerate(workers):
        worker.start(run, envs[index :: len(workers)])
    return workers, envs


def _serve(pipe: Connection) -> None:
    run, files, limit = pipe.recv()
    s, frames = run.settings, {}
    envs = {file: Env(make_simulator(run.task, s.env, s.plugin), s, training=flag) for file, flag in files.items()}
    with watchdog(limit):
        while True:
            file, method, arguments = pipe.recv()
            result = getattr(env := envs[file], method)(*arguments)
            if file not in frames:
                frames[file] = _shared(file, env.view.pixels.shape, "w+")
            frames[file][:] = env.view.pixels
            pipe.send((result, replace(env.episode, actions=[]), env.view.extra, env.view.pixels.shape))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the trainer answers it
    connection = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        try:
            _serve(connection)
        except UserError as error:
            connection.send(error)
