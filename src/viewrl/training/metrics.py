"""Average what training reports, and write `metrics.csv`."""

import csv
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch import Tensor

from viewrl.runs.folder import atomically
from viewrl.training.bridge import DivergedError


class MetricLog:
    """Sums stay on their device until a flush. The rows are part of a checkpoint, so none is repeated or lost."""

    def __init__(self) -> None:
        self.rows: list[tuple[int, int, str, float]] = []
        self._sums: dict[str, Any] = {}
        self._counts: dict[str, int] = {}

    def add(self, values: Mapping[str, Tensor | float], prefix: str = "") -> None:
        """Count one more value of each name towards its next row."""
        for name, value in values.items():
            key = prefix + name
            self._sums[key] = self._sums.get(key, 0.0) + (value.detach() if isinstance(value, Tensor) else value)
            self._counts[key] = self._counts.get(key, 0) + 1

    def flush(self, env_steps: int, agent_steps: int) -> None:
        """Turn the values since the last flush into rows of means."""
        means = {name: float(total) / self._counts[name] for name, total in sorted(self._sums.items())}
        self.rows += [(env_steps, agent_steps, name, mean) for name, mean in means.items() if math.isfinite(mean)]
        self._sums, self._counts = {}, {}
        if broken := [name for name, mean in means.items() if not math.isfinite(mean)]:
            raise DivergedError(f"not finite: {', '.join(broken)}")

    def write(self, path: Path) -> None:
        """Replace the file by all rows so far."""
        with atomically(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["env_steps", "agent_steps", "name", "value"])
            writer.writerows((*row[:3], f"{row[3]:.7g}") for row in self.rows)

    def state(self) -> dict[str, Any]:
        """For a checkpoint."""
        return {"rows": self.rows, "sums": self._sums, "counts": self._counts}

    def restore(self, state: dict[str, Any]) -> None:
        """The inverse of `state`. A sum of no dimensions adds to a tensor on any device."""
        self.rows, self._sums, self._counts = [tuple(row) for row in state["rows"]], state["sums"], state["counts"]
