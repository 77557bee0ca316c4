"""LookCloser: its settings, checks and cost."""

from collections.abc import Iterator

from pydantic import Field

from viewrl.core.cards import Conflict, MethodCard, Passes, Training
from viewrl.core.schema import Count, Model, Natural
from viewrl.core.settings import Settings


class LookCloserSettings(Model):
    """Attention between each pair of views."""

    hidden: Count = Field(128, description="The width of the MLP after each attention layer.")
    head_layers: Natural = Field(3, description="The number of 3 x 3 convolutions on the sum of the feature maps.")


class LookCloserCard(MethodCard):
    """Attention between the feature maps of each pair of cameras."""

    label = "LookCloser"
    citation = "Look Closer: Bridging Egocentric and Third-Person Views with Transformers for Robotic Manipulation"
    code = "model:LookCloser"
    settings = LookCloserSettings
    needs = ("auxiliary loss",)
    has_loss = False
    own_encoder = True
    encodes_views_apart = True

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        if settings.feature_size <= 2 * settings.lookcloser.head_layers:
            yield Conflict(
                "lookcloser.head_layers encoder.strides pixels.crop env.size",
                f"the head leaves nothing of a {settings.feature_size} px map. Lower lookcloser.head_layers.",
            )

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(with_gradient=2, without_gradient=0)
