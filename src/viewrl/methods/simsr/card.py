"""SimSR: its settings, checks and cost."""

from collections.abc import Iterator

from pydantic import Field

from viewrl.core.cards import Conflict, MethodCard, Passes, Training
from viewrl.core.schema import Count, Model, Positive, Weight
from viewrl.core.settings import Settings


class SimSRSettings(Model):
    """Simple state representations."""

    weight: Weight = Field(1.0, description="The weight of the SimSR loss.")
    reward_scale: Positive = Field(1.0, description="A factor on the rewards whose differences the distances follow.")
    ensemble: Count = Field(5, description="The number of dynamics models in the ensemble.")
    hidden: Count = Field(512, description="The width of each dynamics model's two hidden layers.")


class SimSRCard(MethodCard):
    """Cosine distances that follow rewards and an ensemble of Gaussian dynamics models."""

    label = "SimSR"
    citation = "SimSR: Simple Distance-based State Representation for Deep Reinforcement Learning"
    code = "model:SimSR"
    settings = SimSRSettings
    needs = ("auxiliary loss", "target networks")

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(1 + training.own_step_share, 2 * (training.own_step_share or 1))

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        if settings.encoder.output != "unit-length":
            yield Conflict("encoder.output representation", "SimSR's distances need encoder.output: unit-length.")
