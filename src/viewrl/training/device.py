"""Choose the device, and refuse to run slowly where a GPU was asked for."""

import re
import uuid

import torch

from viewrl.core.errors import UserError
from viewrl.envs.egl_devices import render_on
from viewrl.envs.simulator import Pixels

_SOFTWARE = re.compile("llvmpipe|softpipe|swrast|software", re.IGNORECASE)


def choose_device(name: str) -> torch.device:
    """`auto` takes a GPU if there is one; `cuda` and `cuda:N` insist on it. Call this before making a simulator."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise UserError(f"device: '{name}' is not known. Choose auto, cpu, cuda or cuda:N.")
    device = torch.device(name)
    if device.type == "cuda":
        if (device.index or 0) >= torch.cuda.device_count():
            cause = "the job was given no such GPU" if torch.version.cuda else "this build of torch is for CPUs only"
            raise UserError(
                f"device: {name} was asked for, but {cause}. Run `viewrl doctor`, or choose the device cpu."
            )
        torch.cuda.set_device(index := device.index or 0)
        render_on(uuid.UUID(str(torch.cuda.get_device_properties(index).uuid)), index)
    return device


def check_renderer(name: str | None) -> None:
    """A GPU job that draws on the CPU would take many times as long, and see other pixels."""
    if name and _SOFTWARE.search(name):
        raise UserError(
            f"device: a GPU was asked for, but frames are drawn in software, by {name}. NVIDIA's EGL library "
            "(libEGL_nvidia.so.0) is missing on this node. Run `viewrl doctor`, or choose the device auto to accept it."
        )


def check_frames(renderer: str, frame: Pixels) -> None:
    """A headless renderer can fail without an error."""
    if blank := [number for number, view in enumerate(frame, 1) if view.min() == view.max()]:
        raise UserError(
            f"{renderer} draws a blank frame for camera {blank[0]}. Check that env.cameras points at the scene, "
            "or try MUJOCO_GL=osmesa, with libosmesa6 installed."
        )
