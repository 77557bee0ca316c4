"""A reproducibility pipeline for visual reinforcement learning."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from viewrl.analysis.scores.results import Results
    from viewrl.inspection.trained import Trained


def load(run_folder: str | os.PathLike[str], device: str = "cpu", *, trust_code: bool = False) -> "Trained":
    """A finished run's policy and encoder. It needs torch and the run's simulator."""
    from viewrl.inspection import trained
    from viewrl.runs.folder import RunFolder

    return trained.load(RunFolder(Path(run_folder)), device, trust_code=trust_code)


def results(folder: str | os.PathLike[str]) -> "Results":
    """Tidy pandas frames of every run at or below a folder."""
    from viewrl.analysis.scores.results import read_results

    return read_results(Path(folder))
