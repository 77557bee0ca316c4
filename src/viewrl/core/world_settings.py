"""The settings of the learners that fit a model of the world. As in `settings.py`, a default never changes."""

from typing import Annotated, Literal

from pydantic import Field

from viewrl.core.learner_settings import ActorCriticSettings, Discount
from viewrl.core.schema import Count, Fraction, Model, Natural, Positive, Weight

Several = Annotated[Count, Field(ge=2)]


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


class DreamerSettings(WorldModelSettings):
    """An actor and a value that learn in imagination."""

    trace: Fraction = Field(0.95, description="lambda of the returns")
    starts: Count | None = Field(None, description="states drawn to imagine from; null takes the whole batch")
    actor_layers: Natural = Field(4, description="hidden layers of the actor")
    value_layers: Natural = Field(3, description="hidden layers of the value")
    initial_std: Annotated[Positive, Field(le=100)] = Field(5.0, description="of the actor, before the tanh")
    actor_lr: Positive = Field(8e-5, description="Adam's rate for the actor")
    value_lr: Positive = Field(8e-5, description="Adam's rate for the value")


class PlaNetSettings(WorldModelSettings):
    """Planning by the cross-entropy method."""

    discount: Fraction = Field(0.99, description="per agent step, within the horizon")
    iterations: Count = Field(10, description="of the search, for each action")
    candidates: Count = Field(1000, description="plans drawn in each")
    elites: Count = Field(100, description="best plans that the next draw is fitted to")


class SLACSettings(ActorCriticSettings):
    """Soft actor-critic on a two-level latent model."""

    sequence: Several = Field(9, description="observations in a training sequence; the actor reads one fewer")
    latent1: Count = Field(32, description="width of the lower latent state")
    latent2: Count = Field(256, description="width of the upper latent state")
    model_hidden: Count = Field(256, description="width of each conditional's two hidden layers")
    model_batch: Count = Field(32, description="sequences per step of the model")
    model_lr: Positive = Field(1e-4, description="Adam's rate for the model")
    decoder_variance: Positive = Field(0.1, description="of each value of the network's input")
