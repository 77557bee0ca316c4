"""Process-wide settings that make updates fast on a CPU."""

import ctypes
import platform

import torch

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def prepare_process(threads: int) -> None:
    """Set the number of threads, and two switches for speed. Call this once, before training."""
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # Adam's moments of dead units would otherwise slow a CPU down severalfold
    if platform.libc_ver()[0] == "glibc":
        # By default each update's buffers go back to the kernel, and the next update faults them in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
        libc.mallopt(_M_MMAP_MAX, 0)


def release_free_memory() -> None:
    """Give back what the updates keep for reuse, so that another large task does not come on top of it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
