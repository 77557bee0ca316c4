"""Combinations of settings that are each valid and cannot work together."""

from collections.abc import Iterator

from viewrl.spec.settings import Settings

Conflict = tuple[str, str]  # the keys involved, separated by spaces, and what to do


def conflicts(s: Settings, suite: str) -> Iterator[Conflict]:
    """Yield each impossible combination."""
    yield from _protocol(s, suite)
    yield from _images(s)
    yield from _ppo(s) if s.learner == "ppo" else _sac(s)
    if s.representation == "mfsc":
        yield from _mfsc(s)


def _protocol(s: Settings, suite: str) -> Iterator[Conflict]:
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
    if suite == "metaworld":
        if not env.cameras:
            yield "env.cameras", "Meta-World needs a camera. List at least one."
        if not all(any(camera.quaternion) for camera in env.cameras):
            yield "env.cameras", "a quaternion of zeros is no rotation. [1, 0, 0, 0] looks straight down."
        if env.episode_steps > 500:
            yield "env.episode_steps", "Meta-World ends an episode after 500 steps. Use 500 or fewer."
    elif env.cameras or env.reward_version != "v2":
        yield "env.cameras env.reward_version", f"only Meta-World has this setting, not {suite}. Remove it."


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


def _sac(s: Settings) -> Iterator[Conflict]:
    sac, env = s.sac, s.env
    if sac.log_std_min >= sac.log_std_max:
        yield "sac.log_std_min sac.log_std_max", "sac.log_std_min must lie below sac.log_std_max."
    if sac.random_steps < (needed := sac.n_step * env.parallel):
        yield (
            "sac.random_steps sac.n_step env.parallel",
            f"the first update needs a whole n-step return. Raise sac.random_steps to {needed}.",
        )
    if sac.capacity < (needed := 2 * env.parallel * (sac.n_step + env.frame_stack)):
        yield (
            "sac.capacity sac.n_step env.parallel env.frame_stack",
            f"the replay cannot hold one sample. Raise sac.capacity to at least {needed}.",
        )
    if s.steps < (needed := sac.random_steps * env.action_repeat):
        yield (
            "steps sac.random_steps env.action_repeat",
            f"the run would end before its first update, at step {needed}. Raise steps or lower sac.random_steps.",
        )


def _mfsc(s: Settings) -> Iterator[Conflict]:
    if s.input_size % s.mfsc.patch:
        yield (
            "mfsc.patch pixels.crop env.size",
            f"patches of {s.mfsc.patch} px do not tile a {s.input_size} px image. Choose a size that divides it.",
        )
    if s.encoder.dim % s.mfsc.heads:
        yield "mfsc.heads encoder.dim", f"mfsc.heads ({s.mfsc.heads}) must divide encoder.dim ({s.encoder.dim})."
