"""`env.blur` shows movements of less than a pixel, and changes nothing but the images."""

import numpy as np
import pytest

from viewrl.core.errors import UserError
from viewrl.envs.blur import blurred
from viewrl.envs.vector import make_envs

from support import spec

CARTPOLE = "dmc/cartpole-swingup"


def centre_and_std(profile):
    places = np.arange(len(profile)) + 0.5
    centre = np.average(places, weights=profile)
    return centre, np.average((places - centre) ** 2, weights=profile) ** 0.5


@pytest.mark.parametrize("column", [28, 29, 30, 31])
def test_a_line_within_one_pixel_keeps_its_place_and_its_light_and_spreads_by_the_stated_width(column):
    frame = np.zeros((2, 3, 64, 64), np.uint8)
    frame[1, 2, :, column] = 240
    result = blurred(frame, 1.5, 16)
    profile = result[1, 2, 8]
    assert centre_and_std(profile) == pytest.approx(((column + 0.5) / 4, 1.5), abs=0.07)
    assert profile.sum() == pytest.approx(240 / 4, abs=2)
    assert result.sum() == result[1, 2].sum()  # no other view or channel gets any of it


@pytest.mark.parametrize("distraction", ["background=0", "background=0.5"])
def test_the_agent_sees_the_blur_of_a_larger_image_and_earns_the_same_rewards(distraction):
    sharp, soft = (
        make_envs(spec("sac", CARTPOLE, f"env.distraction.{distraction}", *own), 1)[0]
        for own in (["env.size=96"], ["env.size=24", "env.blur=1"])
    )
    for env in (sharp, soft):
        env.reset(3)
    assert np.array_equal(soft.clean_first_frame(), blurred(sharp.clean_first_frame(), 1, 24))
    for action in np.linspace(-1, 1, 4, dtype=np.float32)[:, None]:
        assert soft.step(action) == sharp.step(action)
        assert np.array_equal(soft.observation.pixels[-1], blurred(sharp.observation.pixels[-1], 1, 24))


def test_a_blur_wider_than_the_image_is_refused():
    with pytest.raises(UserError, match="the blur leaves nothing of the image"):
        spec("sac", CARTPOLE, "env.blur=1e9")
