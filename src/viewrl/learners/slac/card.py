"""SLAC: its settings, checks and cost."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from viewrl.core.cards import Conflict, EncoderSize, Miniature, Training
from viewrl.core.schema import Count, Positive
from viewrl.core.settings import Settings
from viewrl.learners.replay_checks import first_update_conflicts
from viewrl.learners.sac.card import ActorCriticSettings, log_std_conflicts
from viewrl.learners.world_model_card import SequenceLearnerCard, Several


class SLACSettings(ActorCriticSettings):
    """Soft actor-critic on a two-level latent model."""

    sequence: Several = Field(
        9, description="The number of observations in a training sequence. The actor reads one fewer."
    )
    latent1: Count = Field(32, description="The width of the lower latent state.")
    latent2: Count = Field(256, description="The width of the upper latent state.")
    model_hidden: Count = Field(
        256, description="The width of the two hidden layers of each of the model's conditional distributions."
    )
    model_batch: Count = Field(32, description="The number of sequences in each gradient step of the model.")
    model_lr: Positive = Field(1e-4, description="The learning rate of the model.")
    decoder_variance: Positive = Field(
        0.1, description="The variance that the image loss assumes for each preprocessed pixel."
    )


class SLACCard(SequenceLearnerCard):
    """Soft actor-critic on the states of a sequential latent variable model."""

    label = "SLAC"
    citation = "Stochastic Latent Actor-Critic: Deep Reinforcement Learning with a Latent Variable Model"
    code = "agent:SLAC"
    settings = SLACSettings

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        s: SLACSettings = settings.slac
        yield from super().conflicts(settings)
        yield from first_update_conflicts(settings, "slac.random_steps", s.random_steps * settings.env.action_repeat)
        yield from log_std_conflicts("slac", s)

    def training(self, settings: Settings, encoder: EncoderSize) -> Training:
        s: SLACSettings = settings.slac
        model = 6 * s.model_hidden * (s.model_hidden + s.latent2)
        actor = s.sequence * encoder.features * s.hidden
        return Training(
            updates=settings.agent_steps - s.random_steps + s.pretraining // 2,  # a pretraining step is half an update
            batch=s.model_batch * s.sequence,
            target_passes=s.batch / s.model_batch,  # the critic's batch
            head_parameters=model + actor + encoder.convolution_parameters,  # the decoder mirrors the encoder
            decoder_passes=2,
        )

    def shrunk(self, settings: Settings, size: Miniature) -> dict[str, Any]:
        small = self.at_most(settings, batch=size.batch, model_batch=size.batch, sequence=size.sequence)
        soon = self.at_most(settings, pretraining=1, target_period=2)
        return small | soon | {"random_steps": size.warm_up, "capacity": size.frames}

    def hurried(self, settings: Settings, frames: int) -> dict[str, Any]:
        return {"random_steps": settings.env.parallel, "pretraining": 0, "capacity": frames}
