"""UNREAL: its settings, checks and cost."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from viewrl.core.cards import Conflict, MethodCard, Miniature, Passes, Training
from viewrl.core.schema import Count, Fraction, Model, Weight
from viewrl.core.settings import Settings


class UNREALSettings(Model):
    """Unsupervised auxiliary tasks."""

    control_weight: Weight = Field(
        0.001, description="The weight of pixel control's squared errors, which are summed over the cells."
    )
    control_discount: Fraction = Field(0.9, description="The discount factor of pixel control.")
    steps: Count = Field(20, description="The number of pixel control's rewards that are summed before bootstrapping.")
    cells: Count = Field(
        20, description="The number of cells along each side of the middle of the image. It must be even."
    )
    reward_weight: Weight = Field(1.0, description="The weight of the loss for predicting the sign of the next reward.")
    hidden: Count = Field(128, description="The width of the reward predictor.")


class UNREALCard(MethodCard):
    """Learning to change each part of the image, and to predict the next reward."""

    label = "UNREAL"
    citation = "Reinforcement Learning with Unsupervised Auxiliary Tasks"
    code = "model:UNREAL"
    settings = UNREALSettings
    needs = ("auxiliary loss", "discrete actions")

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(with_gradient=1, without_gradient=1)

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        if settings.unreal.cells % 2 or not 4 <= settings.unreal.cells <= settings.env.size:
            yield Conflict("unreal.cells env.size", f"give an even number of cells from 4 to {settings.env.size}.")

    def shrunk(self, settings: Settings, size: Miniature) -> dict[str, Any]:
        return self.at_most(settings, steps=size.sequence - 1)
