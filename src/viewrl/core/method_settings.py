"""The settings of the representations. As in `settings.py`, a default never changes."""

from typing import Annotated, Literal

from pydantic import Field

from viewrl.core.schema import Count, Fraction, Model, Natural, Positive, Weight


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
    train_dynamics: bool = Field(True, description="otherwise the ensemble keeps its random weights")
    fusion_loss: Literal["squared", "huber"] = Field("squared", description="on the error of the distances")
    positions: Literal["learned", "sinusoidal"] = Field("learned", description="of the tokens")
    shared_mask: bool = Field(False, description="one mask for a whole minibatch")
    mask_intensity: Weight = Field(0.0, description="std of a random factor on each masked image")
    extra_inside: bool = Field(False, description="non-image inputs join before the state is normalised")
    missing_token: bool = Field(False, description="a learned token stands in for a missing view")


class Keypoint3DSettings(Model):
    """Unsupervised 3D keypoints."""

    keypoints: Count = Field(32, description="how many")
    depth: Positive = Field(0.5, description="the scene's mean distance from the cameras")
    center: Annotated[list[float], Field(min_length=3, max_length=3)] = Field([0, 0, 0], description="of the scene")
    scale: Annotated[list[Positive], Field(min_length=3, max_length=3)] = Field([1, 1, 1], description="of its axes")
    autoencoding_weight: Weight = Field(5.0, description="weight of the pixel error")
    consistency_weight: Weight = Field(0.05, description="weight of the disagreement between views")
    separation_weight: Weight = Field(0.0025, description="weight of the keypoints' closeness")


class LookCloserSettings(Model):
    """Attention between each pair of views."""

    hidden: Count = Field(128, description="width of the MLP after each attention")
    head_layers: Natural = Field(3, description="3 x 3 convolutions on the summed maps")


class F2CSettings(Model):
    """Fuse2Control's multi-view state-space model."""

    latent: Count = Field(24, description="width of the Gaussian state")
    hidden: Count = Field(64, description="width of the transition network's two hidden layers")
    sequence: Annotated[Count, Field(ge=2)] = Field(8, description="observations in a training sequence")
    beta: Weight = Field(1.0, description="weight of the squared pixel error, summed over images in [0, 1]")


class PredictionSettings(Model):
    """What VCD and SPR have in common."""

    steps: Count = Field(1, description="steps predicted; their losses are summed")
    dynamics_hidden: Count = Field(512, description="width of the dynamics model, unless it is convolutional")
    projector: Literal["mlp", "q-head", "none"] = Field("mlp", description="`q-head` is Rainbow's first layers")
    projector_hidden: Count = Field(100, description="width of an MLP projector and of its predictors")
    prediction_weight: Weight = Field(1.0, description="weight of the prediction loss")


class VCDSettings(PredictionSettings):
    """View-consistent dynamics."""

    consistency_weight: Weight = Field(0.5, description="lambda, the weight of the view-consistency loss")
    prediction_trains_encoder: bool = Field(True, description="false gives VCD-PNE")
    consistency_trains_encoder: bool = Field(True, description="false gives VCD-CNE")
    predictors: Annotated[Natural, Field(le=2)] = Field(2, description="one for each loss, one for both, or none")
    loss: Literal["cosine", "infonce"] = Field("cosine", description="`infonce` gives VCD-Cont")
    temperature: Positive = Field(0.1, description="of InfoNCE")


class PlayVirtualSettings(Model):
    """Cycle-consistent virtual trajectories, on top of SPR."""

    sequences: Count | None = Field(10, description="of random actions per sample; null is two per discrete action")
    weight: Weight = Field(1.0, description="final weight of the cycle loss")
    ramp_steps: Count = Field(50_000, description="simulator steps over which that weight rises")


class CURLSettings(Model):
    """Contrastive learning between two views of a state."""

    weight: Weight = Field(1.0, description="weight of the contrastive loss")
    head: Annotated[list[Count], Field(min_length=2, max_length=2)] | None = Field(
        None, description="hidden and output widths of a head on the latent state"
    )
    logit_scale: Positive = Field(1.0, description="factor on the similarities")
    momentum: Fraction | None = Field(None, description="step of a key encoder of its own; null uses the learner's")


class AutoencoderSettings(Model):
    """SAC-AE's regularised autoencoder."""

    latent_weight: Weight = Field(1e-6, description="weight of half the latent state's squared length")
    weight_decay: Weight = Field(1e-7, description="on the decoder")


class PISACSettings(Model):
    """PI-SAC's bottleneck between the past and the future."""

    steps: Count = Field(3, description="between the two observations")
    hidden: Count = Field(128, description="width of each head's two hidden layers")
    dim: Count = Field(50, description="width of the bottleneck")
    beta: Weight = Field(0.01, description="weight of the compression")
    smoothing: Weight = Field(0.6, description="share of that weight for the future one step later")
    momentum: Fraction = Field(0.05, description="moving-average step of the backward encoder")
