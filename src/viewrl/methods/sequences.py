"""What the methods that learn from several consecutive observations share."""

import torch

from viewrl.data.batch import Observation, Transitions, Window


def acted_on(batch: Transitions, window: Window) -> Observation:
    """The observation before each of a window's actions, time first."""
    earlier = window.after.first(window.inside[1:].numel())
    first = batch.observation.first(window.inside.shape[1])
    return Observation(torch.cat([first.pixels, earlier.pixels]), torch.cat([first.extra, earlier.extra]))


def last_observations(window: Window) -> Observation:
    """Where each sample's window ends: after its last step, or where its episode did."""
    count = window.inside.shape[1]
    rows = (window.inside.sum(0) - 1) * count + torch.arange(count, device=window.inside.device)
    return Observation(window.after.pixels[rows], window.after.extra[rows])
