"""What the cards of the methods that predict their own latent states share."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from viewrl.core.cards import Conflict
from viewrl.core.schema import Count, Model, Weight
from viewrl.core.settings import Settings


class PredictionSettings(Model):
    """A latent dynamics model and a projector."""

    steps: Count = Field(1, description="The number of steps that are predicted. Their losses are summed.")
    dynamics_hidden: Count = Field(512, description="The width of the dynamics model, unless it is convolutional.")
    batch_norm: bool = Field(True, description="Whether a convolutional dynamics model has batch normalisation.")
    init: Literal["torch", "xavier-uniform"] = Field(
        "torch", description="How the weights of the dynamics model and the predictors are initialised."
    )
    projector: Literal["mlp", "q-head", "none"] = Field(
        "mlp",
        description="The network that projects states before they are compared. `q-head` is the first layers of "
        "Rainbow's head.",
    )
    projector_hidden: Count = Field(100, description="The width of an MLP projector and of its predictors.")
    prediction_weight: Weight = Field(1.0, description="The weight of the prediction loss.")


def projector_conflicts(settings: Settings, section: str) -> Iterator[Conflict]:
    """A projector can be borrowed only from a learner that lends one."""
    if getattr(settings, section).projector == "q-head" and not settings.learner_card.lent_projection(settings):
        yield Conflict(
            f"{section}.projector {settings.learner}.hidden",
            "q-head needs the rainbow learner with hidden layers. Use mlp.",
        )


def ignored_widths(settings: Settings, own: PredictionSettings) -> list[str]:
    """A feature map has convolutional dynamics, and a borrowed projector has linear predictors."""
    ignored = ["dynamics_hidden"] if settings.encoder.spatial else ["batch_norm"]
    return [*ignored, "projector_hidden"] if own.projector == "q-head" else ignored
