"""What an inspect job can write into a finished run's `derived/` folder."""

from pathlib import Path
from typing import Literal, get_args

from viewrl.spec.folder import RunFolder
from viewrl.spec.run import RunSpec

Inspection = Literal["video", "robustness", "gradcam"]
FaultKind = Literal["missing", "noisy", "frozen"]
INSPECTIONS: tuple[Inspection, ...] = get_args(Inspection)
FAULTS: tuple[FaultKind, ...] = get_args(FaultKind)

_FILES: dict[Inspection, str] = {"video": "policy.gif", "robustness": "robustness.json", "gradcam": "gradcam.npz"}


def derived(folder: RunFolder, kind: Inspection) -> Path:
    """The file."""
    return folder.path / "derived" / _FILES[kind]


def applies(kind: Inspection, run: RunSpec) -> bool:
    """Grad-CAM needs MFSC's bisimulation loss, and a camera can fail only for an agent that looks through it."""
    s = run.settings
    if kind == "gradcam":
        return s.representation == "mfsc" and s.mfsc.fusion_weight > 0 and not s.blind
    return kind == "video" or s.env.observation == "pixels"
