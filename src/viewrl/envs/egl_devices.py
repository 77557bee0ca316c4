"""Render on the GPU that computes. EGL and CUDA number devices differently, so they are matched by identity."""

import ctypes
import logging
import os
from typing import Any, NamedTuple
from uuid import UUID

from viewrl.core.errors import UserError

_DEVICE_UUID = 0x335C  # EGL_EXT_device_persistent_id
_CUDA_DEVICE = 0x323A  # EGL_NV_device_cuda
_MOST = 64
_log = logging.getLogger(__name__)


class EGLDevice(NamedTuple):
    """What the driver tells about a device. Older drivers give no UUID, and other vendors no CUDA index."""

    uuid: UUID | None
    cuda_index: int | None


def egl_devices() -> list[EGLDevice]:
    """In the order that `MUJOCO_EGL_DEVICE_ID` counts them. Empty without EGL."""
    try:
        library = ctypes.CDLL("libEGL.so.1")
    except OSError:
        return []
    library.eglGetProcAddress.restype = ctypes.c_void_p

    def call(name: str, *arguments: Any) -> bool:
        address = library.eglGetProcAddress(name.encode())
        return bool(address and ctypes.CFUNCTYPE(ctypes.c_uint)(address)(*arguments))

    handles, count = (ctypes.c_void_p * _MOST)(), ctypes.c_int()
    call("eglQueryDevicesEXT", _MOST, handles, ctypes.byref(count))
    devices = []
    for handle in map(ctypes.c_void_p, handles[: count.value]):
        identity, size, index = ctypes.create_string_buffer(16), ctypes.c_int(), ctypes.c_ssize_t()
        named = call("eglQueryDeviceBinaryEXT", handle, _DEVICE_UUID, 16, identity, ctypes.byref(size))
        numbered = call("eglQueryDeviceAttribEXT", handle, _CUDA_DEVICE, ctypes.byref(index))
        devices.append(EGLDevice(UUID(bytes=identity.raw) if named else None, index.value if numbered else None))
    return devices


def render_on(uuid: UUID, cuda_index: int) -> None:
    """Point MuJoCo at this GPU, unless the user has set `MUJOCO_EGL_DEVICE_ID`."""
    if "MUJOCO_EGL_DEVICE_ID" in os.environ:
        return
    devices = egl_devices()
    matches = [at for at, device in enumerate(devices) if device.uuid == uuid]
    matches += [at for at, device in enumerate(devices) if device == (None, cuda_index)]
    if matches:
        os.environ["MUJOCO_EGL_DEVICE_ID"] = str(matches[0])
    elif any(device.cuda_index is not None for device in devices):
        raise UserError(
            f"device: none of EGL's {len(devices)} devices is this job's GPU ({uuid}), so frames would be drawn on "
            "another job's. MIG slices cannot render. Ask for a whole GPU, or set MUJOCO_EGL_DEVICE_ID yourself."
        )
    else:
        _log.warning("EGL sees no NVIDIA GPU; MuJoCo will render on whatever it finds")
