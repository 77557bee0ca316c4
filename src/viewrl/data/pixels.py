"""From stored frames to network input, augmentation included, in batches on the device."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.spec.settings import Settings


def per_sample(function: Callable[[Tensor], Tensor], images: Tensor, *, blind: bool) -> Tensor:
    """Apply `function` to a batch. A blind control's images are all the same, so one of them will do."""
    if not blind:
        return function(images)
    first = function(images[:1])
    return first.expand(len(images), *first.shape[1:])


class Preprocess(nn.Module):
    """uint8 [batch, stack, views, channels, H, W] to float [batch, views, stack x channels, size, size]."""

    background: Tensor | None

    def __init__(self, settings: Settings, background: Tensor) -> None:
        super().__init__()
        self.settings, self.size, self.blind = settings.pixels, settings.input_size, settings.blind
        self.register_buffer("background", background.to(torch.int16) if self.settings.background else None)

    def forward(self, pixels: Tensor, *, augment: bool) -> Tensor:
        """With `augment`, each view of each sample gets a random offset that all its frames share."""
        return per_sample(partial(self._process, augment=augment), pixels, blind=self.blind)

    def _process(self, pixels: Tensor, *, augment: bool) -> Tensor:
        s = self.settings
        batch, stack, views = pixels.shape[:3]
        if self.background is not None:
            pixels = pixels - self.background
        images = pixels.transpose(1, 2).flatten(2, 3).flatten(0, 1)
        images = random_crop(images, self.size, s.shift) if augment else center_crop(images, self.size)
        frames = torch.unflatten(images.float().sub_(s.center).div_(s.divisor), 1, (stack, -1))
        if s.differences:
            frames = torch.cat([frames.diff(dim=1), frames[:, -1:]], dim=1)
        return torch.unflatten(frames.flatten(1, 2), 0, (batch, views))


def center_crop(images: Tensor, size: int) -> Tensor:
    """The middle of [N, C, H, W] images."""
    start = (images.shape[-1] - size) // 2
    return images[..., start : start + size, start : start + size]


def random_crop(images: Tensor, size: int, pad: int = 0) -> Tensor:
    """A window from each of [N, C, H, W] images, after repeating their edges `pad` times. Any offset can occur."""
    if pad:
        images = F.pad(images, (pad,) * 4, mode="replicate")
    if images.shape[-1] == size:
        return images
    rows, columns = torch.randint(images.shape[-1] - size + 1, (2, len(images)), device=images.device)
    count, channels, side, _ = images.shape
    starts = (torch.arange(count, device=images.device) * channels * side + rows) * side + columns
    # Every possible window as a view, by where it starts in memory: selecting these copies whole rows at a time.
    last = ((count - 1) * channels * side + side - size) * side + side - size
    windows = images.contiguous().as_strided((last + 1, channels, size, size), (1, side * side, side, 1))
    return windows.index_select(0, starts)


def cube_mask(images: Tensor, patch: int, ratio: float) -> Tensor:
    """Zero a share of the patches of [batch, views, C, H, W] images: the same ones in all views of a sample."""
    side = images.shape[-1] // patch
    order = torch.rand(len(images), side * side, device=images.device).argsort(dim=1)
    visible = (order >= int(ratio * side * side)).view(-1, 1, 1, side, side)
    return images * visible.repeat_interleave(patch, dim=3).repeat_interleave(patch, dim=4)
