"""SPR: its settings, checks and cost."""

from collections.abc import Iterator

from viewrl.core.cards import Conflict, MethodCard, Passes, Training
from viewrl.core.settings import Settings
from viewrl.methods.predictive_card import PredictionSettings, ignored_widths, projector_conflicts


class SPRCard(MethodCard):
    """Prediction of the agent's own latent states, several steps ahead."""

    label = "SPR"
    citation = "Data-Efficient Reinforcement Learning with Self-Predictive Representations"
    code = "model:SPR"
    settings = PredictionSettings
    needs = ("auxiliary loss", "target networks")

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        return projector_conflicts(settings, "spr")

    def ignores(self, settings: Settings) -> list[str]:
        return ignored_widths(settings, settings.spr)

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(1 + training.own_step_share, (training.own_step_share or 1) * settings.spr.steps)
