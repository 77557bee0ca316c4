"""The settings of the model-free learners. As in `settings.py`, a default never changes."""

from typing import Annotated, Literal

from pydantic import Field

from viewrl.core.schema import Count, Fraction, Model, Natural, Positive, Weight

Discount = Annotated[float, Field(ge=0, lt=1)]


class PPOSettings(Model):
    """Proximal policy optimisation, with linear heads on the representation."""

    rollout: Count = Field(400, description="agent steps per environment between updates")
    minibatch: Count = Field(64, description="samples per gradient step")
    epochs: Count = Field(8, description="passes over a rollout")
    discount: Discount = Field(0.99, description="per agent step")
    gae_lambda: Fraction = Field(0.95, description="of generalised advantage estimation")
    clip: Positive = Field(0.2, description="range of the probability ratio")
    log_std: float = Field(0.0, description="initial log std of the policy")
    value_weight: Weight = Field(0.5, description="weight of the value loss")
    entropy_weight: Weight = Field(0.0, description="weight of the entropy bonus")
    target_kl: Positive | None = Field(None, description="stop after an epoch whose KL exceeds 1.5 times this")
    max_grad_norm: Positive = Field(0.5, description="for the heads and for the representation, each")
    encoder_grad_norm: Annotated[list[Positive], Field(min_length=3, max_length=3)] | None = Field(
        None, description="the representation's own clip: its start, its floor and its fall per epoch"
    )
    lr: Positive = Field(2e-4, description="Adam's rate")
    head_lr: Positive | None = Field(None, description="rate of the heads and log std, if not `lr`")
    decay_fraction: Fraction = Field(0.0, description="last part of the run, over which the rates fall to zero")
    reward_center: bool = Field(False, description="subtract the running mean reward")
    reward_scale: Literal["none", "reward", "return"] = Field("none", description="whose running std divides rewards")
    extra_steps: Natural = Field(0, description="steps on the auxiliary loss alone, before each update")
    extra_buffer: Count = Field(100_000, description="frames that those steps sample from")
    extra_lr: Positive = Field(3e-4, description="rate of their own Adam")
    extra_grad_norm: Positive = Field(1.5, description="their gradient clip")


class ActorCriticSettings(Model):
    """What SAC and SLAC have in common."""

    capacity: Count = Field(100_000, description="frames in the replay")
    random_steps: Count = Field(1000, description="agent steps of uniform actions before the first update")
    batch: Count = Field(512, description="samples per update")
    discount: Discount = Field(0.99, description="per agent step")
    reward_scale: Positive = Field(1.0, description="factor on the rewards that the critic learns")
    hidden: Count = Field(1024, description="width of the actor's and critics' two hidden layers")
    lr: Positive = Field(1e-3, description="Adam's rate for all networks")
    temperature: Positive = Field(0.1, description="initial entropy weight")
    temperature_lr: Positive = Field(1e-4, description="Adam's rate for the temperature")
    temperature_beta1: Discount = Field(0.5, description="Adam's first beta for the temperature")
    log_std_min: float = Field(-10.0, description="lower end of the policy's log std")
    log_std_max: float = Field(2.0, description="upper end of the policy's log std")
    log_std_bound: Literal["tanh", "clip"] = Field("tanh", description="how it is kept there; `clip` starts it at 0")
    actor_period: Count = Field(2, description="updates per actor and temperature step")
    target_period: Count = Field(2, description="updates per move of the target networks")
    critic_tau: Fraction = Field(0.01, description="moving-average step of the target Q heads")
    target_entropy: float = Field(-1.0, description="the policy's entropy that the temperature aims at, per actuator")
    init: Literal["orthogonal", "xavier-uniform"] = Field("orthogonal", description="of the actor and the critics")
    pretraining: Natural = Field(0, description="updates of the model or auxiliary loss alone, after the random steps")


class SACSettings(ActorCriticSettings):
    """Soft actor-critic."""

    n_step: Count = Field(1, description="rewards summed before bootstrapping")
    encoder_tau: Fraction = Field(0.05, description="that of the target encoder, and of VCD's other targets")
    first_updates: Natural = Field(0, description="further updates, all at once, when the random steps end")
    actor_projection: bool = Field(True, description="the actor projects the features itself, or reads the latent")
    views: Count = Field(1, description="random views of each state and next state in the critic's loss")
    auxiliary_rate: Positive | None = Field(
        None, description="give the auxiliary loss its own step and Adam, at this multiple of `lr`"
    )
    auxiliary_encoder_rate: Positive = Field(1.0, description="that Adam's multiple of `lr` for the encoder")
    auxiliary_batch: Count | None = Field(None, description="that step's own batch, if not the critic's")
    auxiliary_grad_norm: Positive | None = Field(None, description="that step's gradient clip")


class RainbowSettings(Model):
    """Deep Q-learning, with each of Rainbow's six extensions as a switch."""

    capacity: Count = Field(105_000, description="frames in the replay")
    random_steps: Count = Field(1600, description="agent steps of uniform actions before the first update")
    batch: Count = Field(32, description="samples per update")
    updates: Count = Field(1, description="updates per agent step")
    discount: Discount = Field(0.99, description="per agent step")
    n_step: Count = Field(10, description="rewards summed before bootstrapping")
    lr: Positive = Field(1e-4, description="Adam's rate")
    adam_eps: Positive = Field(1.5e-4, description="Adam's epsilon")
    max_grad_norm: Positive | None = Field(None, description="for the Q network and for the auxiliary networks, each")
    target_period: Count = Field(1, description="updates per copy into the target networks")
    hidden: Count | None = Field(256, description="width of each stream's hidden layer, if it has one")
    encoder_gradient: Positive = Field(1.0, description="factor on the Q loss's gradient into the encoder")
    double: bool = Field(True, description="the online network chooses the next action")
    double_own_view: bool = Field(False, description="it makes that choice on a random view of its own")
    dueling: bool = Field(True, description="separate value and advantage streams")
    distributional: bool = Field(True, description="C51; otherwise a Huber loss on the mean")
    atoms: Annotated[Count, Field(ge=2)] = Field(51, description="of C51's support")
    value_limit: Positive = Field(10.0, description="the support runs from minus this to this")
    noisy: bool = Field(True, description="explore by noisy layers")
    noisy_std: Positive = Field(0.5, description="their initial noise")
    prioritized: bool = Field(True, description="sample by the size of the last error")
    priority_error: Literal["kl", "cross-entropy"] = Field("kl", description="the error of a C51 prediction")
    new_priority: Literal["largest", "one"] = Field("largest", description="of a new transition; `largest` is so far")
    priority_exponent: Fraction = Field(0.5, description="on the errors")
    importance_exponent: Fraction = Field(0.4, description="on the correcting weights; it rises to 1 over the run")
    epsilon: Fraction = Field(0.0, description="final share of random actions in training")
    epsilon_steps: Natural = Field(0, description="agent steps over which that share falls from 1")
    evaluation_epsilon: Fraction = Field(0.001, description="share of random actions in evaluation")
