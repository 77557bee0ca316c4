"""Every setting that can change a run's result.

A run's id hashes the settings that differ from the defaults here, so **a default never changes**, and
a new option's default is the behaviour from before it existed. The papers' values are in `config/`.
"""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from viewrl.core.env_settings import EnvSettings, EvaluationSettings
from viewrl.core.learner_settings import PPOSettings, RainbowSettings, SACSettings
from viewrl.core.method_settings import (
    AutoencoderSettings,
    CURLSettings,
    F2CSettings,
    Keypoint3DSettings,
    LookCloserSettings,
    MFSCSettings,
    PISACSettings,
    PlayVirtualSettings,
    PredictionSettings,
    VCDSettings,
)
from viewrl.core.plugins import PLUGIN_SLOTS, PluginSettings
from viewrl.core.schema import Count, Model, Natural, Positive, Weight
from viewrl.core.world_settings import DreamerSettings, PlaNetSettings, SLACSettings

Learner = Literal["ppo", "sac", "rainbow", "dreamer", "planet", "slac"]
WORLD_MODELS = ("dreamer", "planet", "slac")
Representation = Literal[
    "plain", "mfsc", "keypoint3d", "lookcloser", "f2c", "vcd", "spr", "playvirtual", "curl", "autoencoder", "pi_sac"
]
Sizes = Annotated[list[Count], Field(min_length=1)]


class PixelSettings(Model):
    """From stored frames to network input."""

    crop: Count | None = Field(None, description="side of the crop: random in training, centred when acting")
    shift: Natural = Field(0, description="largest random shift in training, in pixels")
    edges: Literal["repeat", "mirror"] = Field("repeat", description="what a shift brings into the image")
    intensity: Weight = Field(0.0, description="std of a random factor on each training image")
    view_shift: Natural = Field(0, description="a further shift, for an auxiliary loss's views only")
    view_intensity: Weight = Field(0.0, description="a further intensity jitter, likewise")
    bits: Annotated[Count, Field(le=8)] = Field(8, description="kept of each level; noise replaces the rest")
    center: Weight = Field(0.0, description="level subtracted from every pixel")
    divisor: Positive = Field(255.0, description="what the result is divided by")
    background: bool = Field(False, description="subtract one fixed reset frame from each view")
    differences: bool = Field(False, description="replace the older stacked frames by frame differences")


class EncoderSettings(Model):
    """Convolutions, then one linear layer."""

    channels: Sizes = Field([32, 32, 32, 32], description="output channels per convolution")
    kernels: Sizes = Field([3, 3, 3, 3], description="kernel side per convolution")
    strides: Sizes = Field([2, 1, 1, 1], description="stride per convolution")
    padding: list[Natural] = Field([], description="zeros around each convolution's input, if any")
    activation: Literal["relu", "leaky-relu", "frn"] = Field(
        "relu", description="after each convolution; `frn` is filter response normalisation"
    )
    last_relu: bool = Field(True, description="that activation also after the last convolution")
    dim: Count = Field(50, description="width of the latent state")
    output: Literal["layer-norm", "layer-norm-tanh", "relu", "flat", "min-max"] = Field(
        "layer-norm", description="after the linear layer; the last two have none, and keep the feature map"
    )
    init: Literal["orthogonal", "delta-orthogonal", "xavier", "xavier-uniform", "torch"] = Field(
        "orthogonal", description="initialisation"
    )

    @property
    def spatial(self) -> bool:
        """Whether the latent state is the last feature map."""
        return self.output in ("flat", "min-max")

    @property
    def layers(self) -> list[tuple[int, int, int, int]]:
        """Each convolution's output channels, kernel, stride and padding."""
        padding = self.padding or [0] * len(self.channels)
        return list(zip(self.channels, self.kernels, self.strides, padding, strict=False))


class Settings(Model):
    """A section named after a learner or a representation counts only while that one is chosen."""

    revision: Count = Field(1, description="raised when a fix changes the algorithm's results")
    learner: Learner = Field("ppo", description="chosen by the suite, unless set")
    representation: Representation = Field("plain", description="the encoder and its auxiliary losses")
    steps: Count = Field(100_000, description="training budget, in simulator steps")
    blind: bool = Field(False, description="show the agent a constant image")
    precision: Literal["tf32", "fp32", "bf16"] = Field(
        "tf32", description="`tf32` is `fp32` on a CPU; `bf16` is `tf32` with the encoder's convolutions in bfloat16"
    )
    env: EnvSettings = EnvSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    pixels: PixelSettings = PixelSettings()
    encoder: EncoderSettings = EncoderSettings()
    ppo: PPOSettings = PPOSettings()
    sac: SACSettings = SACSettings()
    rainbow: RainbowSettings = RainbowSettings()
    dreamer: DreamerSettings = DreamerSettings()
    planet: PlaNetSettings = PlaNetSettings()
    slac: SLACSettings = SLACSettings()
    mfsc: MFSCSettings = MFSCSettings()
    keypoint3d: Keypoint3DSettings = Keypoint3DSettings()
    lookcloser: LookCloserSettings = LookCloserSettings()
    f2c: F2CSettings = F2CSettings()
    vcd: VCDSettings = VCDSettings()
    spr: PredictionSettings = PredictionSettings()
    playvirtual: PlayVirtualSettings = PlayVirtualSettings()
    curl: CURLSettings = CURLSettings()
    autoencoder: AutoencoderSettings = AutoencoderSettings()
    pi_sac: PISACSettings = PISACSettings()
    plugin: PluginSettings = PluginSettings()

    def flat(self) -> dict[str, Any]:
        """By dotted key, without the sections that were not chosen."""
        values: dict[str, Any] = {}
        for name, value in self:
            if name not in self.unused_sections:
                values |= {f"{name}.{k}": v for k, v in value} if isinstance(value, Model) else {name: value}
        return values

    def identity(self) -> dict[str, Any]:
        """What a run's id hashes: the settings that differ from their defaults, with a digest for a plugin's code."""
        values = self.model_dump(exclude_defaults=True, exclude=self.unused_sections)
        for slot in values.get("plugin", {}).keys() & PLUGIN_SLOTS:
            values["plugin"][slot] = [values["plugin"][slot][key] for key in ("name", "digest")]
        return values

    @property
    def input_size(self) -> int:
        """Side of the image that the encoder sees."""
        return self.pixels.crop or self.env.size

    @property
    def map_sizes(self) -> list[int]:
        """Side of the encoder's input, and of each convolution's output."""
        sizes = [self.input_size]
        for _, kernel, stride, padding in self.encoder.layers:
            sizes.append((sizes[-1] + 2 * padding - kernel) // stride + 1)
        return sizes

    @property
    def feature_size(self) -> int:
        """Side of the last convolution's output; below 1 if the image is too small for the encoder."""
        return self.map_sizes[-1] if min(self.map_sizes) > 0 else 0

    @property
    def discount(self) -> float:
        """The chosen learner's."""
        return float(getattr(self, self.learner).discount)

    @property
    def discrete(self) -> bool:
        """Whether actions are choices. They travel as one-hot vectors, so that every network takes both kinds."""
        return self.learner == "rainbow"

    @property
    def sees(self) -> bool:
        """Whether training renders."""
        return self.env.observation == "pixels" and not self.blind

    @property
    def evaluation_envs(self) -> int:
        """Episodes that an evaluation plays together."""
        return min(self.evaluation.parallel or self.env.parallel, self.evaluation.final_episodes)

    @property
    def stored_frames(self) -> int:
        """Frames that the chosen learner keeps. Any step may end an episode, and then takes two."""
        env = self.env
        whole_run = 2 * (self.steps // env.action_repeat + env.parallel)
        if self.learner == "ppo":
            rollout = 2 * env.parallel * (self.ppo.rollout + env.frame_stack)
            return max(rollout, min(self.ppo.extra_buffer, whole_run)) if self.ppo.extra_steps else rollout
        return min(int(getattr(self, self.learner).capacity), whole_run)

    @property
    def unused_sections(self) -> set[str]:
        """The sections of the learners and representations that were not chosen."""
        used = {"plain", self.learner, self.representation, *["spr"] * (self.representation == "playvirtual")}
        return {*get_args(Learner), *get_args(Representation)} - used
