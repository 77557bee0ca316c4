"""What the cards of the learners that fit a model of the world share."""

from collections.abc import Iterator
from functools import reduce
from typing import Annotated, Any, Literal

from pydantic import Field

from viewrl.core.cards import Conflict, EncoderSize, LearnerCard, Miniature, Training
from viewrl.core.schema import Count, Model, Natural, Positive, Weight
from viewrl.core.settings import Settings
from viewrl.learners.replay_checks import Discount, first_update_conflicts, whole_run_frames

Several = Annotated[Count, Field(ge=2)]


class SequenceLearnerCard(LearnerCard):
    """A learner that fits its own model to replayed sequences. Its settings have a `capacity` and a `sequence`."""

    actions = "continuous"
    offers = ()
    replaces = "sac"

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        name, env, own = self.name, settings.env, self.own(settings)
        if env.observation == "state":
            yield Conflict("env.observation learner", f"{name} models images. Use sac-state or ppo for the true state.")
        if own.capacity < (needed := 2 * env.parallel * (own.sequence + env.frame_stack)):
            yield Conflict(
                f"{name}.capacity {name}.sequence env.parallel env.frame_stack",
                f"the replay cannot hold one sequence. Raise {name}.capacity to at least {needed}.",
            )

    def inspections(self, settings: Settings) -> list[str]:
        return [] if settings.blind or settings.plugin.agent else ["prediction"]

    def stored_frames(self, settings: Settings) -> int:
        return min(int(self.own(settings).capacity), whole_run_frames(settings))

    def budget_schedules(self, settings: Settings) -> list[str]:
        return []


class WorldModelSettings(Model):
    """What Dreamer and PlaNet have in common."""

    capacity: Count = Field(1_000_000, description="The number of frames that the replay holds.")
    prefill: Count = Field(
        5000, description="The number of simulator steps with random actions before the first updates."
    )
    update_every: Count = Field(1000, description="The number of simulator steps between rounds of updates.")
    updates: Count = Field(100, description="The number of updates in each round.")
    batch: Count = Field(50, description="The number of sequences in each update.")
    sequence: Several = Field(50, description="The number of observations in a training sequence.")
    deterministic: Count = Field(200, description="The width of the recurrent state, and of the layers around it.")
    stochastic: Count = Field(30, description="The width of the Gaussian latent state.")
    min_std: Positive = Field(0.1, description="The least standard deviation of the Gaussian latent state.")
    activation: Literal["elu", "relu"] = Field("elu", description="The activation of every layer but the convolutions.")
    hidden: Count = Field(400, description="The width of the hidden layers of the heads that read the latent state.")
    reward_layers: Natural = Field(
        2, description="The number of hidden layers in the reward head, and in the continuation head."
    )
    decoder_kernels: list[Count] = Field(
        [],
        description="The kernels of a decoder that grows the image from one pixel. With an empty list, the decoder "
        "mirrors the encoder.",
    )
    decoder_variance: Positive = Field(
        1.0, description="The variance that the image loss assumes for each preprocessed pixel."
    )
    reward_scale: Positive = Field(1.0, description="A factor on the rewards that the model learns.")
    reward_weight: Weight = Field(1.0, description="The weight of the reward loss.")
    continuation_weight: Weight = Field(
        10.0,
        description="The weight of the loss for predicting terminations. With 0, the model assumes that there are "
        "none.",
    )
    free_nats: Weight = Field(3.0, description="The KL divergence below which the model is not penalised.")
    free_per_step: bool = Field(
        False, description="Whether `free_nats` applies to each step, and not to the batch's mean."
    )
    lr: Positive = Field(6e-4, description="The learning rate of the model.")
    adam_eps: Positive = Field(1e-7, description="The epsilon of the Adam optimiser.")
    max_grad_norm: Positive = Field(100.0, description="The norm to which each optimiser's gradient is clipped.")
    discount: Discount = Field(0.99, description="The discount factor per agent step.")
    horizon: Several = Field(15, description="The number of steps that the model imagines ahead.")
    action_noise: Weight = Field(0.3, description="The standard deviation of the exploration noise on the actions.")


class WorldModelCard(SequenceLearnerCard):
    """A learner with a recurrent state-space model, and with settings that extend `WorldModelSettings`."""

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        s: WorldModelSettings = self.own(settings)
        yield from super().conflicts(settings)
        yield from first_update_conflicts(settings, f"{self.name}.prefill", s.prefill)
        side = reduce(lambda side, kernel: 2 * (side - 1) + kernel, s.decoder_kernels, 1)
        convolutions = len(settings.encoder.channels)
        if s.decoder_kernels and (side, len(s.decoder_kernels)) != (settings.input_size, convolutions):
            yield Conflict(
                f"{self.name}.decoder_kernels env.size pixels.crop encoder.channels",
                f"{len(s.decoder_kernels)} kernels decode {side} px, and the encoder reads {settings.input_size} px "
                f"with {convolutions}. Set {self.name}.decoder_kernels to [], which mirrors the encoder.",
            )

    def imagined_step_products(self, settings: Settings) -> int:
        """Multiply-adds of one step of the model, with its heads."""
        s: WorldModelSettings = self.own(settings)
        return 8 * s.deterministic**2 + s.reward_layers * s.hidden**2

    def training(self, settings: Settings, encoder: EncoderSize) -> Training:
        s: WorldModelSettings = self.own(settings)
        decoder = encoder.convolution_parameters + 2 * encoder.features * s.deterministic
        return Training(
            updates=((settings.steps - s.prefill) // s.update_every + 1) * s.updates,
            batch=s.batch * s.sequence,
            target_passes=0,
            head_parameters=self.imagined_step_products(settings) + decoder,
            decoder_passes=2,
        )

    def shrunk(self, settings: Settings, size: Miniature) -> dict[str, Any]:
        small = self.at_most(settings, batch=size.batch, sequence=size.sequence, horizon=size.sequence, updates=1)
        one_step = settings.env.parallel * settings.env.action_repeat
        prefill = size.warm_up * settings.env.action_repeat - one_step
        return small | {"prefill": prefill, "update_every": one_step, "capacity": size.frames}

    def hurried(self, settings: Settings, frames: int) -> dict[str, Any]:
        one_step = settings.env.parallel * settings.env.action_repeat
        return {"prefill": one_step, "update_every": one_step, "updates": 1, "capacity": frames}
