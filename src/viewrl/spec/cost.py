"""Predict a run's memory, disk and time from its settings alone.

The sizes are counted. The constants were fitted to runs on one core of an AMD EPYC (Milan), except
those marked as assumed: nothing has been measured on a GPU.
"""

from dataclasses import dataclass

from viewrl.spec.run import RunSpec
from viewrl.spec.settings import Settings

_CPU_FLOPS = 28e9
_GPU_FLOPS = 10e12  # assumed
_UPDATE_SECONDS = 0.006  # launching one gradient step, on any device
_GPU_VIEW_SECONDS = 0.002  # assumed
_START_SECONDS = 10
_GAME_FRAMES = 4000  # assumed: Atari's games end long before their time limit


@dataclass(frozen=True)
class _Suite:
    base_mb: float  # Python, torch, the simulator and its renderer
    env_mb: float
    step_seconds: float
    view_seconds: dict[str, float]  # in software
    views: int | None = None  # if the settings list no cameras


_SUITES = {
    "metaworld": _Suite(610, 22, 0.0005, {"stock": 0.12, "fast": 0.003}),
    "dmc": _Suite(550, 2, 0.0002, {"stock": 0.02, "fast": 0.001}, views=1),
    "pybullet": _Suite(420, 25, 0.0015, {"stock": 0.02, "fast": 0.002}),
    "atari": _Suite(400, 3, 0.0002, {"stock": 0.0002, "fast": 0.0002}, views=1),
    "probe": _Suite(380, 0, 0.0001, {"stock": 0.0002, "fast": 0.0002}, views=2),
}


@dataclass(frozen=True)
class Cost:
    """`memory_mb` is the peak with everything in host memory. `disk_mb` is the peak while checkpoints exist."""

    memory_mb: int
    disk_mb: int
    final_disk_mb: int
    cpu_hours: float
    gpu_hours: float


@dataclass(frozen=True)
class _Network:
    """Per sample: the encoder's multiply-adds and stored activations; then its parameters, and the heads'."""

    products: int
    activations: int
    parameters: int
    head_parameters: int


def _network(s: Settings, views: int, channels: int) -> _Network:
    passes = views if s.representation in ("mfsc", "lookcloser", "f2c") else 1
    channels = channels * s.env.frame_stack * views // passes
    products, activations, parameters = 0, channels * s.input_size**2, 0
    for (out, kernel, _, _), size in zip(s.encoder.layers, s.map_sizes[1:], strict=True):
        parameters += channels * out * kernel**2
        products += channels * out * kernel**2 * size**2
        activations += out * size**2
        channels = out
    width = channels * s.feature_size**2 * bool(views)
    linear = 0 if s.encoder.spatial else width * s.encoder.dim
    heads = {
        "ppo": 0,
        "sac": 3 * s.sac.hidden * (s.sac.hidden + s.encoder.dim) + linear,
        "rainbow": 2
        * (s.rainbow.hidden or 0)
        * (width if s.encoder.spatial else s.encoder.dim)
        * (1 + s.rainbow.noisy),
    }[s.learner]
    passes *= bool(views)
    return _Network(passes * (products + linear), passes * activations, parameters + linear, heads)


def _passes(s: Settings) -> tuple[float, float]:
    """Encoder passes a sample, or their like: those with a gradient, and those without that the auxiliary loss adds."""
    share = s.sac.auxiliary_batch / s.sac.batch if s.learner == "sac" and s.sac.auxiliary_batch else 1
    again = share * bool(s.learner == "sac" and s.sac.auxiliary_rate)
    n_step = getattr(s, s.learner).n_step if s.learner != "ppo" else 1
    passes: dict[str, tuple[float, float]] = {
        "mfsc": (2, 1),
        "keypoint3d": (2, 0),
        "lookcloser": (2, 0),
        "f2c": (3, 0),
        "vcd": (1, 1 + (s.vcd.steps if n_step > 1 or s.vcd.steps > 1 else 0)),
        "spr": (1 + again, share * s.spr.steps),
        "playvirtual": (2 + again, share * (s.spr.steps + 1)),
        "curl": (2, 1),
        "autoencoder": (2 + again, 0),
    }
    return passes.get(s.representation, (1, 0))


def estimate(run: RunSpec) -> Cost:
    """For a whole run."""
    s, suite = run.settings, _SUITES.get(run.suite, _SUITES["dmc"])
    views = (len(s.env.cameras) or suite.views or 1) * (s.env.observation == "pixels")
    channels = 3 if s.env.color == "rgb" else 1
    net, actions = _network(s, views, channels), s.steps // s.env.action_repeat
    if s.learner == "ppo":
        extra = s.ppo.extra_steps * actions // (s.ppo.rollout * s.env.parallel)
        batch, updates, targets = s.ppo.minibatch, actions * s.ppo.epochs // s.ppo.minibatch + extra, 0
    elif s.learner == "sac":
        batch, updates, targets = s.sac.batch * s.sac.views, actions - s.sac.random_steps, 2
    else:
        batch, updates, targets = s.rainbow.batch, (actions - s.rainbow.random_steps) * s.rainbow.updates, 2
    trained, frozen = _passes(s)

    frames = min(
        s.stored_frames, actions * (1.05 if s.env.life_terminal else 1 + s.env.action_repeat / s.env.episode_steps)
    )
    replay = frames * views * channels * s.env.size**2
    weights = 4 * (net.parameters + net.head_parameters)
    model = weights * (1 if s.learner == "ppo" else 2)
    state = model + 2 * weights  # with Adam's two moments
    working = max(4 * batch * net.activations * (trained + 2), 3 * state)  # an update, or writing a checkpoint
    envs = s.env.parallel + s.evaluation_envs
    memory_mb = suite.base_mb + envs * suite.env_mb + (replay + state + weights + working) / 1e6

    episodes = s.steps // s.evaluation.every * s.evaluation.episodes + s.evaluation.final_episodes
    steps = s.steps + episodes * min(s.env.episode_steps, _GAME_FRAMES)
    images = 0 if s.blind else views * steps / s.env.action_repeat
    flops = 2 * updates * batch * (net.products * (3 * trained + frozen + targets) + 4 * net.head_parameters)
    fixed = _START_SECONDS + steps * suite.step_seconds + updates * _UPDATE_SECONDS
    return Cost(
        memory_mb=round(memory_mb),
        disk_mb=round((2 * replay + 3 * state) / 1e6) + 1,
        final_disk_mb=round(model / 1e6) + 1,
        cpu_hours=round((fixed + images * suite.view_seconds[s.env.rendering] + flops / _CPU_FLOPS) / 3600, 4),
        gpu_hours=round((fixed + images * _GPU_VIEW_SECONDS + flops / _GPU_FLOPS) / 3600, 4),
    )
