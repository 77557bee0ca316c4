"""Finished runs under distractions."""

import json
from dataclasses import replace

import pytest
from PIL import Image

import viewrl
from viewrl.cli import main
from viewrl.inspection.generalization import _denoising

from support import Call, train_smoke


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train_smoke(tmp_path_factory.mktemp("results") / "run", "ppo", "probe/aim")


def test_every_distraction_is_played_at_every_strength_on_the_episodes_of_the_last_evaluation(run):
    assert main(["inspect", str(run), "--only", "generalization", "generalization-clip"]) == 0
    file = json.loads((run / "derived/generalization.json").read_text())
    returns = {(each["distraction"], each["strength"]): tuple(each["return"]) for each in file["conditions"]}
    assert list(returns) == [
        ("none", 0),
        *((name, at) for name in ("background", "view") for at in (0.1, 0.25, 0.5, 1)),
    ]
    assert len(set(returns.values())) == len(returns)
    last = json.loads((run / "result.json").read_text())["evaluations"][-1]["return"]
    assert returns["none", 0] == pytest.approx(last[:20], abs=1e-5)
    assert all(0 < file["denoising"][name] < 1 for name in ("background", "view"))
    with Image.open(run / "derived/generalization.gif") as clip:
        assert (clip.n_frames, clip.size) == (4, (2 * 96, 3 * (96 + 14)))


@pytest.mark.parametrize(("camera", "least", "most"), [(0, 0, 0.1), (1, 1, 1)])
def test_an_encoder_of_the_clean_camera_denoises_wholly_and_one_of_the_noisy_camera_barely(run, camera, least, most):
    trained = viewrl.load(run)
    settings = trained.run.settings
    first_camera = settings.distracted(settings.env.distraction.model_copy(update={"view_camera": 1}))
    encoder = trained.encoder

    def one_camera(images, observation):
        return replace(encoder(images, observation), latent=images[:, camera].flatten(1))

    trained.agent.representation.encoder = Call(one_camera)
    assert least <= _denoising(replace(trained, run=trained.run.changed(settings=first_camera)), "view") <= most
