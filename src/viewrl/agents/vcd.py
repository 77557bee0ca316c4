"""VCD, from "Accelerating Representation Learning with View-Consistent Dynamics in Data-Efficient
Reinforcement Learning", section 3.3.
"""

import torch
from torch import Tensor

from viewrl.agents.representation import Metrics, Representation, cosine_distance
from viewrl.data.batch import Spaces, Transitions
from viewrl.nets.encoder import Code
from viewrl.nets.layers import LatentDynamics, frozen_copy, mlp, move_towards
from viewrl.spec.settings import Settings


class VCD(Representation):
    """The paper's f is the encoder, h the dynamics, g the projector and q_pre, q_con the two predictors."""

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        s, dim = settings.vcd, settings.encoder.dim
        self.settings = s
        self.dynamics = LatentDynamics(dim, spaces.action_dim, s.dynamics_hidden)
        self.projector = mlp(dim, s.projector_hidden, dim)
        self.prediction_head = mlp(dim, s.projector_hidden, dim)
        self.consistency_head = mlp(dim, s.projector_hidden, dim)
        self.target_dynamics = frozen_copy(self.dynamics)
        self.target_projector = frozen_copy(self.projector)

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """Eq. 2. `code` is the first view of the state; the second is drawn here."""
        predicted = self.projector(self.dynamics(code.latent, batch.action))
        with torch.no_grad():
            observed = self.target_projector((next_target or self.encode_target(batch.next)).latent)
            second_view = self.encode_target(batch.observation).latent
            predicted_from_second = self.target_projector(self.target_dynamics(second_view, batch.action))
        prediction = 2 * cosine_distance(self.prediction_head(predicted), observed).mean()
        consistency = 2 * cosine_distance(self.consistency_head(predicted), predicted_from_second).mean()
        total = self.settings.prediction_weight * prediction + self.settings.consistency_weight * consistency
        return total, {"loss/prediction": prediction, "loss/consistency": consistency}

    def move_targets(self, tau: float) -> None:
        super().move_targets(tau)
        move_towards(self.target_dynamics, self.dynamics, tau)
        move_towards(self.target_projector, self.projector, tau)
