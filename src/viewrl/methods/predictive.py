"""What VCD, SPR and PlayVirtual share: a latent dynamics model, and a projector with its target."""

import torch
from torch import Tensor, nn

from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces, Transitions, Window
from viewrl.methods.predictive_card import PredictionSettings
from viewrl.methods.representation import Layers, Representation
from viewrl.nets.dynamics import make_dynamics
from viewrl.nets.encoder import Code
from viewrl.nets.layers import frozen_copy, initialize, mlp, move_towards
from viewrl.nets.linear import Linear


def unroll(dynamics: nn.Module, latent: Tensor, actions: Tensor) -> Tensor:
    """The [steps, batch, dim] latent states that [steps, batch, action] actions lead to."""
    latents = [latent]
    for action in actions:
        latents.append(dynamics(latents[-1], action))
    return torch.stack(latents[1:])


class Predictive(Representation):
    """On SAC the latent state is a vector and these are MLPs; on Rainbow it is a map, and the projector is borrowed."""

    projector: Layers
    target_projector: Layers

    def __init__(self, settings: Settings, spaces: Spaces, own: PredictionSettings) -> None:
        super().__init__(settings, spaces)
        self.prediction, self.width = own, self.encoder.latent_dim
        dynamics = make_dynamics(settings, spaces.action_dim, own.dynamics_hidden, own.batch_norm)
        self.dynamics = initialize(dynamics, own.init)
        if own.projector == "q-head":
            self.width = settings.learner_card.lent_projection(settings)
        else:
            projector = self.new_predictor() if own.projector == "mlp" else nn.Identity()
            self.projector, self.target_projector = projector, frozen_copy(projector)

    def new_predictor(self) -> nn.Module:
        """Make a network that maps an online projection to a prediction of the target projection."""
        s, width = self.prediction, self.width
        predictor = Linear(width, width) if s.projector == "q-head" else mlp(width, s.projector_hidden, width)
        return initialize(predictor, s.init)

    def borrow(self, project: Layers, project_target: Layers) -> None:
        if self.prediction.projector == "q-head":
            self.projector, self.target_projector = project, project_target

    def reads_ahead(self, batch: int) -> tuple[int, int]:
        steps = self.prediction.steps
        return (steps if steps > 1 else 0), batch  # one step ahead is part of every batch

    def move_targets(self, tau: float) -> None:
        super().move_targets(tau)
        if isinstance(self.projector, nn.Module) and isinstance(self.target_projector, nn.Module):
            move_towards(self.target_projector, self.projector, tau)

    @torch.no_grad()
    def future(self, batch: Transitions, next_target: Code | None) -> tuple[Window, Tensor]:
        """The steps to predict, and the [steps, batch, width] target projections of where they really led."""
        if self.prediction.steps == 1:
            window = Window(batch.action[None], batch.next, torch.ones_like(batch.reward, dtype=torch.bool)[None])
        else:
            window, next_target = batch.window(self.prediction.steps), None
        observed = self.target_projector((next_target or self.encode_augmented_target(window.after)).latent)
        return window, observed.view(*window.inside.shape, -1)
