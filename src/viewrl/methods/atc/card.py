"""ATC: its settings, checks and cost."""

from collections.abc import Iterator

from pydantic import Field

from viewrl.core.cards import Conflict, MethodCard, Passes, Training
from viewrl.core.schema import Count, Fraction, Model, Weight
from viewrl.core.settings import Settings


class ATCSettings(Model):
    """Augmented temporal contrast."""

    weight: Weight = Field(1.0, description="The weight of the contrastive loss.")
    offset: Count = Field(1, description="The number of agent steps from an anchor to its positive.")
    width: Count = Field(128, description="The width of the codes that are compared.")
    hidden: Count = Field(512, description="The width of the residual predictor.")
    momentum: Fraction = Field(
        0.01, description="The step of the moving average that gives the key encoder, which is taken after each update."
    )
    decoupled: bool = Field(True, description="Whether the learner's gradient is kept out of the convolutions.")
    cosine_decay: bool = Field(
        False, description="Whether the learning rates of the contrastive loss fall to zero over the run."
    )


class ATCCard(MethodCard):
    """Convolutions that learn only to match an observation with one a few steps later."""

    label = "ATC"
    citation = "Decoupling Representation Learning from Reinforcement Learning"
    code = "model:ATC"
    settings = ATCSettings
    needs = ("auxiliary loss", "target networks")

    def passes(self, settings: Settings, training: Training) -> Passes:
        share = training.own_step_share  # a decoupled learner's pass has no gradient
        return Passes(share, 1 + share) if share and settings.atc.decoupled else Passes(1 + share, share or 1)

    def ignores(self, settings: Settings) -> list[str]:
        return [] if settings.has_auxiliary_step else ["cosine_decay"]

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        if settings.plugin.encoder:
            yield Conflict("plugin.encoder representation", "ATC has an encoder of its own. Choose another algorithm.")

    def budget_schedules(self, settings: Settings) -> list[str]:
        return ["atc.cosine_decay"] if settings.atc.cosine_decay else []
