"""VCD, from "Accelerating Representation Learning with View-Consistent Dynamics in Data-Efficient
Reinforcement Learning", section 3.3, with the variants of section 4.4.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces, Transitions
from viewrl.methods.predictive import Predictive, unroll
from viewrl.methods.representation import Metrics, cosine_distance
from viewrl.nets.encoder import Code
from viewrl.nets.layers import frozen_copy, move_towards


def info_nce(guess: Tensor, target: Tensor, temperature: float) -> Tensor:
    """For [steps, batch, width]: the cross-entropy of picking each sample's own target among the batch's."""
    logits = F.normalize(guess, dim=-1) @ F.normalize(target, dim=-1).mT / temperature
    return -logits.log_softmax(-1).diagonal(dim1=-2, dim2=-1)


class VCD(Predictive):
    """The paper's f is the encoder, h the dynamics, g the projector and q_pre, q_con the two predictors."""

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces, settings.vcd)
        s = self.settings = settings.vcd
        self.prediction_head = self.new_predictor() if s.predictors else nn.Identity()
        self.consistency_head = self.new_predictor() if s.predictors == 2 else None
        self.target_dynamics = frozen_copy(self.dynamics)

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """Eq. 2. `code` is the first view of the state; the second is drawn here."""
        s = self.settings
        window, observed = self.future(batch, next_target)
        with torch.no_grad():
            second_view = self.target_view(batch.observation).latent
            from_second_view = self.target_projector(unroll(self.target_dynamics, second_view, window.actions))

        predicted = {  # by whether the encoder gets a gradient
            trains: self.projector(
                unroll(self.dynamics, code.latent if trains else code.latent.detach(), window.actions)
            )
            for trains in {s.prediction_trains_encoder, s.consistency_trains_encoder}
        }

        def loss(guess: Tensor, target: Tensor) -> Tensor:
            each = 2 * cosine_distance(guess, target) if s.loss == "cosine" else info_nce(guess, target, s.temperature)
            return batch.mean((each * window.inside).sum(0))

        consistency_head = self.prediction_head if self.consistency_head is None else self.consistency_head
        prediction = loss(self.prediction_head(predicted[s.prediction_trains_encoder]), observed)
        consistency = loss(consistency_head(predicted[s.consistency_trains_encoder]), from_second_view)
        total = s.prediction_weight * prediction + s.consistency_weight * consistency
        return total, {"loss/prediction": prediction, "loss/consistency": consistency}

    def move_targets(self, tau: float) -> None:
        super().move_targets(tau)
        move_towards(self.target_dynamics, self.dynamics, tau)
