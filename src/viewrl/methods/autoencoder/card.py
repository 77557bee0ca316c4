"""SAC-AE: its settings, checks and cost."""

from pydantic import Field

from viewrl.core.cards import MethodCard, Passes, Training
from viewrl.core.schema import Model, Weight
from viewrl.core.settings import Settings


class AutoencoderSettings(Model):
    """SAC-AE's regularised autoencoder."""

    latent_weight: Weight = Field(
        1e-6, description="The weight of a penalty on half the squared length of the latent state."
    )
    weight_decay: Weight = Field(1e-7, description="The weight decay of the decoder.")


class AutoencoderCard(MethodCard):
    """A decoder that reconstructs the image from the latent state."""

    label = "SAC-AE"
    citation = "Improving Sample Efficiency in Model-Free Reinforcement Learning from Images"
    code = "model:Autoencoder"
    settings = AutoencoderSettings
    needs = ("auxiliary loss",)

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(with_gradient=2 + training.own_step_share, without_gradient=0)
