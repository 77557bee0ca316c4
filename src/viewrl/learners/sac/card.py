"""SAC: its settings, checks and cost."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from viewrl.core.cards import Conflict, EncoderSize, LearnerCard, Miniature, Training
from viewrl.core.schema import Count, Fraction, Model, Natural, Positive
from viewrl.core.settings import Settings
from viewrl.learners.replay_checks import Discount, n_step_conflicts, whole_run_frames


class ActorCriticSettings(Model):
    """What SAC and SLAC have in common."""

    capacity: Count = Field(100_000, description="The number of frames that the replay holds.")
    random_steps: Count = Field(
        1000, description="The number of agent steps with random actions before the first update."
    )
    batch: Count = Field(512, description="The number of samples in each update.")
    discount: Discount = Field(0.99, description="The discount factor per agent step.")
    reward_scale: Positive = Field(1.0, description="A factor on the rewards that the critic learns.")
    hidden: Count = Field(1024, description="The width of the two hidden layers of the actor and of the critics.")
    lr: Positive = Field(1e-3, description="The learning rate of all networks.")
    temperature: Positive = Field(0.1, description="The initial temperature, which is the weight of the entropy.")
    temperature_lr: Positive = Field(1e-4, description="The learning rate of the temperature.")
    temperature_beta1: Discount = Field(0.5, description="The first beta of the temperature's Adam optimiser.")
    log_std_min: float = Field(-10.0, description="The lower limit of the policy's log standard deviation.")
    log_std_max: float = Field(2.0, description="The upper limit of the policy's log standard deviation.")
    log_std_bound: Literal["tanh", "clip"] = Field(
        "tanh", description="How the log standard deviation is kept within its limits. With `clip`, it starts near 0."
    )
    actor_period: Count = Field(
        2, description="The number of updates per gradient step of the actor and the temperature."
    )
    target_period: Count = Field(2, description="The number of updates between moves of the target networks.")
    critic_tau: Fraction = Field(0.01, description="The step of the moving average that gives the target critics.")
    target_entropy: float = Field(
        -1.0, description="The entropy of the policy, per action dimension, at which the temperature aims."
    )
    init: Literal["orthogonal", "xavier-uniform"] = Field(
        "orthogonal", description="How the weights of the actor and the critics are initialised."
    )
    pretraining: Natural = Field(
        0, description="The number of updates of the model or the auxiliary loss alone, after the random steps."
    )


class SACSettings(ActorCriticSettings):
    """Soft actor-critic."""

    n_step: Count = Field(1, description="The number of rewards that are summed before bootstrapping.")
    encoder_tau: Fraction = Field(
        0.05, description="The step of the moving average that gives the target encoder and a method's target networks."
    )
    update_period: Count = Field(1, description="The number of agent steps per update.")
    first_updates: Natural = Field(
        0, description="The number of extra updates that are made at once when the random steps end."
    )
    actor_projection: bool = Field(
        True,
        description="Whether the actor has its own linear layer on the features. Otherwise it reads the critic's "
        "latent state.",
    )
    views: Count = Field(1, description="The number of augmentations of each observation in the critic's loss.")
    auxiliary_rate: Positive | None = Field(
        None,
        description="If it is set, the auxiliary loss has its own gradient step and optimiser, whose learning rate is "
        "this multiple of `lr`.",
    )
    auxiliary_encoder_rate: Positive = Field(
        1.0, description="The multiple of `lr` at which the auxiliary loss's own step trains the encoder."
    )
    auxiliary_batch: Count | None = Field(
        None,
        description="The batch size of the auxiliary loss's own step. With null, that step uses the critic's batch.",
    )
    auxiliary_grad_norm: Positive | None = Field(
        None, description="The norm to which the gradient of the auxiliary loss's own step is clipped."
    )


def log_std_conflicts(section: str, own: ActorCriticSettings) -> Iterator[Conflict]:
    """The policy's range of log standard deviations must not be empty."""
    if own.log_std_min >= own.log_std_max:
        low, high = f"{section}.log_std_min", f"{section}.log_std_max"
        yield Conflict(f"{low} {high}", f"{low} must lie below {high}.")


class SACCard(LearnerCard):
    """An off-policy learner for continuous actions."""

    label = "SAC"
    citation = "Soft Actor-Critic Algorithms and Applications"
    code = "agent:SAC"
    settings = SACSettings
    actions = "continuous"
    offers = ("auxiliary loss", "target networks", "continuous actions", "variants")

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        s: SACSettings = settings.sac
        if settings.encoder.spatial:
            yield Conflict(
                "encoder.output learner", "SAC's actor needs a linear layer. Choose layer-norm or layer-norm-tanh."
            )
        yield from log_std_conflicts("sac", s)
        if s.pretraining and not s.auxiliary_rate:
            yield Conflict(
                "sac.pretraining sac.auxiliary_rate",
                "pretraining steps on the auxiliary loss's own optimiser. Set sac.auxiliary_rate.",
            )
        yield from n_step_conflicts(settings)
        if s.auxiliary_rate and not settings.has_auxiliary_loss:
            yield Conflict("sac.auxiliary_rate representation", "there is no auxiliary loss to step on. Remove it.")

    def ignores(self, settings: Settings) -> list[str]:
        of_own_step = ["auxiliary_encoder_rate", "auxiliary_batch", "auxiliary_grad_norm"]
        return [] if settings.sac.auxiliary_rate else of_own_step

    def stored_frames(self, settings: Settings) -> int:
        return min(int(settings.sac.capacity), whole_run_frames(settings))

    def training(self, settings: Settings, encoder: EncoderSize) -> Training:
        s: SACSettings = settings.sac
        return Training(
            updates=(settings.agent_steps - s.random_steps) // s.update_period + s.pretraining,
            batch=s.batch * s.views,
            target_passes=2,
            # The actor and two critics, and the actor's own projection of the features.
            head_parameters=3 * s.hidden * (s.hidden + settings.encoder.dim) + encoder.linear_parameters,
            weight_copies=2,
            n_step=s.n_step,
            auxiliary_batch=(s.auxiliary_batch or s.batch) if s.auxiliary_rate else None,
        )

    def budget_schedules(self, settings: Settings) -> list[str]:
        return []

    def shrunk(self, settings: Settings, size: Miniature) -> dict[str, Any]:
        small = self.at_most(settings, batch=size.batch, auxiliary_batch=size.batch, n_step=size.sequence - 1)
        soon = self.at_most(settings, pretraining=1, first_updates=1, target_period=2, update_period=1)
        return small | soon | {"random_steps": size.warm_up, "capacity": size.frames}

    def hurried(self, settings: Settings, frames: int) -> dict[str, Any]:
        first = settings.env.parallel * settings.sac.n_step
        return {"random_steps": first, "pretraining": 0, "first_updates": 0, "update_period": 1, "capacity": frames}
