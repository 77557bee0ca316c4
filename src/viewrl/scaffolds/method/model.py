"""An auxiliary loss: predict the reward from the latent state and the action."""

import torch
from torch import Tensor

from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces, Transitions
from viewrl.methods.representation import Metrics, Representation
from viewrl.nets.encoder import Code
from viewrl.nets.layers import mlp

from .card import ExamplePluginSettings


def reward_errors(predicted: Tensor, reward: Tensor) -> Tensor:
    """The squared error of each sample."""
    return (predicted - reward).square()


class ExamplePlugin(Representation):
    """The learner adds the loss to its own, logs its terms, and trains and saves every network that is made here."""

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        self.settings: ExamplePluginSettings = settings.example_plugin
        self.predictor = mlp(self.encoder.latent_dim + spaces.action_dim, self.settings.hidden, 1)

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """`code.latent` encodes `batch.observation`. For the next one, call `self.encode_augmented(batch.next)`."""
        predicted = self.predictor(torch.cat([code.latent, batch.action], dim=-1))[:, 0]
        loss = batch.mean(reward_errors(predicted, batch.reward))
        return self.settings.weight * loss, {"loss/reward": loss}
