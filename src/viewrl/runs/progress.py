"""What an unfinished run says about itself, in `checkpoint/progress.json`."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from viewrl.runs.folder import RunFolder, write_json


def duration(seconds: float) -> str:
    """The time in seconds, minutes or hours, whichever reads best."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Pace:
    """Predicts the time that a run still needs, from its speed since the first note."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.seconds_left: float | None = None
        self._first: tuple[int, float] | None = None

    def note(self, env_steps: int, now: float) -> None:
        """The run has taken this many steps at this time."""
        steps, since = self._first = self._first or (env_steps, now)
        if env_steps > steps:
            self.seconds_left = (now - since) * (self.budget - env_steps) / (env_steps - steps)


class Progress(BaseModel):
    """`error` is why the last attempt stopped, if it could still say so."""

    env_steps: int = 0
    seconds_left: float | None = None
    error: str | None = None

    def describe(self, budget: int) -> str:
        """The steps done and the time left, as text."""
        left = "" if self.seconds_left is None else f", {duration(self.seconds_left)} left"
        return f"{self.env_steps:,}/{budget:,} steps ({self.env_steps / budget:.0%}){left}"

    def write(self, folder: RunFolder) -> None:
        """Replace the last report."""
        folder.checkpoint.mkdir(exist_ok=True)
        write_json(_path(folder), self.model_dump())

    @classmethod
    def read(cls, folder: RunFolder) -> Self | None:
        """None if the run has not started."""
        try:
            return cls.model_validate_json(_path(folder).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None


def _path(folder: RunFolder) -> Path:
    return folder.checkpoint / "progress.json"
