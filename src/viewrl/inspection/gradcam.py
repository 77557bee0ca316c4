"""Grad-CAM: the parts of each camera's image that a method's loss depends on."""

from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.envs.env import EnvObservation
from viewrl.inspection.episodes import play
from viewrl.inspection.trained import Trained
from viewrl.training.bridge import to_observation

TOP_SHARE = 0.05
_SAMPLES = 32  # of one episode, evenly spaced; the loss is over their pairs
_SHOWN = 2


@runtime_checkable
class Explainable(Protocol):
    """A representation whose card offers the inspection `gradcam`."""

    @property
    def gradcam_layer(self) -> nn.Module:
        """The layer whose [batch x views, C, h, w] output is shown."""

    def gradcam_loss(self, latent: Tensor, action: Tensor, reward: Tensor) -> Tensor:
        """The loss whose gradient is shown."""


def grad_cam(maps: Tensor, gradients: Tensor, size: int) -> Tensor:
    """[N, size, size] heat maps from [N, C, h, w] activations, each scaled to [0, 1] by itself."""
    heat = (gradients.mean((2, 3), keepdim=True) * maps).sum(1, keepdim=True).relu()
    heat = F.interpolate(heat, size=size, mode="bilinear")[:, 0]
    heat = heat - heat.amin((1, 2), keepdim=True)
    return heat / heat.amax((1, 2), keepdim=True).clamp(min=1e-30)


def top_pixels(gradients: Tensor) -> Tensor:
    """[batch, views, H, W]: the pixels of largest gradient, chosen over all of a sample's views together."""
    sizes = gradients.square().sum(2)
    return sizes > sizes.flatten(1).quantile(1 - TOP_SHARE, dim=1)[:, None, None, None]


def write_gradcam(trained: Trained, path: Path) -> None:
    """Save heat maps for a moment early in the first evaluation episode, and for one in its middle."""
    agent, model, moments = trained.agent, trained.agent.representation, list(play(trained))
    assert isinstance(model, Explainable)
    steps = np.unique(np.linspace(0, len(moments) - 1, _SAMPLES).astype(int))
    observations, actions, rewards = zip(*(moments[step] for step in steps), strict=True)
    device = agent.replay.device
    observation = to_observation(EnvObservation(*map(np.stack, zip(*observations, strict=True))), device)
    reward = agent.learned_rewards(torch.tensor(rewards, device=device))

    maps: list[Tensor] = []
    images = model.preprocess(observation.pixels, augment=False).requires_grad_()
    with model.gradcam_layer.register_forward_hook(lambda *call: maps.append(call[-1])):
        latent = model.encoder(images, observation).latent
    loss = model.gradcam_loss(latent, torch.tensor(np.stack(actions), device=device), reward)
    to_maps, to_images = torch.autograd.grad(loss, [maps[0], images])

    size, start = model.preprocess.size, model.preprocess.slack // 2
    shown = np.linspace(len(steps) // 10, len(steps) // 2, _SHOWN).astype(int)
    arrays = {
        "frames": observation.pixels[:, -1, :, :, start : start + size, start : start + size].movedim(2, -1),
        "heat": grad_cam(maps[0].detach(), to_maps, size).view(*images.shape[:2], size, size),
        "top": top_pixels(to_images),
    }
    with path.open("wb") as file:
        kept = {name: values.cpu().numpy()[shown] for name, values in arrays.items()}
        np.savez_compressed(
            file, allow_pickle=False, steps=steps[shown] * trained.run.settings.env.action_repeat, **kept
        )
