"""MLR: its settings, checks and cost."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from viewrl.core.cards import Conflict, MethodCard, Miniature, Passes, Training
from viewrl.core.schema import Count, Fraction, Model, Natural, Weight
from viewrl.core.settings import Settings


class MLRSettings(Model):
    """Mask-based latent reconstruction."""

    weight: Weight = Field(1.0, description="The weight of the reconstruction loss.")
    steps: Count = Field(16, description="The number of observations in a training sequence.")
    patch: Count = Field(
        10, description="The side of a patch of the mask, in pixels of the frame before it is cropped."
    )
    mask_steps: Count = Field(8, description="The number of consecutive steps that share one pattern of patches.")
    mask_ratio: Fraction = Field(0.5, description="The share of the patches that the mask hides.")
    depth: Count = Field(2, description="The number of attention blocks.")
    hidden: Count = Field(100, description="The width of the attention blocks' MLPs, the projector and the predictor.")
    warm_up: Natural = Field(
        6000,
        description="The number of updates over which this loss's learning rates rise, before they fall. With 0, they "
        "are constant.",
    )


class MLRCard(MethodCard):
    """Latent states that are reconstructed from a sequence with cubes of pixels hidden."""

    label = "MLR"
    citation = "Mask-based Latent Reconstruction for Reinforcement Learning"
    code = "model:MLR"
    settings = MLRSettings
    needs = ("auxiliary loss", "target networks")

    def passes(self, settings: Settings, training: Training) -> Passes:
        share, steps = training.own_step_share or 1, settings.mlr.steps
        return Passes(1 + share * steps, share * steps)

    def ignores(self, settings: Settings) -> list[str]:
        return [] if settings.has_auxiliary_step else ["warm_up"]

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        if settings.env.size % settings.mlr.patch:
            yield Conflict(
                "mlr.patch env.size",
                f"patches of {settings.mlr.patch} px do not tile a {settings.env.size} px frame. Choose a divisor.",
            )

    def shrunk(self, settings: Settings, size: Miniature) -> dict[str, Any]:
        return self.at_most(settings, steps=size.sequence - 1, mask_steps=2, warm_up=2)
