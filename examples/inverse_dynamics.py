"""An auxiliary loss of your own: guess the action from the latent states before and after it."""

import torch
from torch import Tensor
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces, Transitions
from viewrl.methods.representation import Metrics, Representation
from viewrl.nets.encoder import Code
from viewrl.nets.layers import mlp


class InverseDynamics(Representation):
    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        self.weight = settings.plugin.options.get("weight", 1.0)
        self.guess = mlp(2 * self.encoder.latent_dim, 128, spaces.action_dim)

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        pair = torch.cat([code.latent, self.encode_augmented(batch.next).latent], dim=-1)
        loss = F.mse_loss(self.guess(pair), batch.action)
        return self.weight * loss, {"loss/inverse": loss}
