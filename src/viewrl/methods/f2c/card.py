"""F2C: its settings, checks and cost."""

from typing import Annotated, Any

from pydantic import Field

from viewrl.core.cards import MethodCard, Miniature, Passes, Training
from viewrl.core.schema import Count, Model, Weight
from viewrl.core.settings import Settings


class F2CSettings(Model):
    """Fuse2Control's multi-view state-space model."""

    latent: Count = Field(24, description="The width of the Gaussian latent state.")
    hidden: Count = Field(64, description="The width of the transition network's two hidden layers.")
    sequence: Annotated[Count, Field(ge=2)] = Field(8, description="The number of observations in a training sequence.")
    beta: Weight = Field(
        1.0, description="The weight of the squared pixel error, which is summed over images with values from 0 to 1."
    )


class F2CCard(MethodCard):
    """A recurrent state-space model that fuses the cameras by their precisions."""

    label = "F2C"
    citation = "Information-Theoretic State Space Model for Multi-View Reinforcement Learning"
    code = "model:F2C"
    settings = F2CSettings
    needs = ("auxiliary loss", "recurrent memory")
    own_encoder = True
    encodes_views_apart = True

    def shrunk(self, settings: Settings, size: Miniature) -> dict[str, Any]:
        return self.at_most(settings, sequence=size.sequence)

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(with_gradient=3, without_gradient=0)
