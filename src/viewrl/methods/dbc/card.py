"""DBC: its settings, checks and cost."""

from pydantic import Field

from viewrl.core.cards import MethodCard, Passes, Training
from viewrl.core.schema import Count, Model, Positive, Weight
from viewrl.core.settings import Settings


class DBCSettings(Model):
    """Deep bisimulation for control."""

    bisimulation_weight: Weight = Field(0.5, description="The weight of the bisimulation loss.")
    reward_scale: Positive = Field(1.0, description="A factor on the rewards whose differences the distances follow.")
    hidden: Count = Field(512, description="The width of the dynamics model and of the reward head.")


class DBCCard(MethodCard):
    """Latent distances that follow rewards and a learned Gaussian dynamics model."""

    label = "DBC"
    citation = "Learning Invariant Representations for Reinforcement Learning without Reconstruction"
    code = "model:DBC"
    settings = DBCSettings
    needs = ("auxiliary loss",)

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(1 + training.own_step_share, training.own_step_share or 1)
