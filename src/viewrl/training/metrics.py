"""Average what training reports, and write `metrics.csv`."""

import csv
import math
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from viewrl.runs.folder import atomically
from viewrl.training.bridge import DivergedError

_EVALUATION = "eval/"


class Row(NamedTuple):
    """One line of `metrics.csv`: the mean of a metric since its previous line."""

    env_steps: int
    agent_steps: int
    name: str
    value: float


class MetricLog:
    """The rows are part of a checkpoint, so a resumed run neither repeats nor loses one.

    Where the rows fall depends on the budget. So that a longer run can write the rows that it would have written by
    itself, the log can also keep a history: each metric's sum and count for every single step of the loop.
    """

    def __init__(self, *, keep_history: bool = False) -> None:
        self.rows: list[Row] = []
        self.keep_history = keep_history
        self._unread: list[tuple[str, Tensor | float]] = []  # of the present step; tensors stay on their device
        self._sums: dict[str, float] = defaultdict(float)  # of the steps since the last row
        self._counts: dict[str, int] = defaultdict(int)
        self._history: dict[str, array[float]] = defaultdict(lambda: array("d"))  # agent steps, sum, count, ...
        self._history_start = 0  # in agent steps; it does not cover the rows up to here

    def add(self, values: Mapping[str, Tensor | float], prefix: str = "") -> None:
        """Count one more value of each metric. This never waits for a GPU."""
        self._unread += [(prefix + name, v.detach() if isinstance(v, Tensor) else v) for name, v in values.items()]

    def end_step(self, agent_steps: int) -> None:
        """The values added since the last call count towards the first row at or after `agent_steps`."""
        tensors = [value.reshape(()) for _, value in self._unread if isinstance(value, Tensor)]
        if len({tensor.device for tensor in tensors}) == 1:
            tensors = torch.stack(tensors).tolist()  # one copy from a GPU
        read, by_name = iter(tensors), defaultdict[str, list[float]](list)
        for name, value in self._unread:
            by_name[name].append(float(next(read) if isinstance(value, Tensor) else value))
        for name, values in by_name.items():
            self._sums[name] += (total := sum(values))
            self._counts[name] += len(values)
            if self.keep_history:
                self._history[name].extend((agent_steps, total, len(values)))
        self._unread = []

    def flush(self, env_steps: int, agent_steps: int) -> None:
        """Turn the values since the last flush into rows of means."""
        self.end_step(agent_steps)
        means = {name: total / self._counts[name] for name, total in self._sums.items()}
        self._sums.clear()
        self._counts.clear()
        self._add_rows(env_steps, agent_steps, means)

    def add_evaluation(self, env_steps: int, agent_steps: int, figures: Mapping[str, Sequence[float]]) -> None:
        """Add a row for the mean of each figure over an evaluation's episodes."""
        self._add_rows(env_steps, agent_steps, {_EVALUATION + name: fmean(each) for name, each in figures.items()})

    def regroup(self, points: Sequence[int], action_repeat: int) -> None:
        """Make the training rows again from the history, as if `flush` had been called at these agent steps.

        The rows of evaluations stay where they are.
        """
        points = [point for point in points if point > self._history_start]
        rows = [row for row in self.rows if row.agent_steps <= self._history_start or _is_evaluation(row)]
        self._sums.clear()
        self._counts.clear()
        for name, history in self._history.items():
            steps, totals, counts = np.array(history).reshape(-1, 3).T
            windows = np.searchsorted(points, steps)
            # `bincount` adds in the order of the entries, as `end_step` does, so that the rounding is the same.
            sums, sizes = (np.bincount(windows, values, len(points) + 1).tolist() for values in (totals, counts))
            for point, total, size in zip(points, sums, sizes, strict=False):
                if size:
                    rows.append(Row(point * action_repeat, point, name, total / size))
            if sizes[-1]:  # the values after the last point
                self._sums[name], self._counts[name] = sums[-1], int(sizes[-1])
        self.rows = sorted(rows, key=lambda row: (row.agent_steps, _is_evaluation(row), row.name))

    def forget_evaluation(self, env_steps: int) -> None:
        """Remove the rows of the evaluation at that step."""
        self.rows = [row for row in self.rows if not (row.env_steps == env_steps and _is_evaluation(row))]

    def write(self, path: Path) -> None:
        """Replace the file by all rows so far."""
        with atomically(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(Row._fields)
            writer.writerows((*row[:3], f"{row.value:.7g}") for row in self.rows)

    def state(self) -> dict[str, Any]:
        """For a checkpoint, between two steps."""
        state: dict[str, Any] = {"rows": self.rows, "sums": dict(self._sums), "counts": dict(self._counts)}
        if self.keep_history:
            state["history"] = {name: torch.from_numpy(np.array(values)) for name, values in self._history.items()}
            state["history_start"] = self._history_start
        return state

    def restore(self, state: dict[str, Any]) -> None:
        """The inverse of `state`. If that has no history, the history starts after its last row."""
        self.rows = [Row(*row) for row in state["rows"]]
        self._sums = defaultdict(float, {name: float(total) for name, total in state["sums"].items()})
        self._counts = defaultdict(int, state["counts"])
        self._history.clear()
        self._history_start = state.get("history_start", self.rows[-1].agent_steps if self.rows else 0)
        if "history" in state:
            for name, values in state["history"].items():
                self._history[name].frombytes(values.numpy().tobytes())
        else:
            for name, total in self._sums.items():
                self._history[name].extend((self._history_start + 1, total, self._counts[name]))

    def _add_rows(self, env_steps: int, agent_steps: int, means: dict[str, float]) -> None:
        names = sorted(means)
        self.rows += [Row(env_steps, agent_steps, name, means[name]) for name in names if math.isfinite(means[name])]
        if broken := [name for name in names if not math.isfinite(means[name])]:
            raise DivergedError(f"not finite: {', '.join(broken)}")


def _is_evaluation(row: Row) -> bool:
    return row.name.startswith(_EVALUATION)
