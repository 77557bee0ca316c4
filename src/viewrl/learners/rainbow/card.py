"""Rainbow: its settings, checks and cost."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from viewrl.core.cards import Conflict, EncoderSize, LearnerCard, Miniature, Training
from viewrl.core.schema import Count, Fraction, Model, Natural, Positive, Weight
from viewrl.core.settings import Settings
from viewrl.learners.replay_checks import Discount, n_step_conflicts, whole_run_frames


class RainbowSettings(Model):
    """Deep Q-learning, with each of Rainbow's six extensions as a switch."""

    capacity: Count = Field(105_000, description="The number of frames that the replay holds.")
    random_steps: Count = Field(
        1600, description="The number of agent steps with random actions before the first update."
    )
    batch: Count = Field(32, description="The number of samples in each update.")
    updates: Count = Field(1, description="The number of updates per agent step.")
    discount: Discount = Field(0.99, description="The discount factor per agent step.")
    n_step: Count = Field(10, description="The number of rewards that are summed before bootstrapping.")
    lr: Positive = Field(1e-4, description="The learning rate.")
    adam_eps: Positive = Field(1.5e-4, description="The epsilon of the Adam optimiser.")
    max_grad_norm: Positive | None = Field(
        None,
        description="The norm to which the Q network's gradient is clipped, and separately the auxiliary networks'.",
    )
    target_period: Count = Field(1, description="The number of updates between moves of the target networks.")
    target_tau: Fraction = Field(
        1.0, description="The step of the moving average that gives the target networks. With 1, they are copied."
    )
    target_acts: bool = Field(
        False, description="Whether the target network chooses the actions, in training and in evaluation."
    )
    weight_decay: Weight = Field(
        0.0, description="The weight decay of AdamW, which applies to all parameters but the biases."
    )
    reset_period: Count | None = Field(
        None, description="The number of updates between resets of the networks. With null, there are none."
    )
    reset_keeps: Fraction = Field(
        0.8, description="The share of their old weights that the encoder and the dynamics model keep in a reset."
    )
    anneal_updates: Natural = Field(
        0,
        description="The number of updates, after the start and after each reset, over which `final_n_step` and "
        "`final_discount` are reached.",
    )
    final_n_step: Count = Field(3, description="The value to which `n_step` falls.")
    final_discount: Discount = Field(0.997, description="The value to which `discount` rises.")
    hidden: Count | None = Field(
        256, description="The width of the hidden layer of the value and advantage streams. With null, they are linear."
    )
    shared_hidden: bool = Field(False, description="Whether the value and advantage streams share one hidden layer.")
    encoder_gradient: Positive = Field(
        1.0, description="A factor on the gradient that the Q loss sends into the encoder."
    )
    double: bool = Field(
        True, description="Whether the online network chooses the next action, as in double Q-learning."
    )
    double_own_view: bool = Field(
        False, description="Whether double Q-learning chooses the next action on an augmentation of its own."
    )
    dueling: bool = Field(True, description="Whether the Q network has separate value and advantage streams.")
    distributional: bool = Field(
        True,
        description="Whether it learns the distribution of returns, as in C51. Otherwise it learns their mean by a "
        "Huber loss.",
    )
    atoms: Annotated[Count, Field(ge=2)] = Field(51, description="The number of atoms in the distribution of returns.")
    value_limit: Positive = Field(
        10.0, description="The largest return in that distribution. The smallest is its negative."
    )
    noisy: bool = Field(True, description="Whether the agent explores by noisy layers.")
    noisy_std: Positive = Field(0.5, description="The initial size of the noise in the noisy layers.")
    prioritized: bool = Field(True, description="Whether transitions are sampled by the size of their last error.")
    priority_error: Literal["kl", "cross-entropy"] = Field(
        "kl", description="The error of a predicted distribution from which its priority comes."
    )
    new_priority: Literal["largest", "one"] = Field(
        "largest", description="The priority of a new transition: the largest so far, or 1."
    )
    priority_exponent: Fraction = Field(0.5, description="The exponent that turns an error into a priority.")
    importance_exponent: Fraction = Field(
        0.4, description="The initial exponent of the importance-sampling weights. It rises to 1 over the run."
    )
    epsilon: Fraction = Field(0.0, description="The final share of random actions in training.")
    epsilon_steps: Natural = Field(
        0, description="The number of agent steps over which the share of random actions falls from 1."
    )
    evaluation_epsilon: Fraction = Field(0.001, description="The share of random actions in evaluation.")


class RainbowCard(LearnerCard):
    """An off-policy learner for discrete actions."""

    label = "Rainbow"
    citation = "Rainbow: Combining Improvements in Deep Reinforcement Learning"
    code = "agent:Rainbow"
    settings = RainbowSettings
    actions = "discrete"
    offers = ("auxiliary loss", "target networks", "discrete actions")

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        s: RainbowSettings = settings.rainbow
        yield from n_step_conflicts(settings)
        if s.anneal_updates and s.final_n_step > s.n_step:
            yield Conflict(
                "rainbow.final_n_step rainbow.n_step", "the horizon can only fall. Lower rainbow.final_n_step."
            )

    def ignores(self, settings: Settings) -> list[str]:
        s: RainbowSettings = settings.rainbow
        switches = [
            (s.double, ["double_own_view"]),
            (s.distributional, ["atoms", "value_limit", "priority_error"]),
            (bool(s.reset_period), ["reset_keeps"]),
            (bool(s.anneal_updates), ["final_n_step", "final_discount"]),
            (bool(s.hidden) and s.dueling, ["shared_hidden"]),
            (s.noisy, ["noisy_std"]),
            (s.prioritized, ["priority_error", "new_priority", "priority_exponent", "importance_exponent"]),
        ]
        return [key for on, keys in switches if not on for key in keys]

    def stored_frames(self, settings: Settings) -> int:
        return min(int(settings.rainbow.capacity), whole_run_frames(settings))

    def training(self, settings: Settings, encoder: EncoderSize) -> Training:
        s: RainbowSettings = settings.rainbow
        inputs = encoder.features if settings.encoder.spatial else settings.encoder.dim
        per_weight = 2 if s.noisy else 1  # a mean and a standard deviation
        return Training(
            updates=(settings.agent_steps - s.random_steps) * s.updates,
            batch=s.batch,
            target_passes=2,
            head_parameters=(1 if s.shared_hidden else 2) * (s.hidden or 0) * inputs * per_weight,
            weight_copies=2,
            n_step=s.n_step,
        )

    def lent_projection(self, settings: Settings) -> int:
        streams = 2 if settings.rainbow.dueling and not settings.rainbow.shared_hidden else 1
        return streams * (settings.rainbow.hidden or 0)

    def budget_schedules(self, settings: Settings) -> list[str]:
        s: RainbowSettings = settings.rainbow
        keys = ["rainbow.importance_exponent"] if s.prioritized and s.importance_exponent < 1 else []
        return [*keys, "rainbow.reset_period"] if s.reset_period else keys  # no reset comes shortly before the end

    def shrunk(self, settings: Settings, size: Miniature) -> dict[str, Any]:
        small = self.at_most(settings, batch=size.batch, n_step=size.sequence - 1, updates=1)
        soon = self.at_most(settings, target_period=2, epsilon_steps=size.steps - size.warm_up)
        if settings.rainbow.reset_period:
            soon["reset_period"] = 1
        if settings.rainbow.anneal_updates:
            soon |= self.at_most(settings, anneal_updates=2, final_n_step=1)
        return small | soon | {"random_steps": size.warm_up, "capacity": size.frames}

    def hurried(self, settings: Settings, frames: int) -> dict[str, Any]:
        first = settings.env.parallel * settings.rainbow.n_step
        return {"random_steps": first, "updates": 1, "epsilon_steps": 0, "capacity": frames}
