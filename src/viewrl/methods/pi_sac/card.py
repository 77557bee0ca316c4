"""PI-SAC: its settings, checks and cost."""

from collections.abc import Iterator

from pydantic import Field

from viewrl.core.cards import Conflict, MethodCard, Passes, Training
from viewrl.core.schema import Count, Fraction, Model, Weight
from viewrl.core.settings import Settings


class PISACSettings(Model):
    """PI-SAC's bottleneck between the past and the future."""

    steps: Count = Field(3, description="The number of agent steps between the present and the future observation.")
    hidden: Count = Field(128, description="The width of each head's two hidden layers.")
    dim: Count = Field(50, description="The width of the bottleneck.")
    beta: Weight = Field(0.01, description="The weight of the compression loss.")
    smoothing: Weight = Field(
        0.6, description="The share of `beta` for a second compression loss, on the future one step later."
    )
    momentum: Fraction = Field(0.05, description="The step of the moving average that gives the backward encoder.")


class PISACCard(MethodCard):
    """A conditional entropy bottleneck between the past and the future."""

    label = "PI-SAC"
    citation = "Predictive Information Accelerates Learning in RL"
    code = "model:PredictiveInformation"
    settings = PISACSettings
    needs = ("auxiliary loss", "target networks", "continuous actions")

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        if settings.learner_card.auxiliary_batch(settings) < 2:
            yield Conflict(
                f"{settings.learner}.auxiliary_batch {settings.learner}.batch",
                "PI-SAC contrasts a batch's samples, so it needs two or more.",
            )

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(with_gradient=1 + training.own_step_share, without_gradient=2)
