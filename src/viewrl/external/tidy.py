"""Turn a sheet that leaves no question open into tidy rows."""

import numpy as np
import pandas as pd

from viewrl.core.errors import UserError
from viewrl.external.column_names import episodes_of, is_percent, quantity_of
from viewrl.external.numbers import scores_of, steps_of
from viewrl.external.options import NAMED_ROLES, Options
from viewrl.external.score_text import clean
from viewrl.external.sheet import Sheet, each

_COLUMNS = ["algorithm", "task", "seed", "step", "score", "quantity", "episodes", "row"]


def tidy_rows(sheet: Sheet, options: Options, run_name: str) -> pd.DataFrame:
    """A row for each run and step. `run_name` tells the file's runs from other files' if they have no seed."""
    run = [role for role in NAMED_ROLES if role in sheet.roles]
    for role in run:
        if (empty := np.flatnonzero(sheet.cells[f"@{role}"] == "")).size:
            raise _missing(sheet, role, empty[0])
    _drop_steps_without_score(sheet, [f"@{role}" for role in run])
    columns = {role: sheet.cells[f"@{role}"] for role in run} | _scores(sheet, options)
    if "step" in sheet.roles:
        columns["step"] = steps_of(sheet, options)
        if options.step_size:
            sheet.details.append(f"each of its steps is {options.step_size:,} simulator steps")
    columns["row"] = sheet.cells.index.to_series()
    rows = pd.DataFrame({name: column.to_numpy() for name, column in columns.items()}, copy=False)
    if "episode" in sheet.roles:
        rows = _average_episodes(sheet, rows)
    if "seed" not in rows:
        rows["seed"] = _number_runs(sheet, rows, run_name, options)
    return rows.reindex(columns=_COLUMNS)


def _missing(sheet: Sheet, role: str, position: int) -> UserError:
    about = ", ".join(dict.fromkeys(filter(None, map(clean, sheet.cells.iloc[position, :8]))))
    message = f"the {role} is missing ({about[:200]}). Fill it in, or remove the row."
    return sheet.error(message, sheet.cells.index[position])


def _drop_steps_without_score(sheet: Sheet, run: list[str]) -> None:
    """A log of several measurements need not have the score at every step, but each run must have it at some."""
    cells = sheet.cells["@score"].to_numpy()
    if not (blank := pd.isna(cells) | (cells == "")).any():
        return
    excused = np.zeros_like(blank)
    if "step" in sheet.roles:
        excused[blank] = sheet.sparse or sheet.cells[sheet.free][blank].map(clean).ne("").any(axis=1).to_numpy()
        excused &= pd.Series(~blank).groupby([sheet.cells[c].to_numpy() for c in run]).transform("any").to_numpy()
    if (faulty := np.flatnonzero(blank & ~excused)).size:
        raise _missing(sheet, "score", faulty[0])
    sheet.notes.append(f"steps without a score are left out ({blank.sum():,} of {len(blank):,})")
    sheet.keep(~blank)


def _scores(sheet: Sheet, options: Options) -> dict[str, pd.Series]:
    """Each score, and what it measures. A percentage of no stated quantity is a normalised score."""
    names, (scores, percent_signs) = sheet.cells["@name"], scores_of(sheet, options)
    percent = each(names, lambda name: options.percent or is_percent(name), bool).to_numpy()
    if percent.any() and not percent_signs:
        scores = scores / np.where(percent, 100, 1)
        sheet.details.append("the scores are percentages, and are divided by 100")
    unstated = "normalized" if percent_signs or percent.any() else ""
    quantities = each(names, lambda name: options.quantity or quantity_of(name) or unstated)
    return {"score": scores, "quantity": quantities, "episodes": each(names, episodes_of)}


def _average_episodes(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Each repetition of an episode's number stays a row of its own, to be found as a duplicate or another run."""
    keys = [rows[role].to_numpy() for role in (*NAMED_ROLES, "step") if role in rows]
    keys.append(rows.groupby([*keys, sheet.text(sheet.roles["episode"][0]).to_numpy()]).cumcount().to_numpy())
    groups = rows.groupby(keys, sort=False)
    if groups.ngroups == len(rows):
        return rows
    sheet.notes.append("where a run has several episodes at one step, their mean is its score")
    return rows.assign(score=groups["score"].transform("mean"))[groups.cumcount() == 0]


def _number_runs(sheet: Sheet, rows: pd.DataFrame, name: str, options: Options) -> "pd.Series[str] | str":
    """Without a seed column each row is a run, unless the rows have several steps."""
    groups = rows.groupby(["algorithm", "task"])
    if "step" not in rows or groups["step"].nunique().max() == 1:
        sheet.details.append("with no seed column, each row is a run")
        return each(groups.cumcount() + 1, lambda number: f"{name} {number}".strip())
    sheet.details.append("with no seed column, the rows of an algorithm and a task are one run's curve")
    if (groups["step"].diff() < 0).any():
        option = options.show("column", "seed=NAME")
        sheet.notes.append(f"its steps go back, yet count as one run's. If a column tells runs apart, add {option}")
    return name or "1"
