"""Predict a run's memory, disk and time from its settings alone.

The sizes are counted. The constants were fitted to runs on one core of an AMD EPYC (Milan), except
those marked as assumed. Speeds that were measured on the user's machine correct the times.
"""

from dataclasses import dataclass

from viewrl.core.settings import WORLD_MODELS, Settings
from viewrl.runs.spec import RunSpec
from viewrl.study.speeds import Speed, Speeds, kind_of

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
    cpu_measured: bool = False
    gpu_measured: bool = False


@dataclass(frozen=True)
class Workload:
    """A run's agent steps, those of evaluations included, and its updates; then what one of each takes."""

    steps: float
    updates: int
    physics_seconds: float
    images: int
    image_seconds: float  # in software
    step_flops: float
    update_flops: float

    def unit_seconds(self, *, gpu: bool) -> tuple[float, float]:
        """Of a step and of an update."""
        flops, image = (_GPU_FLOPS, _GPU_VIEW_SECONDS) if gpu else (_CPU_FLOPS, self.image_seconds)
        step = self.physics_seconds + self.images * image + self.step_flops / flops
        return step, _UPDATE_SECONDS + self.update_flops / flops

    def hours(self, measured: Speed | None, *, gpu: bool) -> float:
        """Of the whole."""
        step, update = self.unit_seconds(gpu=gpu)
        if measured:
            step, update = step * measured.step_factor, update * measured.update_factor
        return round((_START_SECONDS + self.steps * step + self.updates * update) / 3600, 4)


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
    passes *= bool(views)
    heads = _head_parameters(s, width) + linear * (s.learner == "sac") + parameters * (s.learner in WORLD_MODELS)
    return _Network(passes * (products + linear), passes * activations, parameters + linear, heads)


def _head_parameters(s: Settings, width: int) -> int:
    own = getattr(s, s.learner)
    match s.learner:
        case "ppo":
            return 0
        case "sac":
            return int(3 * own.hidden * (own.hidden + s.encoder.dim))
        case "rainbow":
            return int(2 * (own.hidden or 0) * (width if s.encoder.spatial else s.encoder.dim) * (1 + own.noisy))
        case "slac":
            return int(6 * own.model_hidden * (own.model_hidden + own.latent2) + own.sequence * width * own.hidden)
    return int(_dream_products(s) + width * own.deterministic * 2)


def _dream_products(s: Settings) -> int:
    """Of one imagined step, with its heads."""
    own = getattr(s, s.learner)
    layers = own.reward_layers + getattr(own, "actor_layers", 0) + getattr(own, "value_layers", 0)
    return int(8 * own.deterministic**2 + layers * own.hidden**2)


def _passes(s: Settings) -> tuple[float, float]:
    """Encoder passes a sample, or their like: those with a gradient, and those without that the auxiliary loss adds."""
    share = s.sac.auxiliary_batch / s.sac.batch if s.learner == "sac" and s.sac.auxiliary_batch else 1
    again = share * bool(s.learner == "sac" and s.sac.auxiliary_rate)
    n_step = getattr(getattr(s, s.learner), "n_step", 1)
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
        "pi_sac": (1 + again, 2),
    }
    if s.learner in WORLD_MODELS:
        return 3, s.slac.batch / s.slac.model_batch * (s.learner == "slac")  # a decoder costs two encoders
    return passes.get(s.representation, (1, 0))


def _schedule(s: Settings) -> tuple[int, int, int]:
    """A run's updates, the observations in each, and the learner's own passes over them without a gradient."""
    own, actions = getattr(s, s.learner), s.steps // s.env.action_repeat
    match s.learner:
        case "ppo":
            extra = own.extra_steps * actions // (own.rollout * s.env.parallel)
            return actions * own.epochs // own.minibatch + extra, own.minibatch, 0
        case "sac":
            return actions - own.random_steps + own.pretraining, own.batch * own.views, 2
        case "rainbow":
            return (actions - own.random_steps) * own.updates, own.batch, 2
        case "slac":
            return actions - own.random_steps + own.pretraining // 2, own.model_batch * own.sequence, 0
    return ((s.steps - own.prefill) // own.update_every + 1) * own.updates, own.batch * own.sequence, 0


def _frame(run: RunSpec) -> tuple[int, int]:
    """Its views and channels."""
    env, suite = run.settings.env, _SUITES.get(run.suite, _SUITES["dmc"])
    return (len(env.cameras) or suite.views or 1) * (env.observation == "pixels"), 3 if env.color == "rgb" else 1


def workload(run: RunSpec) -> Workload:
    """For a whole run."""
    s, suite, (views, channels) = run.settings, _SUITES.get(run.suite, _SUITES["dmc"]), _frame(run)
    net, (updates, batch, targets), (trained, frozen) = _network(s, views, channels), _schedule(s), _passes(s)
    products = batch * (net.products * (3 * trained + frozen + targets) + 4 * net.head_parameters)
    acting = net.products
    if s.learner == "dreamer":
        products += 3 * (s.dreamer.starts or batch) * s.dreamer.horizon * _dream_products(s)
    if s.learner == "planet":
        acting += s.planet.iterations * s.planet.candidates * s.planet.horizon * _dream_products(s)
    episodes = s.steps // s.evaluation.every * s.evaluation.episodes + s.evaluation.final_episodes
    return Workload(
        steps=(s.steps + episodes * min(s.env.episode_steps, _GAME_FRAMES)) / s.env.action_repeat,
        updates=updates,
        physics_seconds=s.env.action_repeat * suite.step_seconds,
        images=0 if s.blind else views,
        image_seconds=suite.view_seconds[s.env.rendering],
        step_flops=2 * acting,
        update_flops=2 * products,
    )


def estimate(run: RunSpec, speeds: Speeds | None = None) -> Cost:
    """For a whole run."""
    s, suite, (views, channels) = run.settings, _SUITES.get(run.suite, _SUITES["dmc"]), _frame(run)
    net, actions = _network(s, views, channels), s.steps // s.env.action_repeat
    frames = min(
        s.stored_frames, actions * (1.05 if s.env.life_terminal else 1 + s.env.action_repeat / s.env.episode_steps)
    )
    replay = frames * views * channels * s.env.size**2
    weights = 4 * (net.parameters + net.head_parameters)
    model = weights * (2 if s.learner in ("sac", "rainbow") else 1)
    state = model + 2 * weights  # with Adam's two moments
    working = max(4 * _schedule(s)[1] * net.activations * (_passes(s)[0] + 2), 3 * state)  # an update, or a checkpoint
    envs = s.env.parallel + s.evaluation_envs
    work, kind = workload(run), kind_of(run)
    on_cpu, on_gpu = (speeds.cpu.get(kind), speeds.gpu.get(kind)) if speeds else (None, None)
    return Cost(
        memory_mb=round(suite.base_mb + envs * suite.env_mb + (replay + state + weights + working) / 1e6),
        disk_mb=round((2 * replay + 3 * state) / 1e6) + 1,
        final_disk_mb=round(model / 1e6) + 1,
        cpu_hours=work.hours(on_cpu, gpu=False),
        gpu_hours=work.hours(on_gpu, gpu=True),
        cpu_measured=on_cpu is not None,
        gpu_measured=on_gpu is not None,
    )
