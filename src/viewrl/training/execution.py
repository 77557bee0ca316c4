"""Fit a run to its device: numerics, the replay's place, the workers and compilation."""

import importlib.util
import logging
import os
import shutil
from dataclasses import dataclass

import torch

from viewrl.core.plugins import PLUGIN_SLOTS
from viewrl.core.settings import Settings
from viewrl.runs.options import Options, default_workers

_REPLAY_SHARE = 0.5  # of a run's part of the GPU's memory
_GPU_EPISODES = 10  # that an evaluation plays together
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Execution:
    """The defaults are the plainest way: one process, and nothing compiled."""

    workers: int = 0
    evaluation_envs: int = 0  # if more than the settings'
    compile_mode: str | None = None
    replay_bytes: float = float("inf")  # that the device can hold


def set_up(settings: Settings, device: torch.device, options: Options) -> Execution:
    """Sets torch's process-wide switches, and must come before the first computation on a GPU."""
    gpu, exact = device.type == "cuda", options.deterministic
    if exact:
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    if exact != torch.are_deterministic_algorithms_enabled():
        torch.use_deterministic_algorithms(exact)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = gpu and settings.precision != "fp32"
    torch.backends.cudnn.benchmark = not exact

    own_code = any(getattr(settings.plugin, kind) for kind in PLUGIN_SLOTS if kind != "environment")
    compiling = options.compile == "on" or (options.compile == "auto" and gpu and not exact and not own_code)
    if compiling and options.compile == "auto" and not _can_compile():
        _log.warning("Triton or a C compiler is missing, so updates are not compiled and will be slower")
        compiling = False
    workers = default_workers(settings, gpu=gpu) if options.workers is None else options.workers
    if not gpu:
        return Execution(workers, compile_mode="default" if compiling else None)
    together = 0 if settings.evaluation.parallel else min(_GPU_EPISODES, settings.evaluation.final_episodes)
    room = _REPLAY_SHARE * torch.cuda.get_device_properties(device).total_memory / options.runs_per_gpu
    return Execution(workers, together, "reduce-overhead" if compiling else None, room)


def _can_compile() -> bool:
    compilers = (os.environ.get("CC", "gcc"), "clang")
    return bool(importlib.util.find_spec("triton")) and any(map(shutil.which, compilers))
