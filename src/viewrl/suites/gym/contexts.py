"""Keep the OpenGL contexts of Gymnasium's MuJoCo environments apart.

Each such environment opens a context of its own, but it then draws, and frees its textures, in whichever context is
current. With two environments in a process, as in every run, that can spoil the frames without any error.
"""

import weakref
from typing import Any

from viewrl.envs.gl import CONTEXTS, free_contexts_first

_renderers: list[tuple[weakref.ref[Any], Any]] = []  # each simulator that has a MuJoCo renderer, with that renderer


def adopt(simulator: object, env: Any) -> Any:
    """Return the environment's MuJoCo renderer, or None, and free it once `simulator` is gone.

    The garbage collector could free it in the middle of another environment's frame. So it is kept until the next
    environment is adopted, or until exit.
    """
    for entry in [entry for entry in _renderers if entry[0]() is None]:
        _free(entry[1])
        _renderers.remove(entry)
    renderer = getattr(getattr(env, "unwrapped", env), "mujoco_renderer", None)
    if renderer is not None:
        if not _renderers:
            CONTEXTS.callback(_free_all)
        _renderers.append((weakref.ref(simulator), renderer))
    return renderer


def make_current(renderer: Any) -> None:
    """Switch to this renderer's context, if it has opened one."""
    if renderer is not None and renderer.viewer is not None:
        renderer.viewer.make_context_current()
        free_contexts_first()  # opening the first context has registered the exit handler that closes the display


def _free(renderer: Any) -> None:
    if renderer.viewer is not None:
        renderer.viewer.make_context_current()
        renderer.viewer.con.free()
        renderer.viewer.free()
        renderer.viewer = None


def _free_all() -> None:
    while _renderers:
        _free(_renderers.pop()[1])
