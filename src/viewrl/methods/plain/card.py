"""The card of the plain encoder, which a run has unless it chooses a method."""

from viewrl.core.cards import MethodCard, Passes, Training
from viewrl.core.settings import Settings


class PlainCard(MethodCard):
    """A convolutional encoder that only the learner's own loss trains."""

    label = "Plain"
    citation = "Human-level control through deep reinforcement learning"
    code = "model:Representation"
    needs = ()
    has_loss = False

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(with_gradient=1, without_gradient=0)
