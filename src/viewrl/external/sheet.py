"""One file's cells, and what is known about them so far."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from viewrl.core.errors import UserError
from viewrl.external.files import some
from viewrl.external.options import FILE, FOLDER, HEADER, ROLES, Role
from viewrl.external.score_text import clean

_ADDED = {FILE, FOLDER, HEADER, "@name", *(f"@{role}" for role in ROLES)}


@dataclass
class Sheet:
    """A table with the file's own column names. Its index is each row's line, or its position among the records.

    The columns that viewrl adds start with `@`: `@task` has each row's task, wherever that came from.
    """

    path: Path
    format: str  # for people
    cells: pd.DataFrame
    place: str = "line"  # what the index counts
    delimiter: str = ""  # of a table that a person may have typed; empty if a program wrote the numbers
    decimal: str = "."
    roles: dict[Role, list[str]] = field(default_factory=dict)  # several columns are joined
    given: dict[Role, str] = field(default_factory=dict)  # where a role without a column of the file's own comes from
    ignored: set[str] = field(default_factory=set)  # columns that need no role
    renamed: dict[str, str] = field(default_factory=dict)  # the file's names, and the reader's
    tasks: dict[str, str] = field(default_factory=dict)  # the file's spellings, and viewrl's
    sparse: bool = False  # an empty cell means that nothing was logged at that step
    is_log: bool = False  # a logging program wrote it, and it need not name its task
    step_unit: str = ""  # "agent steps" or "iterations" if its steps are known not to be simulator steps
    details: list[str] = field(default_factory=list)  # how it was read
    notes: list[str] = field(default_factory=list)  # what the user should check
    questions: dict[str, str] = field(default_factory=dict)  # by topic, what the user has to say

    @property
    def unused(self) -> list[str]:
        """The file's columns that have no role."""
        taken = _ADDED.union(*self.roles.values())
        return [column for column in self.cells.columns if column not in taken]

    @property
    def free(self) -> list[str]:
        """The columns that may still get a role."""
        return [column for column in self.unused if column not in self.ignored]

    @property
    def listing(self) -> str:
        """A sentence for refusals."""
        return f"Its columns are: {some((column for column in self.cells.columns if column not in _ADDED), 40)}."

    def error(self, message: str, row: object = None) -> UserError:
        """An error that names the file, and the row if one is given."""
        return UserError(f"{self.path}{'' if row is None else f', {self.place} {row}'}: {message}")

    def text(self, column: str) -> "pd.Series[Any]":
        """A column as clean text."""
        return each(self.cells[column], clean)

    def put(self, column: str, values: Any) -> None:
        """Add or replace a column, from one value or from one for each row."""
        self.cells = self.cells.assign(**{column: values.to_numpy() if isinstance(values, pd.Series) else values})

    def give(self, role: Role, values: Any, source: str) -> None:
        """Fill a role from something other than a column."""
        self.put(f"@{role}", values)
        self.roles[role], self.given[role] = [f"@{role}"], source

    def keep(self, rows: Any) -> None:
        """Leave out the rows for which `rows` is false."""
        if not rows.all():
            self.cells = self.cells[np.asarray(rows)]

    def allow_repeated_steps(self, keys: list[Any]) -> None:
        """Rows that agree in `keys` are episodes of one evaluation."""
        self.put("@episode", self.cells.groupby(keys, dropna=False, sort=False).cumcount())
        self.roles["episode"] = ["@episode"]


def each(column: "pd.Series[Any]", function: Callable[[Any], Any], dtype: Any = object) -> "pd.Series[Any]":
    """Apply a function to every cell. It is called once for each distinct value, since long tables have few."""
    codes, values = pd.factorize(column.to_numpy())
    absent = [function(None)] if (codes < 0).any() else []  # an absent value has the code -1
    results = np.array([*map(function, values), *absent], dtype=dtype)
    return pd.Series(results[codes], index=column.index, dtype=dtype)
