"""MICo: its settings, checks and cost."""

from pydantic import Field

from viewrl.core.cards import MethodCard, Passes, Training
from viewrl.core.schema import Model, Positive, Weight
from viewrl.core.settings import Settings


class MICoSettings(Model):
    """Matching under independent couplings."""

    weight: Weight = Field(0.01, description="The weight of the MICo loss, where the learner's loss has the weight 1.")
    reward_scale: Positive = Field(1.0, description="A factor on the rewards whose differences the distances follow.")
    angle_weight: Positive = Field(0.1, description="The paper's beta, which is the weight of the angle in a distance.")
    target_partner: bool = Field(
        False, description="Whether the second state of each pair comes from the target encoder."
    )


class MICoCard(MethodCard):
    """Latent distances that follow rewards and sampled next states, without a model."""

    label = "MICo"
    citation = "MICo: Improved representations via sampling-based state similarity for Markov decision processes"
    code = "model:MICo"
    settings = MICoSettings
    needs = ("auxiliary loss", "target networks")

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(1 + training.own_step_share, (training.n_step > 1) + settings.mico.target_partner)
