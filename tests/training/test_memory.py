"""What `viewrl plan` predicts, against real processes."""

import json
import subprocess

import psutil
import pytest

from viewrl.spec.cost import estimate
from viewrl.training.loop import Loop

from support import CPU, spec, viewrl

pytestmark = pytest.mark.verify
DRAWER, CARTPOLE = "metaworld/drawer-close", "dmc/cartpole-swingup"
ONE_EPISODE = "evaluation.episodes=1 evaluation.final_episodes=1"
CASES = {
    "laptop mfsc": ("mfsc", DRAWER, "laptop", "steps=2000 evaluation.final_episodes=10"),
    "laptop vcd": ("vcd", CARTPOLE, "laptop", "steps=4400"),
    "paper vcd networks": ("vcd", CARTPOLE, "paper", f"steps=24 sac.random_steps=2 env.episode_steps=16 {ONE_EPISODE}"),
    "paper mfsc networks": (
        "mfsc",
        DRAWER,
        "paper",
        f"steps=16 env.parallel=2 ppo.rollout=4 ppo.minibatch=8 ppo.epochs=1 env.episode_steps=4 {ONE_EPISODE}",
    ),
    "a replay that wraps three times": (
        "sac",
        "probe/reach",
        "laptop",
        "steps=9000 sac.random_steps=9000 sac.capacity=3000 env.size=200 pixels.crop=16 blind=true",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_peak_memory_is_predicted_within_15_percent(case, tmp_path):
    algorithm, task, scale, settings = CASES[case]
    command = viewrl("train", algorithm, task, f"--scale={scale}", f"--out={tmp_path}", "--device=cpu")
    command += ["--checkpoint-seconds=15"] if scale == "paper" else []  # writing large networks takes memory too
    subprocess.run([*command, "--set", *settings.split()], check=True)
    measured = json.loads((tmp_path / "result.json").read_text())["peak_memory_mb"]
    predicted = estimate(spec(algorithm, task, *settings.split(), scale=scale)).memory_mb
    print(f"{case}: {predicted} MB predicted, {measured} MB measured")
    assert predicted == pytest.approx(measured, rel=0.15)


def test_memory_is_flat_once_the_replay_has_wrapped():
    algorithm, task, _, settings = CASES["a replay that wraps three times"]
    loop, used = Loop(spec(algorithm, task, *settings.split()), CPU), []
    for wraps in (1, 3):
        while loop.agent.replay.frames.written < wraps * 3000:
            loop.step()
        used.append(psutil.Process().memory_info().rss)
    assert used[1] - used[0] < 0.02 * loop.agent.replay.frames.data.nbytes
