"""SVEA: its settings, checks and cost."""

from pydantic import Field

from viewrl.core.cards import MethodCard, Passes, Training
from viewrl.core.schema import Fraction, Model
from viewrl.core.settings import Settings


class SVEASettings(Model):
    """Stabilised Q-value estimation under augmentation."""

    share: Fraction = Field(
        0.5, description="The share of the critic's loss that comes from the strongly augmented images."
    )


class SVEACard(MethodCard):
    """A critic that also learns on randomly convolved images, from the targets of plain ones."""

    label = "SVEA"
    citation = "Stabilizing Deep Q-Learning with ConvNets and Vision Transformers under Data Augmentation"
    code = "model:SVEA"
    settings = SVEASettings
    needs = ("variants",)
    has_loss = False

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(with_gradient=2, without_gradient=0)
