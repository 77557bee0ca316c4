"""Turn batches of stored frames into network input, with or without augmentation, on the device."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.core.settings import Settings

# The channels-last memory layout that an encoder wants: with the channels of all views together, or view by view.
Layout = Literal["stacked", "per-view"]


def channels_last(maps: Tensor) -> Tensor:
    """The layout in which convolutions are faster. Unlike `contiguous`, this also marks a single channel or pixel."""
    count, channels, height, width = maps.shape
    if maps.is_cpu and channels > 1 and maps.stride(1) > 1 and not torch.compiler.is_compiling():
        # Seen as one pixel with very many channels, an image is transposed by a vectorised kernel, unlike in a copy.
        pixel = maps.contiguous().view(count, 1, 1, channels * height * width).permute(0, 3, 1, 2)
        maps = F.channel_shuffle(pixel, channels).view(count, height, width, channels).permute(0, 3, 1, 2)
    return maps.to(memory_format=torch.channels_last)


def per_sample(function: Callable[[Tensor], Tensor], images: Tensor, *, blind: bool) -> Tensor:
    """Apply `function` to a batch. A blind agent's images are all the same, so only the first is computed."""
    if not blind:
        return function(images)
    first = function(images[:1])
    return first.expand(len(images), *first.shape[1:])


class Preprocess(nn.Module):
    """uint8 [batch, stack, views, channels, H, W] to float [batch, views, stack x channels, size, size]."""

    background: Tensor | None
    layout: Layout | None = None

    def __init__(self, settings: Settings, background: Tensor, *, auxiliary: bool = False) -> None:
        """With `auxiliary`, images get the stronger augmentation that is set for auxiliary losses."""
        super().__init__()
        s = self.settings = settings.pixels
        self.size, self.shift, self.intensity = settings.input_size, s.shift, s.intensity
        if auxiliary:
            self.shift += s.view_shift
            self.intensity += s.view_intensity
        self.slack = settings.env.size - self.size  # how many pixels the crop is smaller than the frame
        self.blind = settings.blind
        # This factor converts a squared error between preprocessed images to one between images in [0, 1].
        self.squared_unit = (s.divisor / 255) ** 2
        self.register_buffer("background", background.to(torch.int16) if s.background else None)

    def forward(self, pixels: Tensor, *, augment: bool) -> Tensor:
        """With `augment`, each view of each sample gets a random offset and brightness that all its frames share."""

        def process(pixels: Tensor) -> Tensor:
            images = self.at(pixels, self.offsets(pixels) if augment else None)
            if self.settings.bits < 8:
                # Dequantise: add uniform noise over the levels that were merged, or take their middle when acting.
                spread = 2 ** (8 - self.settings.bits) / self.settings.divisor
                images = images + spread * (torch.rand_like(images) if augment else 0.5)
            return jitter_(images, self.intensity) if augment else images

        return per_sample(process, pixels, blind=self.blind)

    def offsets(self, pixels: Tensor) -> Tensor | None:
        """Random [2, batch, views] rows and columns of the crops' top left corners. A shift can make them negative."""
        if not (span := self.slack + 2 * self.shift):
            return None
        return torch.randint(span + 1, (2, len(pixels), pixels.shape[2]), device=pixels.device) - self.shift

    def at(self, pixels: Tensor, offsets: Tensor | None) -> Tensor:
        """Crop at `offsets`, or in the middle if there are none, and then centre and scale the pixel values."""
        s = self.settings
        batch, stack, views = pixels.shape[:3]
        if s.bits < 8:
            pixels = pixels & (256 - 2 ** (8 - s.bits))
        if self.background is not None:
            pixels = pixels - self.background
        images = pixels.transpose(1, 2).flatten(2, 3).flatten(0, 1)
        if offsets is None:
            images = self.middle(images)
        else:
            images = crop(images, self.size, offsets.flatten(1), self.shift, mirror=s.edges == "mirror")
        if not s.differences:  # reorder while the pixels are still one byte each
            return self._scaled(self._in_layout(images, batch)).view(batch, views, -1, self.size, self.size)
        frames = torch.unflatten(self._scaled(images), 1, (stack, -1))
        for older, newer in pairwise(frames.unbind(1)):
            older.neg_().add_(newer)
        return self._in_layout(frames.flatten(1, 2), batch).view(batch, views, -1, self.size, self.size)

    def _scaled(self, images: Tensor) -> Tensor:
        s, images = self.settings, images.float()
        return (images.sub_(s.center) if s.center else images).mul_(1 / s.divisor)

    def _in_layout(self, images: Tensor, batch: int) -> Tensor:
        """From [batch x views, C, H, W] images."""
        if not self.layout:
            return images.contiguous()
        return channels_last(images.reshape(batch, -1, self.size, self.size) if self.layout == "stacked" else images)

    def middle(self, images: Tensor) -> Tensor:
        """The centre crop, which is what the agent acts on."""
        kept = slice(self.slack // 2, self.slack // 2 + self.size)
        return images[..., kept, kept]

    def frames(self, images: Tensor, channels: int) -> Tensor:
        """Undo the preprocessing of centre crops, and return the newest frames: uint8 [batch, views, C, H, W]."""
        levels = images[:, :, -channels:] * self.settings.divisor + self.settings.center
        if self.background is not None:
            levels = levels + self.middle(self.background)
        return levels.round().clamp(0, 255).to(torch.uint8)


def crop(images: Tensor, size: int, offsets: Tensor, pad: int = 0, *, mirror: bool = False) -> Tensor:
    """Cut a square of side `size` from each of the [N, C, H, W] images, at [2, N] row and column offsets.

    The images are first padded by `pad` pixels, by repeating their edges or, with `mirror`, by reflecting them.
    """
    if not images.is_cpu:
        return crop_by_index(images, size, offsets, mirror=mirror)
    if pad and mirror:
        for axis in (2, 3):
            before, after = (images.narrow(axis, start, pad).flip(axis) for start in (0, -pad))
            images = torch.cat([before, images, after], dim=axis)
    elif pad:
        images = F.pad(images, (pad,) * 4, mode="replicate")
    count, channels, side, _ = images.shape
    rows, columns = offsets + pad
    starts = (torch.arange(count, device=images.device) * channels * side + rows) * side + columns
    # `windows[i]` is the square that starts at element i of the images' memory. Nothing is copied until
    # `index_select`, which then copies whole rows at a time.
    last = ((count - 1) * channels * side + side - size) * side + side - size
    windows = images.contiguous().as_strided((last + 1, channels, size, size), (1, side * side, side, 1))
    return windows.index_select(0, starts)


def crop_by_index(images: Tensor, size: int, offsets: Tensor, *, mirror: bool) -> Tensor:
    """`crop` as one indexed read, which suits a GPU: nothing is padded, and the channels come last in memory."""
    side, places = images.shape[-1], offsets[..., None] + torch.arange(size, device=images.device)
    nearest = places.clamp(0, side - 1)
    rows, columns = 2 * nearest - places + (places - nearest).sign() if mirror else nearest
    each = torch.arange(len(images), device=images.device)[:, None, None]
    return images.permute(0, 2, 3, 1)[each, rows[:, :, None], columns[:, None]].permute(0, 3, 1, 2)


def jitter_(images: Tensor, std: float) -> Tensor:
    """Multiply each view of [batch, views, C, H, W] images, in place, by 1 + std x a normal draw, clipped at 2."""
    if std:
        factors = 1 + std * torch.randn(*images.shape[:2], 1, 1, 1, device=images.device).clamp(-2, 2)
        images.squeeze(1).mul_(factors.squeeze(1))  # an axis of length 1 would keep torch from its vectorised loop
    return images


def cube_mask(images: Tensor, patch: int, ratio: float, *, shared: bool = False) -> Tensor:
    """Zero a share of the patches of [batch, views, C, H, W] images: the same ones in all views of a sample."""
    side = images.shape[-1] // patch
    order = torch.rand(1 if shared else len(images), side * side, device=images.device).argsort(dim=1)
    visible = (order >= int(ratio * side * side)).to(images.dtype).view(-1, 1, side, side)
    visible = visible.repeat_interleave(patch, dim=2).repeat_interleave(patch, dim=3)
    if images.stride(2) > 1:
        return images * visible[:, :, None]
    # With the channels last in memory, the product is vectorised only if the mask has them too.
    return images * torch.stack([visible] * images.shape[2], dim=-1).movedim(-1, 2)
