"""The optional packages that training needs."""

from collections.abc import Iterable
from importlib.util import find_spec

from viewrl.core.errors import UserError

_MODULES = {  # by the extra that installs them; a suite's extra has its name
    "train": ("torch", "safetensors"),
    "metaworld": ("metaworld", "mujoco"),
    "dmc": ("dm_control", "mujoco"),
    "pybullet": ("pybullet",),
    "atari": ("ale_py",),
    "gym": ("gymnasium",),
}


def require(suites: Iterable[str]) -> None:
    """Refuse to train on these suites without their packages. Nothing is imported."""
    missing = {
        extra: absent
        for extra in ("train", *sorted(set(suites)))
        if (absent := [module for module in _MODULES.get(extra, ()) if find_spec(module) is None])
    }
    if missing:
        names = ", ".join(dict.fromkeys(module for modules in missing.values() for module in modules))
        raise UserError(f"training needs {names}. Run: pip install 'viewrl[{','.join(missing)}]'")
