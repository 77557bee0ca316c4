"""Pinhole cameras: between points of the world and points of cropped images.

An image point is (x, y, depth), with x and y in [-1, 1] from edge to edge, y up, and depth along the camera's axis.
"""

import math

import torch
from torch import Tensor, nn

from viewrl.core.settings import Settings


class Cameras(nn.Module):
    """Points are [batch, views, keypoints, 3]. `offsets` are `Preprocess.offsets`; None is the centre crop."""

    rotations: Tensor
    positions: Tensor
    slopes: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        cameras, self.size, self.crop = settings.env.cameras, settings.env.size, settings.input_size
        constants = {
            "rotations": [camera.rotation for camera in cameras],
            "positions": [[camera.position] for camera in cameras],
            "slopes": [[[math.tan(math.radians(camera.fov) / 2)]] for camera in cameras],
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)

    def unproject(self, points: Tensor, offsets: Tensor | None) -> Tensor:
        """Image points to the world."""
        whole, depth = points[..., :2] * self.crop / self.size + self._crop_center(offsets), points[..., 2:]
        return torch.cat([whole * depth * self.slopes, -depth], dim=-1) @ self.rotations.mT + self.positions

    def project(self, world: Tensor, offsets: Tensor | None) -> Tensor:
        """The inverse. A point behind a camera counts as just in front of it."""
        local = (world - self.positions) @ self.rotations
        depth = (-local[..., 2:]).clamp(min=0.01)
        whole = local[..., :2] / (depth * self.slopes)
        return torch.cat([(whole - self._crop_center(offsets)) * self.size / self.crop, depth], dim=-1)

    def _crop_center(self, offsets: Tensor | None) -> Tensor:
        """Where the middle of the crop lies in the whole image."""
        if offsets is None:
            offsets = torch.full((2, 1, 1), (self.size - self.crop) // 2, device=self.slopes.device)
        rows, columns = (2 * offsets + self.crop) / self.size - 1
        return torch.stack([columns, -rows], dim=-1)[:, :, None]
