"""CURL: its settings, checks and cost."""

from typing import Annotated

from pydantic import Field

from viewrl.core.cards import MethodCard, Passes, Training
from viewrl.core.schema import Count, Fraction, Model, Positive, Weight
from viewrl.core.settings import Settings


class CURLSettings(Model):
    """Contrastive learning between two augmentations of an observation."""

    weight: Weight = Field(1.0, description="The weight of the contrastive loss.")
    head: Annotated[list[Count], Field(min_length=2, max_length=2)] | None = Field(
        None, description="The hidden and output widths of a head on the latent state. With null, there is none."
    )
    logit_scale: Positive = Field(1.0, description="A factor on the similarities.")
    momentum: Fraction | None = Field(
        None,
        description="The step of the moving average that gives a key encoder of its own. With null, it uses the "
        "learner's target encoder.",
    )


class CURLCard(MethodCard):
    """A contrastive loss between two augmentations of an observation."""

    label = "CURL"
    citation = "CURL: Contrastive Unsupervised Representations for Reinforcement Learning"
    code = "model:CURL"
    settings = CURLSettings
    needs = ("auxiliary loss", "target networks")

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(with_gradient=2, without_gradient=1)
