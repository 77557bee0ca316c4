"""MAD: its settings, checks and cost."""

from pydantic import Field

from viewrl.core.cards import MethodCard, Passes, Training
from viewrl.core.schema import Fraction, Model
from viewrl.core.settings import Settings


class MADSettings(Model):
    """Merge and disentangle views."""

    share: Fraction = Field(
        0.2, description="The share of the actor's and the critic's losses that comes from single views."
    )


class MADCard(MethodCard):
    """One CNN for all cameras, whose features are summed, and also learned from one at a time."""

    label = "MAD"
    citation = "Merging and Disentangling Views in Visual Reinforcement Learning for Robotic Manipulation"
    code = "model:MAD"
    settings = MADSettings
    needs = ("variants",)
    has_loss = False
    own_encoder = True
    encodes_views_apart = True

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(with_gradient=1, without_gradient=0)
