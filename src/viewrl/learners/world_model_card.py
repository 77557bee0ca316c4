"""What the cards of the learners that fit a model of the world share. A default never changes."""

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

    capacity: Count = Field(1_000_000, description="frames in the replay")
    prefill: Count = Field(5000, description="simulator steps of uniform actions before the first updates")
    update_every: Count = Field(1000, description="simulator steps between rounds of updates")
    updates: Count = Field(100, description="in each round")
    batch: Count = Field(50, description="sequences per update")
    sequence: Several = Field(50, description="observations in each")
    deterministic: Count = Field(200, description="width of the recurrent state, and of the layers around it")
    stochastic: Count = Field(30, description="width of the Gaussian state")
    min_std: Positive = Field(0.1, description="added to its std")
    activation: Literal["elu", "relu"] = Field("elu", description="of all but the convolutions")
    hidden: Count = Field(400, description="width of the heads' hidden layers")
    reward_layers: Natural = Field(2, description="hidden layers of the reward and continuation heads")
    decoder_kernels: list[Count] = Field([], description="of a decoder that grows from one pixel; none mirrors")
    decoder_variance: Positive = Field(1.0, description="of each value of the network's input")
    reward_scale: Positive = Field(1.0, description="factor on the rewards that the model learns")
    reward_weight: Weight = Field(1.0, description="weight of the reward loss")
    continuation_weight: Weight = Field(10.0, description="weight of predicting terminations; 0 assumes none")
    free_nats: Weight = Field(3.0, description="floor of the divergence")
    free_per_step: bool = Field(False, description="the floor holds for each step, not for the batch's mean")
    lr: Positive = Field(6e-4, description="Adam's rate for the model")
    adam_eps: Positive = Field(1e-7, description="Adam's epsilon")
    max_grad_norm: Positive = Field(100.0, description="for each optimiser")
    discount: Discount = Field(0.99, description="per agent step")
    horizon: Several = Field(15, description="steps imagined")
    action_noise: Weight = Field(0.3, description="std of the noise on the actions in training")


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
