"""Dreamer: its settings, checks and cost."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from viewrl.core.cards import EncoderSize, Miniature, Training
from viewrl.core.schema import Count, Fraction, Natural, Positive
from viewrl.core.settings import Settings
from viewrl.learners.world_model_card import WorldModelCard, WorldModelSettings


class DreamerSettings(WorldModelSettings):
    """An actor and a value that learn in imagination."""

    trace: Fraction = Field(0.95, description="The lambda of the lambda-returns.")
    starts: Count | None = Field(
        None,
        description="The number of states from which each update imagines. With null, it is every state of the batch.",
    )
    actor_layers: Natural = Field(4, description="The number of hidden layers in the actor.")
    value_layers: Natural = Field(3, description="The number of hidden layers in the value network.")
    initial_std: Annotated[Positive, Field(le=100)] = Field(
        5.0, description="The actor's initial standard deviation, before the tanh."
    )
    actor_lr: Positive = Field(8e-5, description="The learning rate of the actor.")
    value_lr: Positive = Field(8e-5, description="The learning rate of the value network.")


class DreamerCard(WorldModelCard):
    """A world model with an actor and a critic that learn inside it."""

    label = "Dreamer"
    citation = "Dream to Control: Learning Behaviors by Latent Imagination"
    code = "agent:Dreamer"
    settings = DreamerSettings

    def imagined_step_products(self, settings: Settings) -> int:
        s: DreamerSettings = settings.dreamer
        return super().imagined_step_products(settings) + (s.actor_layers + s.value_layers) * s.hidden**2

    def shrunk(self, settings: Settings, size: Miniature) -> dict[str, Any]:
        return super().shrunk(settings, size) | self.at_most(settings, starts=size.batch)

    def training(self, settings: Settings, encoder: EncoderSize) -> Training:
        s: DreamerSettings = settings.dreamer
        model = super().training(settings, encoder)
        imagined_steps = (s.starts or model.batch) * s.horizon
        return replace(model, update_products=3 * imagined_steps * self.imagined_step_products(settings))
