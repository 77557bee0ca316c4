"""MICo: its settings, checks and cost. A default never changes, since run ids depend on it."""

from typing import Any

from pydantic import Field

from viewrl.core.cards import MethodCard, Miniature, Passes, Training
from viewrl.core.schema import Count, Model, Positive, Weight
from viewrl.core.settings import Settings


class MICoSettings(Model):
    """Matching under independent couplings."""

    weight: Weight = Field(0.01, description="weight of the MICo loss, where the learner's has 1")
    angle_weight: Positive = Field(0.1, description="beta, the weight of the angle in a distance")
    steps: Count = Field(1, description="rewards summed before the next states' distance is taken")
    target_partner: bool = Field(False, description="a pair's second state comes from the target encoder")


class MICoCard(MethodCard):
    """Latent distances that follow rewards and sampled next states, without a model."""

    label = "MICo"
    citation = "MICo: Improved representations via sampling-based state similarity for Markov decision processes"
    code = "model:MICo"
    settings = MICoSettings
    needs = ("auxiliary loss", "target networks")

    def passes(self, settings: Settings, training: Training) -> Passes:
        reuses_next = training.n_step == settings.mico.steps == 1
        return Passes(1 + training.own_step_share, (not reuses_next) + settings.mico.target_partner)

    def shrunk(self, settings: Settings, size: Miniature) -> dict[str, Any]:
        return self.at_most(settings, steps=size.sequence - 1)
