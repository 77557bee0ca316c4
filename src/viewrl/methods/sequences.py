"""What the methods that learn from several consecutive observations share."""

import torch
from torch import Tensor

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


def picking_own(scores: Tensor) -> Tensor:
    """InfoNCE on [..., batch, batch] scores: each row's cross-entropy, with its own column as the label."""
    return -scores.log_softmax(-1).diagonal(dim1=-2, dim2=-1)
