"""What an inspect job can write into a finished run's `derived/` folder."""

from pathlib import Path
from typing import Literal, get_args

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
    """Every run has a video, and every run from pixels can be measured. The cards say what else can be inspected."""
    s = run.settings
    if kind == "video":
        return True
    if kind in ("robustness", "representation"):
        return s.env.observation == "pixels"
    return kind in s.learner_card.inspections(s) + s.method_card.inspections(s)
