"""Every setting that can change a run's result.

A run's id hashes the settings that differ from the defaults here, so **a default never changes**, and
a new option's default is the behaviour from before it existed. The papers' values are in `config/`.
"""

from typing import Annotated, Literal

from pydantic import Field

from viewrl.spec.schema import Count, Fraction, Model, Natural, Positive, Weight

Learner = Literal["ppo", "sac"]
Representation = Literal["plain", "mfsc", "vcd"]
Sizes = Annotated[list[Count], Field(min_length=1)]
Discount = Annotated[float, Field(ge=0, lt=1)]


class Camera(Model):
    """A camera fixed in the world."""

    position: Annotated[list[float], Field(min_length=3, max_length=3)]
    quaternion: Annotated[list[float], Field(min_length=4, max_length=4)]
    fov: Annotated[float, Field(gt=0, lt=180)]


class EnvSettings(Model):
    """The task protocol."""

    revision: Count = Field(1, description="raised when a fix changes the suite's results")
    parallel: Count = Field(1, description="training environments that step together")
    episode_steps: Count = Field(1000, description="simulator steps before the time limit")
    action_repeat: Count = Field(1, description="simulator steps per agent step")
    frame_stack: Count = Field(1, description="frames per observation")
    size: Count = Field(84, description="side of the rendered image, in pixels")
    color: Literal["rgb", "red"] = Field("rgb", description="the channels kept")
    rendering: Literal["stock", "fast"] = Field("stock", description="`fast` drops shadows, reflections and detail")
    cameras: list[Camera] = Field([], description="Meta-World's views, each `{position, quaternion, fov}`")
    reward_version: Literal["v1", "v2"] = Field("v2", description="Meta-World's reward function")


class EvaluationSettings(Model):
    """When the policy is scored, without exploration, on its own environments and seeds."""

    every: Count = Field(10_000, description="simulator steps between evaluations")
    episodes: Count = Field(10, description="episodes per evaluation")
    final_episodes: Count = Field(10, description="episodes of the last evaluation, which gives the score")


class PixelSettings(Model):
    """From stored frames to network input."""

    crop: Count | None = Field(None, description="side of the crop: random in training, centred when acting")
    shift: Natural = Field(0, description="largest random shift in training, in pixels")
    center: Weight = Field(0.0, description="level subtracted from every pixel")
    divisor: Positive = Field(255.0, description="what the result is divided by")
    background: bool = Field(False, description="subtract one fixed reset frame from each view")
    differences: bool = Field(False, description="replace the older stacked frames by frame differences")


class EncoderSettings(Model):
    """Unpadded convolutions, then one linear layer."""

    channels: Sizes = Field([32, 32, 32, 32], description="output channels per convolution")
    kernels: Sizes = Field([3, 3, 3, 3], description="kernel side per convolution")
    strides: Sizes = Field([2, 1, 1, 1], description="stride per convolution")
    last_relu: bool = Field(True, description="ReLU after the last convolution")
    dim: Count = Field(50, description="width of the latent state")
    output: Literal["layer-norm", "layer-norm-tanh", "relu"] = Field("layer-norm", description="after the linear layer")
    init: Literal["orthogonal", "delta-orthogonal", "xavier"] = Field("orthogonal", description="initialisation")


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
    lr: Positive = Field(2e-4, description="Adam's rate")
    head_lr: Positive | None = Field(None, description="rate of the heads and log std, if not `lr`")
    decay_fraction: Fraction = Field(0.0, description="last part of the run, over which the rates fall to zero")
    reward_center: bool = Field(False, description="subtract the running mean reward")
    reward_scale: Literal["none", "reward", "return"] = Field("none", description="whose running std divides rewards")


class SACSettings(Model):
    """Soft actor-critic."""

    capacity: Count = Field(100_000, description="frames in the replay")
    random_steps: Count = Field(1000, description="agent steps of uniform actions before the first update")
    batch: Count = Field(512, description="samples per update")
    discount: Discount = Field(0.99, description="per agent step")
    n_step: Count = Field(1, description="rewards summed before bootstrapping")
    reward_scale: Positive = Field(1.0, description="factor on the rewards that the critic learns")
    hidden: Count = Field(1024, description="width of the actor's and critics' two hidden layers")
    lr: Positive = Field(1e-3, description="Adam's rate for all networks")
    temperature: Positive = Field(0.1, description="initial entropy weight")
    temperature_lr: Positive = Field(1e-4, description="Adam's rate for the temperature")
    temperature_beta1: Discount = Field(0.5, description="Adam's first beta for the temperature")
    log_std_min: float = Field(-10.0, description="lower end of the policy's log std")
    log_std_max: float = Field(2.0, description="upper end of the policy's log std")
    actor_period: Count = Field(2, description="updates per actor and temperature step")
    target_period: Count = Field(2, description="updates per move of the target networks")
    critic_tau: Fraction = Field(0.01, description="moving-average step of the target Q heads")
    encoder_tau: Fraction = Field(0.05, description="that of the target encoder, and of VCD's other targets")


class MFSCSettings(Model):
    """Multi-view fusion state for control."""

    depth: Count = Field(2, description="attention blocks")
    heads: Count = Field(1, description="attention heads")
    hidden: Count = Field(256, description="width of the blocks' MLPs and of the predictor")
    ensemble: Count = Field(5, description="dynamics models")
    dynamics_hidden: Count = Field(512, description="width of each dynamics model")
    mask_ratio: Fraction = Field(0.8, description="share of the patches that are hidden")
    patch: Count = Field(12, description="side of a patch, in pixels")
    fusion_weight: Weight = Field(1.0, description="weight of the bisimulation loss")
    reconstruction_weight: Weight = Field(1.0, description="weight of masked latent reconstruction")
    dynamics_weight: Weight = Field(1.0, description="weight of the dynamics loss")


class VCDSettings(Model):
    """View-consistent dynamics."""

    dynamics_hidden: Count = Field(512, description="width of the dynamics model")
    projector_hidden: Count = Field(100, description="width of the projector and of the predictors")
    prediction_weight: Weight = Field(1.0, description="weight of the prediction loss")
    consistency_weight: Weight = Field(0.5, description="lambda, the weight of the view-consistency loss")


class Settings(Model):
    """A section named after a learner or a representation counts only while that one is chosen."""

    revision: Count = Field(1, description="raised when a fix changes the algorithm's results")
    learner: Learner = Field("ppo", description="chosen by the suite, unless set")
    representation: Representation = Field("plain", description="the encoder and its auxiliary losses")
    steps: Count = Field(100_000, description="training budget, in simulator steps")
    blind: bool = Field(False, description="show the agent a constant image")
    env: EnvSettings = EnvSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    pixels: PixelSettings = PixelSettings()
    encoder: EncoderSettings = EncoderSettings()
    ppo: PPOSettings = PPOSettings()
    sac: SACSettings = SACSettings()
    mfsc: MFSCSettings = MFSCSettings()
    vcd: VCDSettings = VCDSettings()

    @property
    def input_size(self) -> int:
        """Side of the image that the encoder sees."""
        return self.pixels.crop or self.env.size

    @property
    def feature_size(self) -> int:
        """Side of the last convolution's output; below 1 if the image is too small for the encoder."""
        size = self.input_size
        for kernel, stride in zip(self.encoder.kernels, self.encoder.strides, strict=False):
            size = (size - kernel) // stride + 1
        return size

    @property
    def discount(self) -> float:
        """The chosen learner's."""
        return float(getattr(self, self.learner).discount)

    @property
    def stored_frames(self) -> int:
        """Frames that the chosen learner keeps."""
        env = self.env
        if self.learner == "ppo":  # two a step, since any step may end an episode
            return 2 * env.parallel * (self.ppo.rollout + env.frame_stack)
        return min(self.sac.capacity, 2 * (self.steps // env.action_repeat + env.parallel))

    @property
    def unused_sections(self) -> set[str]:
        """The sections of the learners and representations that were not chosen."""
        return {"ppo", "sac", "mfsc", "vcd"} - {self.learner, self.representation}
