"""What an inspect job can write into a finished run's `derived/` folder."""

from pathlib import Path
from typing import Literal, get_args

from viewrl.core.settings import WORLD_MODELS
from viewrl.runs.folder import RunFolder
from viewrl.runs.spec import RunSpec

Inspection = Literal["video", "robustness", "gradcam", "prediction", "representation"]
FaultKind = Literal["missing", "noisy", "frozen"]
INSPECTIONS: tuple[Inspection, ...] = get_args(Inspection)
FAULTS: tuple[FaultKind, ...] = get_args(FaultKind)

_FILES: dict[Inspection, str] = {
    "video": "policy.gif",
    "robustness": "robustness.json",
    "gradcam": "gradcam.npz",
    "prediction": "prediction.npz",
    "representation": "representation.json",
}


def derived(folder: RunFolder, kind: Inspection) -> Path:
    """The file."""
    return folder.path / "derived" / _FILES[kind]


def applies(kind: Inspection, run: RunSpec) -> bool:
    """Grad-CAM needs MFSC's bisimulation loss, a prediction a world model, and all but the video a camera."""
    s = run.settings
    if kind == "gradcam":
        return s.representation == "mfsc" and s.mfsc.fusion_weight > 0 and not s.blind
    if kind == "prediction":
        return s.learner in WORLD_MODELS and not s.blind and not s.plugin.agent
    return kind == "video" or s.env.observation == "pixels"
