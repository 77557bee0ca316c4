"""PlayVirtual, from "PlayVirtual: Augmenting Cycle-Consistent Virtual Trajectories for Reinforcement Learning"."""

import math

import torch
from torch import Tensor

from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces, Transitions
from viewrl.methods.playvirtual.card import PlayVirtualSettings
from viewrl.methods.predictive import unroll
from viewrl.methods.representation import Metrics
from viewrl.methods.spr.model import SPR
from viewrl.nets.dynamics import make_dynamics
from viewrl.nets.encoder import Code


class PlayVirtual(SPR):
    """SPR, and a backward model that must undo the forward model's steps under random actions."""

    settings: PlayVirtualSettings
    ramp: Tensor

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        self.settings, self.discrete, self.budget = settings.playvirtual, settings.discrete, settings.steps
        self.sequences = settings.playvirtual.sequences or 2 * spaces.action_dim
        self.backward_dynamics = make_dynamics(settings, spaces.action_dim, settings.spr.dynamics_hidden)
        self.register_buffer("ramp", torch.zeros(()))
        self.stepped(0)

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """SPR's loss, plus the cycle loss: forward and back again must reach the target projection of the start."""
        total, terms = super().auxiliary(batch, code, next_target)
        with torch.no_grad():
            start = self.target_projector(self.encode_augmented_target(batch.observation).latent)
        actions = self.virtual_actions(batch.action)
        far = unroll(self.dynamics, code.latent.repeat(self.sequences, 1), actions)[-1]
        back = unroll(self.backward_dynamics, far, actions.flip(0))[-1]
        cycle = batch.mean(self.distance(back.view(self.sequences, len(start), -1), start).mean(0))
        return total + self.settings.weight * self.ramp * cycle, terms | {"loss/cycle": cycle}

    def virtual_actions(self, real: Tensor) -> Tensor:
        """Draw uniform actions, as [steps, sequences x batch, action]."""
        shape = (self.prediction.steps, self.sequences * len(real))
        if self.discrete:
            one_hot = torch.eye(real.shape[1], device=real.device)  # `F.one_hot` would read its input on a CPU
            return one_hot[torch.randint(real.shape[1], shape, device=real.device)]
        return 2 * torch.rand(*shape, real.shape[1], device=real.device) - 1

    def stepped(self, progress: float) -> None:
        """Raise the cycle loss's weight along a Gaussian ramp."""
        steps = round(progress * self.budget)
        self.ramp.fill_(math.exp(-5 * max(0, 1 - steps / self.settings.ramp_steps) ** 2))
