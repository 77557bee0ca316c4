"""What Linux tells about this machine's processor."""

import platform
import re
from pathlib import Path

_INFO = Path("/proc/cpuinfo")


def processor() -> str:
    """Name the CPU's model, or only its architecture where Linux does not tell the model."""
    name = re.search(r"model name\s*: (.*)", _INFO.read_text()) if _INFO.exists() else None
    return name[1] if name else platform.machine()


def has_bfloat16() -> bool:
    """Whether the CPU is known to have instructions for bfloat16: those of AVX-512, of AMX or of Arm."""
    return _INFO.exists() and bool(re.search(r"\b(avx512_|amx_)?bf16\b", _INFO.read_text()))


def emulated_bfloat16(hardware: str) -> str:
    """The warning for a run with `precision=bf16` on hardware that lacks it."""
    return (
        f"{hardware} has no instructions for bfloat16, so precision=bf16 is emulated there, and is far slower than "
        "the default precision."
    )
