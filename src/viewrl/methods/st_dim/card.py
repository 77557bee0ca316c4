"""ST-DIM: its settings, checks and cost."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from viewrl.core.cards import Conflict, MethodCard, Miniature, Passes, Training
from viewrl.core.schema import Count, Model, Weight
from viewrl.core.settings import Settings


class STDIMSettings(Model):
    """Spatiotemporal Deep InfoMax."""

    weight: Weight = Field(1.0, description="The weight of the sum of the global and the local loss.")
    offset: Count | None = Field(
        None,
        description="The number of agent steps between the observations of a pair. With null, it is `env.frame_stack`.",
    )
    width: Count = Field(256, description="The width of the global code.")


class STDIMCard(MethodCard):
    """A whole image, and each part of it, must pick out the same part of an earlier image."""

    label = "ST-DIM"
    citation = "Unsupervised State Representation Learning in Atari"
    code = "model:STDIM"
    settings = STDIMSettings
    needs = ("auxiliary loss",)

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(1 + 2 * (training.own_step_share or 1), 0)

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        if settings.plugin.encoder:
            yield Conflict("plugin.encoder representation", "ST-DIM reads the plain encoder's feature map. Remove one.")

    def shrunk(self, settings: Settings, size: Miniature) -> dict[str, Any]:
        return {"offset": min(settings.st_dim.offset or settings.env.frame_stack, size.sequence - 1)}
