"""DrQ-v2: its settings, checks and cost."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from viewrl.core.cards import Conflict, EncoderSize, LearnerCard, Miniature, Training
from viewrl.core.schema import Count, Fraction, Model, Positive, Weight
from viewrl.core.settings import Settings
from viewrl.learners.replay_checks import Discount, n_step_conflicts, whole_run_frames


class DrQv2Settings(Model):
    """DDPG with n-step returns, twin critics and a schedule of exploration noise. The defaults are the authors'."""

    capacity: Count = Field(1_000_000, description="The number of frames that the replay holds.")
    random_steps: Count = Field(
        2000, description="The number of agent steps with random actions before the first update."
    )
    update_period: Count = Field(2, description="The number of agent steps per update.")
    batch: Count = Field(256, description="The number of samples in each update.")
    n_step: Count = Field(3, description="The number of rewards that are summed before bootstrapping.")
    discount: Discount = Field(0.99, description="The discount factor per agent step.")
    reward_scale: Positive = Field(1.0, description="A factor on the rewards that the critic learns.")
    lr: Positive = Field(1e-4, description="The learning rate of all networks.")
    actor_lr: Positive | None = Field(None, description="The learning rate of the actor. With null, it is `lr`.")
    trunk: Count = Field(
        50, description="The width of the layer through which the actor and the critic each read the features."
    )
    hidden: Count = Field(1024, description="The width of the two hidden layers of the actor and of the critics.")
    critic_tau: Fraction = Field(0.01, description="The step of the moving average that gives the target critics.")
    saturation_weight: Weight = Field(
        0.0, description="The weight of a penalty on the squared input of the actor's tanh."
    )
    noise_start: Weight = Field(1.0, description="The standard deviation of the exploration noise at the start.")
    noise_end: Weight = Field(0.1, description="The standard deviation of the exploration noise after `noise_steps`.")
    noise_steps: Count = Field(
        500_000, description="The number of agent steps over which the exploration noise falls linearly."
    )
    noise_clip: Weight = Field(
        0.3, description="The largest noise on the actions in the actor's and the critic's losses."
    )


class DrQv2Card(LearnerCard):
    """An off-policy learner for continuous actions, with no target encoder."""

    label = "DrQ-v2"
    citation = "Mastering Visual Continuous Control: Improved Data-Augmented Reinforcement Learning"
    code = "agent:DrQv2"
    settings = DrQv2Settings
    actions = "continuous"
    offers = ("auxiliary loss", "continuous actions")
    replaces = "sac"

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        return n_step_conflicts(settings)

    def stored_frames(self, settings: Settings) -> int:
        return min(int(settings.drq_v2.capacity), whole_run_frames(settings))

    def training(self, settings: Settings, encoder: EncoderSize) -> Training:
        s: DrQv2Settings = settings.drq_v2
        inputs = encoder.features if settings.encoder.spatial else settings.encoder.dim
        return Training(
            updates=(settings.agent_steps - s.random_steps) // s.update_period,
            batch=s.batch,
            target_passes=1,
            head_parameters=2 * inputs * s.trunk + 3 * s.hidden * (s.hidden + s.trunk),
            weight_copies=2,
            n_step=s.n_step,
        )

    def budget_schedules(self, settings: Settings) -> list[str]:
        return []

    def shrunk(self, settings: Settings, size: Miniature) -> dict[str, Any]:
        small = self.at_most(settings, batch=size.batch, n_step=size.sequence - 1)
        soon = self.at_most(settings, update_period=1, noise_steps=size.steps)
        return small | soon | {"random_steps": size.warm_up, "capacity": size.frames}

    def hurried(self, settings: Settings, frames: int) -> dict[str, Any]:
        return {"random_steps": settings.env.parallel * settings.drq_v2.n_step, "update_period": 1, "capacity": frames}
