"""Combinations of settings that are each valid and cannot work together."""

from collections.abc import Iterator
from functools import reduce

from viewrl.core.settings import WORLD_MODELS, Settings

Conflict = tuple[str, str]  # the keys involved, separated by spaces, and what to do


def conflicts(s: Settings, suite: str) -> Iterator[Conflict]:
    """Yield each impossible combination."""
    yield from _protocol(s)
    yield from _suite(s, suite)
    yield from _images(s)
    if s.learner in WORLD_MODELS:
        yield from _world_model(s)
    else:
        yield from _ppo(s) if s.learner == "ppo" else _off_policy(s)
    yield from _representation(s)


def _protocol(s: Settings) -> Iterator[Conflict]:
    env = s.env
    if env.episode_steps % env.action_repeat:
        yield (
            "env.episode_steps env.action_repeat",
            f"an episode of {env.episode_steps} steps is no whole number of actions repeated "
            f"{env.action_repeat} times. Choose an env.action_repeat that divides env.episode_steps.",
        )
    stride = env.parallel * env.action_repeat
    for key, steps in {"steps": s.steps, "evaluation.every": s.evaluation.every}.items():
        if steps % stride:
            yield (
                f"{key} env.parallel env.action_repeat",
                f"{key} ({steps}) must be a multiple of env.parallel x env.action_repeat ({stride}) "
                f"to be met exactly. Try {key}: {steps + -steps % stride}.",
            )
    if env.observation == "state" and (s.representation != "plain" or s.blind):
        yield (
            "env.observation representation blind",
            "an agent that reads the true state has no image to learn from, or to hide. Use sac-state or ppo.",
        )


def _suite(s: Settings, suite: str) -> Iterator[Conflict]:
    env = s.env
    if suite in ("metaworld", "pybullet") and not env.cameras:
        yield "env.cameras", f"{suite} needs a camera. List at least one."
    if s.plugin.environment and suite != "gym":
        yield "plugin.environment", f"only gym/ tasks take an environment, not {suite}. Name the task gym/ANYTHING."
    if suite in ("dmc", "atari", "gym") and env.cameras:
        yield "env.cameras", f"{suite} has its own view. Remove the cameras."
    if not all(any(camera.quaternion) for camera in env.cameras):
        yield "env.cameras", "a quaternion of zeros is no rotation. [1, 0, 0, 0] looks straight down."
    if suite == "metaworld" and env.episode_steps > 500:
        yield "env.episode_steps", "Meta-World ends an episode after 500 steps. Use 500 or fewer."
    if suite != "metaworld" and env.reward_version != "v2":
        yield "env.reward_version", f"only Meta-World has this setting, not {suite}. Remove it."
    if suite == "atari" and not s.discrete:
        yield "learner", "Atari's actions are choices, which only the rainbow learner makes."
    if suite in ("metaworld", "pybullet", "dmc") and s.discrete:
        yield "learner", f"the actions of {suite} are continuous. Use the ppo or the sac learner."


def _images(s: Settings) -> Iterator[Conflict]:
    encoder, pixels = s.encoder, s.pixels
    layers = "encoder.channels encoder.kernels encoder.strides"
    if s.input_size > s.env.size:
        yield (
            "pixels.crop env.size",
            f"the crop ({pixels.crop}) is larger than the image ({s.env.size}). Lower pixels.crop or raise env.size.",
        )
    if pixels.shift >= s.input_size:
        yield (
            "pixels.shift pixels.crop env.size",
            f"the shift moves the whole image away. Keep it below {s.input_size}.",
        )
    if pixels.differences and s.env.frame_stack < 2:
        yield (
            "pixels.differences env.frame_stack",
            "frame differences need two frames. Raise env.frame_stack or set pixels.differences to false.",
        )
    if not len(encoder.channels) == len(encoder.kernels) == len(encoder.strides):
        yield layers, "encoder.channels, kernels and strides differ in length. Give each one entry per convolution."
    if len(encoder.padding) not in (0, len(encoder.channels)):
        yield f"encoder.padding {layers}", "encoder.padding needs one entry per convolution, or none."
    if encoder.spatial and s.learner == "sac":
        yield "encoder.output learner", "SAC's actor needs a linear layer. Choose layer-norm or layer-norm-tanh."
    if s.feature_size < 1:
        yield (
            f"{layers} pixels.crop env.size",
            f"the convolutions leave nothing of a {s.input_size} px image. Enlarge it, or lower encoder.strides.",
        )


def _ppo(s: Settings) -> Iterator[Conflict]:
    samples = s.ppo.rollout * s.env.parallel
    if samples % s.ppo.minibatch or s.ppo.minibatch < 2:
        yield (
            "ppo.minibatch ppo.rollout env.parallel",
            f"ppo.minibatch ({s.ppo.minibatch}) must be 2 or more and divide ppo.rollout x env.parallel ({samples}).",
        )
    if s.steps < (needed := samples * s.env.action_repeat):
        yield (
            "steps ppo.rollout env.parallel env.action_repeat",
            f"the run would end before its first update, at step {needed}. Raise steps or lower ppo.rollout.",
        )


def _off_policy(s: Settings) -> Iterator[Conflict]:
    name, env = s.learner, s.env
    own = s.sac if name == "sac" else s.rainbow
    if name == "sac" and s.sac.log_std_min >= s.sac.log_std_max:
        yield "sac.log_std_min sac.log_std_max", "sac.log_std_min must lie below sac.log_std_max."
    if name == "sac" and s.sac.pretraining and not s.sac.auxiliary_rate:
        yield "sac.pretraining sac.auxiliary_rate", "it steps on an auxiliary loss's own Adam. Set sac.auxiliary_rate."
    if own.random_steps < (needed := own.n_step * env.parallel):
        yield (
            f"{name}.random_steps {name}.n_step env.parallel",
            f"the first update needs a whole n-step return. Raise {name}.random_steps to {needed}.",
        )
    if own.capacity < (needed := 2 * env.parallel * (own.n_step + env.frame_stack)):
        yield (
            f"{name}.capacity {name}.n_step env.parallel env.frame_stack",
            f"the replay cannot hold one sample. Raise {name}.capacity to at least {needed}.",
        )
    if s.steps < (needed := own.random_steps * env.action_repeat):
        yield (
            f"steps {name}.random_steps env.action_repeat",
            f"the run would end before its first update, at step {needed}. Raise steps or lower {name}.random_steps.",
        )


def _world_model(s: Settings) -> Iterator[Conflict]:
    name, env = s.learner, s.env
    own = getattr(s, name)
    if s.representation != "plain" or s.plugin.representation:
        yield "representation plugin.representation learner", f"{name} has its own model and takes no auxiliary loss."
    if env.observation == "state":
        yield "env.observation learner", f"{name} models images. Use sac-state or ppo for the true state."
    if own.capacity < (needed := 2 * env.parallel * (own.sequence + env.frame_stack)):
        yield (
            f"{name}.capacity {name}.sequence env.parallel env.frame_stack",
            f"the replay cannot hold one sequence. Raise {name}.capacity to at least {needed}.",
        )
    key, needed = ("random_steps", own.random_steps * env.action_repeat) if name == "slac" else ("prefill", own.prefill)
    if s.steps < needed:
        yield (
            f"steps {name}.{key} env.action_repeat",
            f"the run would end before its first update, at step {needed}. Raise steps or lower {name}.{key}.",
        )
    if name == "slac":
        if own.log_std_min >= own.log_std_max:
            yield "slac.log_std_min slac.log_std_max", "slac.log_std_min must lie below slac.log_std_max."
        return
    side = reduce(lambda side, kernel: 2 * (side - 1) + kernel, own.decoder_kernels, 1)
    if own.decoder_kernels and (side, len(own.decoder_kernels)) != (s.input_size, len(s.encoder.channels)):
        yield (
            f"{name}.decoder_kernels env.size pixels.crop encoder.channels",
            f"{len(own.decoder_kernels)} kernels paint {side} px, and the encoder reads {s.input_size} px with "
            f"{len(s.encoder.channels)}. Set {name}.decoder_kernels to [], which mirrors the encoder.",
        )
    if name == "planet" and own.elites > own.candidates:
        yield "planet.elites planet.candidates", f"planet.elites cannot exceed planet.candidates ({own.candidates})."


def _representation(s: Settings) -> Iterator[Conflict]:
    name = s.representation
    if s.plugin.representation and name != "plain":
        yield "plugin.representation representation", f"it would replace {name}. Start from ppo, sac, rad, drq or der."
    if s.plugin.encoder and name in ("mfsc", "keypoint3d", "lookcloser", "f2c"):
        yield "plugin.encoder representation", f"{name} has an encoder of its own. Start from another algorithm."
    if (
        name == "plain"
        and not s.plugin.representation
        and (s.ppo.extra_steps if s.learner == "ppo" else s.learner == "sac" and s.sac.auxiliary_rate)
    ):
        yield "ppo.extra_steps sac.auxiliary_rate representation", "there is no auxiliary loss to step on. Remove it."
    if name in ("mfsc", "keypoint3d", "lookcloser", "f2c") and s.encoder.spatial:
        yield "encoder.output", f"{name} ends in a linear layer. Choose layer-norm or relu."
    if name == "mfsc" and s.input_size % s.mfsc.patch:
        yield (
            "mfsc.patch pixels.crop env.size",
            f"patches of {s.mfsc.patch} px do not tile a {s.input_size} px image. Choose a size that divides it.",
        )
    if name == "mfsc" and s.encoder.dim % s.mfsc.heads:
        yield "mfsc.heads encoder.dim", f"mfsc.heads ({s.mfsc.heads}) must divide encoder.dim ({s.encoder.dim})."
    if name == "keypoint3d" and not s.env.cameras:
        yield "env.cameras", "Keypoint3D must know its cameras, and this task lists none. Try probe/aim."
    if name == "keypoint3d" and s.pixels.differences:
        yield "pixels.differences", "Keypoint3D encodes each frame by itself. Set pixels.differences to false."
    if name == "lookcloser" and s.feature_size <= 2 * s.lookcloser.head_layers:
        yield (
            "lookcloser.head_layers encoder.strides pixels.crop env.size",
            f"the head leaves nothing of a {s.feature_size} px map. Lower lookcloser.head_layers.",
        )
    if name == "f2c" and s.learner != "ppo":
        yield "learner representation", "F2C is recurrent, which only the ppo learner allows."
    if name in ("vcd", "spr", "playvirtual"):
        section = "vcd" if name == "vcd" else "spr"
        if getattr(s, section).projector == "q-head" and not (s.discrete and s.rainbow.hidden):
            yield f"{section}.projector rainbow.hidden", "q-head needs the rainbow learner with hidden layers. Use mlp."
    if name in ("vcd", "spr", "playvirtual", "curl") and s.learner == "ppo":
        yield "learner representation", f"{name} needs target networks, which the sac and rainbow learners keep."
    if name == "pi_sac" and s.learner != "sac":
        yield "learner representation", "PI-SAC's loss is made for the sac learner."
    if name == "pi_sac" and (s.sac.auxiliary_batch or s.sac.batch) < 2:
        yield "sac.auxiliary_batch sac.batch", "PI-SAC contrasts a batch's samples, so it needs two or more."
    if name == "playvirtual" and s.playvirtual.sequences is None and not s.discrete:
        yield "playvirtual.sequences", "continuous actions need a number of sequences, such as 10."
