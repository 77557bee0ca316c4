"""One file's cells, as the reader of its format hands them on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from viewrl.core.errors import UserError
from viewrl.external.options import Role
from viewrl.external.score_text import clean


@dataclass
class Sheet:
    """A table with the file's own column names. Its index is each row's line, or its position among the records."""

    path: Path
    format: str  # for people
    cells: pd.DataFrame
    place: str = "line"  # what the index counts
    delimiter: str = ""  # of a table that a person may have typed; empty if a program wrote the numbers
    fixed: dict[Role, str] = field(default_factory=dict)  # the columns whose role the format defines
    renamed: dict[str, str] = field(default_factory=dict)  # the file's names, and the reader's
    stem: str = ""  # the part of the file's name that may name an algorithm, a task or a seed
    sparse: bool = False  # an empty cell means that nothing was logged at that step
    one_run: bool = False  # the format holds a single run, and need not name its task
    agent_steps: bool = False  # its steps are known to count actions, and not simulator steps
    details: list[str] = field(default_factory=list)  # how it was read
    notes: list[str] = field(default_factory=list)  # what the user should check

    def error(self, message: str, row: object = None) -> UserError:
        """An error that names the file, and the row if one is given."""
        return UserError(f"{self.path}{'' if row is None else f', {self.place} {row}'}: {message}")

    def text(self, column: str) -> "pd.Series[Any]":
        """A column as clean text."""
        return each(self.cells[column], clean)

    def keep(self, rows: "pd.Series[bool]") -> None:
        """Leave out every other row."""
        if not rows.all():
            self.cells = self.cells[rows.to_numpy()]


def each(column: "pd.Series[Any]", function: Callable[[Any], Any], dtype: Any = object) -> "pd.Series[Any]":
    """Apply a function to every cell. It is called once for each distinct value, since long tables have few."""
    codes, values = pd.factorize(column.to_numpy())
    absent = [function(None)] if (codes < 0).any() else []  # an absent value has the code -1
    results = np.array([*map(function, values), *absent], dtype=dtype)
    return pd.Series(results[codes], index=column.index, dtype=dtype)
