"""A policy's video."""

from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from viewrl.envs.simulator import Pixels
from viewrl.inspection.episodes import play
from viewrl.inspection.trained import Trained

_MOST_STEPS = 1000
_MOST_FRAMES = 125
_LEAST_HEIGHT = 96


def side_by_side(views: Pixels) -> Pixels:
    """[view, height, width, 1 or 3] as one RGB image."""
    return np.concatenate(list(np.broadcast_to(views, (*views.shape[:3], 3))), axis=1)


def write_video(trained: Trained, path: Path) -> None:
    """The start of an episode as a GIF, with the views side by side. A view that the agent lacked is black."""
    env, s = trained.env, trained.run.settings
    images = []
    for _ in islice(play(trained), _MOST_STEPS):
        views = env.observation.pixels[-1].transpose(0, 2, 3, 1) if s.sees else env.simulator.render()
        images.append(side_by_side(views))
    zoom = -(-_LEAST_HEIGHT // s.env.size)
    frames = [
        Image.fromarray(image.repeat(zoom, 0).repeat(zoom, 1)) for image in images[:: -(-len(images) // _MOST_FRAMES)]
    ]
    frames[0].save(path, "GIF", save_all=True, append_images=frames[1:], duration=80, loop=0)
