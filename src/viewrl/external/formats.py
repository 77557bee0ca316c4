"""Tell the formats apart, and read those that particular programs write."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from viewrl.core.errors import UserError
from viewrl.external import score_text
from viewrl.external.column_names import role_of
from viewrl.external.delimited import read_delimited
from viewrl.external.json_scores import read_json
from viewrl.external.options import Options
from viewrl.external.score_text import plain, read_bytes, read_text, stem
from viewrl.external.sheet import Sheet
from viewrl.external.task_names import TaskNames

_MONITOR_WINDOW = 100  # episodes, as in Stable-Baselines3's ep_rew_mean
# Stable-Baselines3's names, and ones that say what they measure.
_EVALUATED = {"results": "eval_return", "successes": "eval_success"}
_MONITORED = {"r": "train_return", "is_success": "train_is_success", "success": "train_success", "l": "timesteps"}
_TENSORBOARD = {"walltime", "step", "value"}
_UNREADABLE = re.compile(r"(?i).*\.(npy|pkl|pickle|pt|parquet|feather|h5|tar|tgz|wandb)|.*tfevents.*")


def read_sheets(paths: Sequence[Path], options: Options, tasks: TaskNames) -> Iterator[Sheet]:
    """A sheet for each file. The monitors of one run's parallel environments make one sheet together."""
    parallel: dict[Path, list[Path]] = {}
    for path in paths:
        if re.fullmatch(r"\d+\.monitor\.csv", path.name):
            parallel.setdefault(path.parent, []).append(path)
        else:
            yield _read_file(path, options, tasks)
    for monitors in parallel.values():
        yield _monitors({path: read_text(path) for path in monitors})


def _read_file(path: Path, options: Options, tasks: TaskNames) -> Sheet:
    name = re.sub(r"(?i)\.gz$", "", path.name)
    if _UNREADABLE.fullmatch(name):
        raise UserError(f"{path}: this kind of file cannot be read. Export its scores as CSV or JSON.")
    if name.lower().endswith(".npz"):
        return _evaluations(path)
    text = read_text(path)
    if re.match(r'#\s*\{.*"t_start"', text):
        return _monitors({path: text})
    if re.search(r"(?m)^Env: .*\s+Timestep\s", text[:2000]):
        return _blocks(path, text)
    if re.match(r'\s*(\{|\[\s*[\[{\]\d"-])', text) or name.lower().endswith((".json", ".jsonl")):
        sheet = read_json(path, text, options, tasks)
    else:
        sheet = read_delimited(path, text, options)
    names = {plain(column): column for column in sheet.cells.columns}
    if {name for name in names if role_of(name) or name in ("walltime", "value", "tag")} == _TENSORBOARD:
        _tensorboard(sheet, names["step"], names["value"])
    elif "name" in names and names.keys() & {"state", "runtime", "created", "sweep"}:
        _wandb_runs(sheet, names["name"])
    elif _is_chart(sheet):
        _wandb_chart(sheet)
    if sheet.is_log and sheet.delimiter == ",":  # as the program wrote it, with decimal points
        sheet.delimiter = ""
    return sheet


def _blocks(path: Path, text: str) -> Sheet:
    """MR.Q: for each task a line `Env: NAME`, a header, and rows of a step and each seed's score, aligned by tabs."""
    rows: list[tuple[int, str, str, str, str]] = []
    task = ""
    seeds: list[str] = []
    for line, content in enumerate(text.splitlines(), 1):
        if content.startswith("Env:"):
            task, seeds = content.removeprefix("Env:"), []
        elif content.startswith("Timestep"):
            seeds = re.findall(r"Seed\s*(\S+)", content)
        elif content.strip("-= \t\0\x1a") and task:
            step, *scores = content.split()
            if len(scores) != len(seeds):
                raise UserError(f"{path}, line {line}: {len(scores)} scores for {len(seeds)} seeds. Mend the row.")
            rows += [(line, task, seed, step, score) for seed, score in zip(seeds, scores, strict=True)]
    cells = pd.DataFrame(rows, columns=["line", "Env", "Seed", "Timestep", "return"]).set_index("line")
    return Sheet(path, "MR.Q's blocks", cells, step_unit="agent steps")


def _evaluations(path: Path) -> Sheet:
    """Stable-Baselines3's EvalCallback: `results`, and perhaps `successes`, of each episode at each of `timesteps`."""
    try:
        content = io.BytesIO(read_bytes(path))
        if sum(member.file_size for member in zipfile.ZipFile(content).infolist()) > score_text.MOST_BYTES:
            raise UserError(f"{path}: unpacked, it may have {score_text.MOST_BYTES:,} bytes at most.")
        content.seek(0)
        with np.load(content, allow_pickle=False) as arrays:
            if not {"timesteps", "results"} <= set(arrays):
                raise UserError(f"{path}: expected the arrays timesteps and results, and found: {', '.join(arrays)}.")
            steps = arrays["timesteps"]
            means = {name: arrays[name].reshape(len(steps), -1).mean(1) for name in _EVALUATED if name in arrays}
            cells = pd.DataFrame({"timesteps": steps} | means, index=range(1, len(steps) + 1))
    except (ValueError, TypeError, OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{path}: not readable as Stable-Baselines3's evaluations.npz ({error}).") from None
    cells = cells.rename(columns=_EVALUATED)
    sheet = Sheet(path, "Stable-Baselines3's evaluations", cells, place="evaluation", is_log=True, renamed=_EVALUATED)
    sheet.step_unit = "agent steps"
    sheet.details.append("a score is the mean over the episodes of one evaluation")
    return sheet


def _monitors(texts: dict[Path, str]) -> Sheet:
    """Stable-Baselines3's Monitor: a line of JSON, then each training episode's return, length and time."""
    parts = [_monitor_episodes(path, text) for path, text in texts.items()]
    episodes = pd.concat(parts).sort_values("t", kind="stable")
    if episodes["env_id"].nunique() > 1:
        raise UserError(f"{min(texts).parent}: its monitors are of different tasks. Give each run a folder of its own.")
    means = episodes.drop(columns=["l", "t", "env_id"]).rolling(_MONITOR_WINDOW, min_periods=1).mean()
    cells = means.rename(columns=_MONITORED)
    cells["timesteps"] = episodes["l"].cumsum().to_numpy()
    if (episodes["env_id"] != "None").all():
        cells["env_id"] = episodes["env_id"].to_numpy()
    sheet = Sheet(next(iter(texts)), "Stable-Baselines3's monitor", cells, is_log=True, renamed=_MONITORED)
    sheet.details.append(f"a score is the mean of the last {_MONITOR_WINDOW} episodes, and a step the sum of lengths")
    if len(texts) > 1:
        sheet.notes.append(f"the {len(texts)} monitors in its folder count as the parallel environments of one run")
    return sheet


def _monitor_episodes(path: Path, text: str) -> pd.DataFrame:
    heading, _, rest = text.partition("\n")
    sheet = read_delimited(path, "\n" + rest, Options(columns={"score": "r"}))
    cells = sheet.cells.rename(columns=str.lower)
    try:
        about = json.loads(heading.strip(",; \t").removeprefix("#"))
        start, cells = float(about["t_start"]), cells[["r", "l", "t", *(c for c in cells.columns if "success" in c)]]
    except (ValueError, KeyError, TypeError):
        raise sheet.error("a monitor file needs a line of JSON with t_start, then the columns r, l and t.") from None
    cells = cells.replace({"True": "1", "False": "0"})
    episodes = pd.DataFrame({name: pd.to_numeric(cells[name], errors="coerce") for name in cells.columns}, dtype=float)
    if (faulty := ~episodes.abs().lt(np.inf).all(axis=1)).any():
        raise sheet.error("a value is missing or no number. Correct or remove the row.", faulty.idxmax())
    return episodes.assign(t=episodes["t"] + start, env_id=str(about.get("env_id")))


def _tensorboard(sheet: Sheet, step: str, value: str) -> None:
    """TensorBoard's download of one scalar of one run. Only the file's name can say which scalar it is."""
    sheet.format, sheet.is_log = "TensorBoard's export", True
    if len(sheet.cells.columns) == 3:
        sheet.allow_repeated_steps([step])
    sheet.renamed = {value: stem(sheet.path.name).partition("-tag-")[2] or "score"}
    sheet.cells = sheet.cells.rename(columns=sheet.renamed)


def _wandb_runs(sheet: Sheet, name: str) -> None:
    """A table of Weights & Biases, with a row for each run."""
    sheet.format, sheet.is_log = "a Weights & Biases table", True
    sheet.ignored |= {"Created", "Updated", "End Time", "Runtime", "User", "Hostname", "ID"}
    if "seed" not in map(role_of, sheet.cells.columns):
        sheet.roles["seed"] = [name]


def _is_chart(sheet: Sheet) -> bool:
    roles = [role_of(column) for column in sheet.cells.columns]
    series = [column for column in sheet.cells.columns if " - " in column]
    return (
        bool(series) and "score" not in roles and (len(series) == len(roles) - 1 or any("__MIN" in c for c in series))
    )


def _wandb_chart(sheet: Sheet) -> None:
    """A chart of Weights & Biases: the x axis, then for each run `RUN - METRIC`, with `__MIN` and `__MAX`."""
    cells, columns = sheet.cells, [column for column in sheet.cells.columns if " - " in column]
    runs: dict[str, dict[str, pd.Series[str]]] = {}
    for column in columns:
        run, _, metric = column.rpartition(" - ")
        if metric.endswith(("__MIN", "__MAX")) or metric == "_step":
            continue
        # A single run's least and greatest value differ too where the chart has put its steps into bins.
        grouped = ": " in run and not run.startswith("Name: ")
        if grouped and not cells[column].equals(cells.get(f"{column}__MIN", cells[column])):
            raise sheet.error(f"'{column}' is the mean of a group of runs. Turn grouping off, and export it again.")
        runs.setdefault(run.removeprefix("Name: "), {})[metric] = cells[column]
    if runs:
        parts = [cells.drop(columns=columns).assign(**{"run": run} | metrics) for run, metrics in runs.items()]
        sheet.cells, sheet.format, sheet.sparse = pd.concat(parts), "a Weights & Biases chart", True
        sheet.roles["seed"], sheet.is_log = ["run"], True
