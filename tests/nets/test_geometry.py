"""Keypoint3D's cameras against the real renderers: a marker that they draw must unproject to where it is."""

import sys

import numpy as np
import pytest
import torch

from viewrl.data.pixels import Preprocess
from viewrl.envs.simulator import make_simulator
from viewrl.nets.geometry import Cameras

from support import spec


def meta_world(simulator, place):
    model, site = simulator.env.model, simulator.env.model.site("goal")
    model.geom_rgba[:, 3] = model.mat_rgba[:, 3] = model.site_rgba[:, 3] = 0  # nothing may hide the marker
    site.pos, site.rgba, site.size = place, [1, 0, 1, 1], 0.02
    sys.modules["mujoco"].mj_forward(model, simulator.env.data)
    return simulator.env.data.site("goal").xpos.copy()


def ant(simulator, place):
    stage = simulator.stage
    shape = stage.client.createVisualShape(sys.modules["pybullet"].GEOM_SPHERE, radius=0.08, rgbaColor=[1, 0, 1, 1])
    stage.client.createMultiBody(0, -1, shape, place)
    simulator.torso = np.array([0, 0, -50])  # out of sight
    return np.array(place)


@pytest.mark.parametrize("crop", ["null", 108])
@pytest.mark.parametrize(
    ("task", "mark", "place"),
    [("metaworld/reach", meta_world, [0.08, 0.72, 0.17]), ("pybullet/ant", ant, [0.35, -0.25, 0.55])],
)
def test_a_marker_unprojects_to_its_true_position(task, mark, place, crop):
    torch.manual_seed(0)
    changes = [f"pixels.crop={crop}", "env.rendering=fast", "env.frame_stack=1"]
    settings = spec("keypoint3d", task, *changes, scale="paper").settings
    (simulator := make_simulator(task, settings.env)).reset(0)
    truth = torch.tensor(mark(simulator, place), dtype=torch.float32)
    pixels = torch.tensor(simulator.render().copy()).movedim(-1, 1).expand(4, 1, 3, 3, 128, 128)
    preprocess, cameras = Preprocess(settings, pixels[0, 0]), Cameras(settings)
    depth = -((truth - cameras.positions[:, 0]) * cameras.rotations[:, :, 2]).sum(1)
    for offsets in (None, preprocess.offsets(pixels)):
        red, green, blue = preprocess.at(pixels, offsets).unbind(2)
        marker = ((red > green + 0.2) & (blue > green + 0.2)).float()
        line = (2 * torch.arange(red.shape[-1]) + 1) / red.shape[-1] - 1
        x, y = (marker.sum(axis) @ line / marker.sum((2, 3)) for axis in (2, 3))
        points = torch.stack([x, -y, depth.expand_as(x)], -1)[:, :, None]
        found = cameras.unproject(points, offsets)
        pixel = 2 * depth * np.tan(np.radians(40)) / 128  # its width in the world, at the marker
        assert ((found[:, :, 0] - truth).norm(dim=-1) / pixel).max() < 0.35
        torch.testing.assert_close(cameras.project(found, offsets), points, atol=1e-4, rtol=1e-4)
