"""A whole update at paper size, against nothing but the encoder passes that its losses need."""

from collections.abc import Iterator

import torch

from benchmarks.harness import Row, Timer, ratio, run_of, timer, without_simulator
from viewrl.nets.maps import channels_last
from viewrl.runs.options import Options
from viewrl.training.execution import set_up
from viewrl.training.trial import Trial

CPU = torch.device("cpu")
# The updates in a round (SAC's actor steps in every second), and the passes with and without a gradient.
CASES = [("mfsc", "metaworld/window-open", 1, 2, 1, 1.15), ("vcd", "dmc/cheetah-run", 2, 1, 3, 1.2)]


def whole(trial: Trial, count: int) -> Timer:
    """Per update, with its sampling, augmentation and optimiser steps."""

    def timed() -> float:
        total, done = 0.0, trial.updates
        while trial.updates < done + count:
            total += timer(trial.step)()
        return total / (trial.updates - done)

    return timed


def bare(trial: Trial, trained: int, frozen: int) -> Timer:
    """On images that are already cropped, scaled and in the faster layout."""
    s, model, replay = trial.run.settings, trial.agent.representation, trial.agent.replay
    observation = replay.after(replay.sample(s.ppo.minibatch if s.learner == "ppo" else s.sac.batch))
    images = model.preprocess(observation.pixels, augment=True)
    images = channels_last(images.flatten(0, 1)).view(images.shape)

    def passes() -> None:
        model.zero_grad()
        for _ in range(trained):
            model.encoder(images, observation).latent[:, 0].sum().backward()
        with torch.no_grad():
            for _ in range(frozen):
                model.encoder(images, observation)

    return timer(passes)


def rows() -> Iterator[Row]:
    """The whole one also pays for the probe task's steps and the actions between two updates."""
    for algorithm, task, count, trained, frozen, target in CASES:
        trial = Trial(without_simulator(run_of(algorithm, task, "paper")), CPU)
        trial.step()
        name = f"`{algorithm}`: an update over {trained} + {frozen} encoder passes"
        yield ratio(name, whole(trial, count), bare(trial, trained, frozen), 3, target, at_least=False)
    trial = Trial(without_simulator(run := run_of("vcd", "dmc/cheetah-run", "laptop")), CPU)

    def switched(*, deterministic: bool) -> float:
        set_up(run.settings, CPU, Options(deterministic=deterministic))
        return whole(trial, 20)()

    name = "`vcd` at laptop scale: deterministic over plain"
    yield ratio(name, lambda: switched(deterministic=True), lambda: switched(deterministic=False), 5, None)
    switched(deterministic=False)
