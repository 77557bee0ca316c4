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
_TRIAL = "import mujoco; context = mujoco.GLContext(8, 8); context.make_current(); context.free()"


def _works(backend: str) -> bool:
    # In a child process, because a failed attempt leaves PyOpenGL bound to its backend.
    environment = os.environ | {"MUJOCO_GL": backend, "PYOPENGL_PLATFORM": backend}
    trial = subprocess.run([sys.executable, "-c", _TRIAL], env=environment, capture_output=True, check=False)
    return trial.returncode == 0


def _installed(backend: str) -> bool:
    try:
        ctypes.CDLL(_LIBRARIES[backend])
    except OSError:
        return False
    return True


def choose_backend() -> str:
    """The user's `MUJOCO_GL`, or else the first backend that can open a context."""
    if chosen := os.environ.get("MUJOCO_GL"):
        return chosen
    if sys.platform == "darwin":
        return "glfw"
    for backend in _LIBRARIES:
        if _installed(backend) and _works(backend):
            return backend
    raise UserError(f"No OpenGL library can render without a screen here. On Debian or Ubuntu, run: {INSTALL}")


@cache
def import_with_gl(name: str) -> ModuleType:
    """Import MuJoCo, or a package that imports it, once the backend is chosen."""
    if importlib.util.find_spec("mujoco") is None:
        raise ModuleNotFoundError(name="mujoco")
    os.environ["MUJOCO_GL"] = choose_backend()
    # Mesa's own threads slow down images this small, and a job is given one core.
    os.environ.setdefault("LP_NUM_THREADS", "0")
    module = importlib.import_module(name)
    free_contexts_first()
    return module


def free_contexts_first() -> None:
    """Put `CONTEXTS` ahead of the exit handlers with which MuJoCo and dm_control close the display."""
    atexit.unregister(CONTEXTS.close)
    atexit.register(CONTEXTS.close)
