"""CPC: its settings, checks and cost."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from viewrl.core.cards import Conflict, MethodCard, Miniature, Passes, Training
from viewrl.core.schema import Count, Model, Weight
from viewrl.core.settings import Settings


class CPCSettings(Model):
    """Contrastive predictive coding."""

    weight: Weight = Field(1.0, description="The weight of the contrastive loss.")
    sequences: Count = Field(
        16, description="The number of sequences in each update, if the batch has that many samples."
    )
    steps: Count = Field(
        31, description="The number of transitions in a sequence, which is also how far ahead it predicts."
    )
    nearest: Count | None = Field(
        None, description="The fewest steps ahead that it predicts. With null, it is `env.frame_stack`."
    )
    width: Count = Field(256, description="The width of the codes and of the LSTM.")


class CPCCard(MethodCard):
    """An LSTM whose state must pick out the codes of later observations."""

    label = "CPC"
    citation = "Representation Learning with Contrastive Predictive Coding"
    code = "model:CPC"
    settings = CPCSettings
    needs = ("auxiliary loss",)

    def passes(self, settings: Settings, training: Training) -> Passes:
        sequences = min(settings.cpc.sequences, training.auxiliary_batch or training.batch)
        return Passes(1 + training.own_step_share + sequences * settings.cpc.steps / training.batch, 0)

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        if (nearest := settings.cpc.nearest or settings.env.frame_stack) > settings.cpc.steps:
            yield Conflict(
                "cpc.steps cpc.nearest env.frame_stack", f"nothing is predicted. Raise cpc.steps to {nearest}."
            )

    def shrunk(self, settings: Settings, size: Miniature) -> dict[str, Any]:
        return self.at_most(settings, steps=size.sequence - 1) | {"nearest": 1}
