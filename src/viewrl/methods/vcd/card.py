"""VCD: its settings, checks and cost."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from viewrl.core.cards import Conflict, MethodCard, Passes, Training
from viewrl.core.schema import Natural, Positive, Weight
from viewrl.core.settings import Settings
from viewrl.methods.predictive_card import PredictionSettings, ignored_widths, projector_conflicts


class VCDSettings(PredictionSettings):
    """View-consistent dynamics."""

    consistency_weight: Weight = Field(
        0.5, description="The paper's lambda, which is the weight of the view-consistency loss."
    )
    prediction_trains_encoder: bool = Field(
        True, description="Whether the prediction loss trains the encoder. False gives the paper's VCD-PNE."
    )
    consistency_trains_encoder: bool = Field(
        True, description="Whether the consistency loss trains the encoder. False gives the paper's VCD-CNE."
    )
    predictors: Annotated[Natural, Field(le=2)] = Field(
        2, description="The number of predictors: one for each loss, one for both, or none."
    )
    loss: Literal["cosine", "infonce"] = Field(
        "cosine", description="How predictions are compared. `infonce` gives the paper's VCD-Cont."
    )
    temperature: Positive = Field(0.1, description="The temperature of the InfoNCE loss.")


class VCDCard(MethodCard):
    """Latent dynamics that two augmentations of an observation must agree on."""

    label = "VCD"
    citation = (
        "Accelerating Representation Learning with View-Consistent Dynamics in Data-Efficient Reinforcement Learning"
    )
    code = "model:VCD"
    settings = VCDSettings
    needs = ("auxiliary loss", "target networks")

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        return projector_conflicts(settings, "vcd")

    def ignores(self, settings: Settings) -> list[str]:
        ignored = ignored_widths(settings, settings.vcd)
        return ignored if settings.vcd.loss == "infonce" else [*ignored, "temperature"]

    def passes(self, settings: Settings, training: Training) -> Passes:
        steps = settings.vcd.steps
        # With one step, the learner has already encoded the next observation.
        targets = steps if training.n_step > 1 or steps > 1 else 0
        return Passes(with_gradient=1, without_gradient=1 + targets)
