"""Pick a headless OpenGL backend. MuJoCo reads the choice once, when it is imported."""

import atexit
import ctypes
import importlib.util
import os
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from types import ModuleType

from viewrl.core.errors import UserError

INSTALL = "sudo apt-get install libegl1 libopengl0 libgl1 libgl1-mesa-dri"

CONTEXTS = ExitStack()  # how to free each open context

_LIBRARIES = {"egl": "libEGL.so.1", "osmesa": "libOSMesa.so.8"}  # EGL first: it reaches the GPU
_TRIAL = """
import mujoco
context = mujoco.GLContext(8, 8)
context.make_current()
mujoco.MjrContext(mujoco.MjModel.from_xml_string("<mujoco/>"), 50).free()
context.free()
"""
_WORKING = "VIEWRL_WORKING_GL"  # tells a run's worker processes which backend their parent has tried


def import_triton_first() -> None:
    """Call this before loading any OpenGL library.

    Triton and Mesa each bring their own LLVM, and Triton crashes the process if it is imported after Mesa's.
    A CUDA build of torch imports Triton with its first optimizer, also when nothing is compiled.
    """
    if importlib.util.find_spec("triton"):
        importlib.import_module("triton")


def loader_error(library: str) -> str | None:
    """What the dynamic loader says if a library does not load."""
    import_triton_first()
    try:
        ctypes.CDLL(library)
    except OSError as error:
        return str(error)
    return None


def _variables(backend: str) -> dict[str, str]:
    """MuJoCo and PyOpenGL each read a variable, and the two must agree. Empty means PyOpenGL's default."""
    return {"MUJOCO_GL": backend, "PYOPENGL_PLATFORM": backend if backend in _LIBRARIES else ""}


def _problem(backend: str) -> str | None:
    """Why a backend cannot open a context. None if it can."""
    if os.environ.get(_WORKING) == backend:
        return None
    if backend in _LIBRARIES and (error := loader_error(_LIBRARIES[backend])):
        return error
    # In a child process, because a failed attempt leaves PyOpenGL bound to its backend.
    command, environment = [sys.executable, "-Pc", _TRIAL], os.environ | _variables(backend)
    trial = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace", check=False)
    if not trial.returncode:
        return None
    # The first line that names an error is the cause; cleaning up after it raises more.
    lines = [line.strip() for line in trial.stderr.splitlines() if "Error:" in line and not line.startswith(" ")]
    return lines[0] if lines else f"opening a context ended with status {trial.returncode}"


def choose_backend() -> str:
    """The backend that the user's MUJOCO_GL or PYOPENGL_PLATFORM names, or else the first that can open a context."""
    variable, chosen = "MUJOCO_GL", os.environ.get("MUJOCO_GL", "").strip().lower()
    if not chosen and (platform := os.environ.get("PYOPENGL_PLATFORM", "").strip().lower()) in _LIBRARIES:
        variable, chosen = "PYOPENGL_PLATFORM", platform
    if sys.platform == "darwin":
        return chosen or "glfw"
    if chosen:
        if problem := _problem(chosen):
            raise UserError(
                f"{variable}={chosen} cannot render here: {problem.rstrip('.')}. Unset {variable}, and viewrl will "
                "choose a backend that needs no screen."
            )
        return chosen
    problems = []
    for backend in _LIBRARIES:
        if not (problem := _problem(backend)):
            return backend
        problems.append(f"{backend}: {problem}")
    raise UserError(
        f"No OpenGL library can render without a screen here ({'; '.join(problems)}). "
        f"On Debian or Ubuntu, run: {INSTALL}"
    )


@cache
def prepare_gl() -> None:
    """Choose the backend, if MuJoCo is installed. Call this before anything imports MuJoCo."""
    if importlib.util.find_spec("mujoco") is None:
        return
    import_triton_first()
    # Mesa's own threads slow down images this small, and a job is given one core.
    os.environ.setdefault("LP_NUM_THREADS", "0")
    backend = choose_backend()
    os.environ.update(_variables(backend) | {_WORKING: backend})


@cache
def import_with_gl(name: str) -> ModuleType:
    """Import MuJoCo, or a package that imports it, once the backend is chosen."""
    if importlib.util.find_spec("mujoco") is None:
        raise ModuleNotFoundError(name="mujoco")
    prepare_gl()
    module = importlib.import_module(name)
    free_contexts_first()
    return module


def free_contexts_first() -> None:
    """Put `CONTEXTS` ahead of the exit handlers with which MuJoCo and dm_control close the display."""
    atexit.unregister(CONTEXTS.close)
    atexit.register(CONTEXTS.close)
