"""Render on the GPU that computes. EGL and CUDA number devices differently, so they are matched by identity."""

import ctypes
import os
from typing import Any, NamedTuple
from uuid import UUID

from viewrl.envs.gl import import_triton_first, loader_error

_DEVICE_UUID = 0x335C  # EGL_EXT_device_persistent_id
_CUDA_DEVICE = 0x323A  # EGL_NV_device_cuda
_EXTENSIONS = 0x3055
_MOST = 10  # MuJoCo lists no more, and refuses a higher index


class EGLDevice(NamedTuple):
    """What the driver tells about a device. Older drivers give no UUID, and other vendors no CUDA index."""

    uuid: UUID | None
    cuda_index: int | None
    software: bool = False


def egl_devices() -> list[EGLDevice]:
    """In the order that `MUJOCO_EGL_DEVICE_ID` counts them. Empty without EGL."""
    import_triton_first()
    try:
        library = ctypes.CDLL("libEGL.so.1")
    except OSError:
        return []
    library.eglGetProcAddress.restype = ctypes.c_void_p

    def call(name: str, *arguments: Any, returns: Any = ctypes.c_uint) -> Any:
        address = library.eglGetProcAddress(name.encode())
        return ctypes.CFUNCTYPE(returns)(address)(*arguments) if address else None

    handles, count = (ctypes.c_void_p * _MOST)(), ctypes.c_int()
    call("eglQueryDevicesEXT", _MOST, handles, ctypes.byref(count))
    devices = []
    for handle in map(ctypes.c_void_p, handles[: count.value]):
        identity, size, index = ctypes.create_string_buffer(16), ctypes.c_int(), ctypes.c_ssize_t()
        named = call("eglQueryDeviceBinaryEXT", handle, _DEVICE_UUID, 16, identity, ctypes.byref(size))
        numbered = call("eglQueryDeviceAttribEXT", handle, _CUDA_DEVICE, ctypes.byref(index))
        extensions = call("eglQueryDeviceStringEXT", handle, _EXTENSIONS, returns=ctypes.c_char_p) or b""
        uuid, cuda_index = UUID(bytes=identity.raw) if named else None, index.value if numbered else None
        devices.append(EGLDevice(uuid, cuda_index, software=b"EGL_MESA_device_software" in extensions))
    return devices


def render_on(uuid: UUID, cuda_index: int) -> None:
    """Point MuJoCo at this GPU, unless the user has set `MUJOCO_EGL_DEVICE_ID`.

    If EGL cannot reach this GPU, frames are drawn in software, and never on another job's GPU. That is no error here,
    since many tasks need no OpenGL; `check_renderer` refuses it for those that do.
    """
    if "MUJOCO_EGL_DEVICE_ID" in os.environ:
        return
    devices = egl_devices()
    matches = [at for at, device in enumerate(devices) if device.uuid == uuid]
    matches += [at for at, device in enumerate(devices) if device.uuid is None and device.cuda_index == cuda_index]
    if matches:
        os.environ["MUJOCO_EGL_DEVICE_ID"] = str(matches[0])
    elif any(device.cuda_index is not None for device in devices):
        render_in_software()


def render_in_software() -> None:
    """Point MuJoCo at Mesa's software device, or at OSMesa. Call this before making a simulator.

    EGL lists Mesa's device last, so on a node with many GPUs it is beyond the ten that MuJoCo can reach.
    """
    if os.environ.get("MUJOCO_GL") == "osmesa":
        return
    software = [at for at, device in enumerate(egl_devices()) if device.software]
    if software:
        os.environ.update(MUJOCO_GL="egl", MUJOCO_EGL_DEVICE_ID=str(software[0]))
    else:
        os.environ["MUJOCO_GL"] = "osmesa"


def nvidia_egl_problem() -> str:
    """Why frames are not drawn on this job's GPU, in a sentence or two."""
    if error := loader_error("libEGL_nvidia.so.0"):
        return f"NVIDIA's EGL library does not load ({error}); a compute-only driver has none."
    if error := loader_error("libEGL.so.1"):
        return f"The EGL library does not load ({error})."
    if not any(device.cuda_index is not None for device in egl_devices()):
        return "EGL lists no NVIDIA GPU: the vendor file 10_nvidia.json is missing, or the GPU is a MIG slice."
    return (
        f"This job's GPU is not among the {_MOST} EGL devices that MuJoCo can reach (a MIG slice cannot render), or "
        "MUJOCO_GL chose another backend."
    )
