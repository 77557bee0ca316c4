"""Scores as JSON: records, pandas' tables, TensorBoard's export, or rliable's mapping of tasks to scores."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from viewrl.core.errors import UserError
from viewrl.external.column_names import role_of
from viewrl.external.options import Options
from viewrl.external.score_text import number
from viewrl.external.sheet import Sheet
from viewrl.external.task_names import TaskNames

_EXPECTED = "expected a list of records, or a mapping of each task to a list of scores"


def read_json(path: Path, text: str, options: Options, tasks: TaskNames) -> Sheet:
    """Tell the layouts apart by their outermost level."""
    content = _parse(path, text)
    if isinstance(content, dict):
        if {"columns", "data"} <= content.keys() and _is_list_of(content["data"], list):  # pandas' "split"
            content = [dict(zip(content["columns"], row, strict=False)) for row in content["data"]]
        elif not any(_holds(key, options) == "score" for key in content):
            return _by_task(path, content, tasks)
        elif all(isinstance(value, dict) for value in content.values()):  # pandas' "columns"
            content = pd.DataFrame(content, dtype=object).to_dict("records")
        else:
            content = [content]
    elif _is_list_of(content, list) and all(len(row) == 3 and _is_time(row[0]) for row in content):
        content = [dict(zip(("Wall time", "Step", "Value"), row, strict=True)) for row in content]
    if not _is_list_of(content, dict):
        raise UserError(f"{path}: {_EXPECTED}.")
    return _records(path, content, options)


def _holds(key: str, options: Options) -> str | None:
    """The role that an option or its name gives a key."""
    return next((role for role, name in options.columns.items() if name == key), role_of(key))


def _parse(path: Path, text: str) -> Any:
    """Several values in a row, as in JSON Lines, make a list."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(content := dict(pairs)) < len(pairs):
            repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise UserError(f"{path}: duplicate key '{repeated}'. Keep one.")
        return content

    decoder, values, position = json.JSONDecoder(object_pairs_hook=unique), [], 0
    try:
        while position < len(text):
            if text[position] in " \t\r\n\0\x1a":
                position += 1
            else:
                value, position = decoder.raw_decode(text, position)
                values.append(value)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not valid JSON: {error}.") from None
    if not values:
        raise UserError(f"{path}: it is empty.")
    return values[0] if len(values) == 1 else values


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _is_time(value: Any) -> bool:
    """Seconds since 1970, with which each row of TensorBoard's export starts."""
    return isinstance(value, int | float) and value > 1e9


def _records(path: Path, records: list[Any], options: Options) -> Sheet:
    """A record's lists that have a role, such as DreamerV3's `xs` and `ys`, become rows."""
    nested = any(isinstance(value, dict) for value in records[0].values())
    cells = (pd.json_normalize(records, max_level=10) if nested else pd.DataFrame(records, dtype=object)).astype(object)
    cells.index, cells.columns = cells.index + 1, cells.columns.astype(str)
    sheet = Sheet(path, "JSON records", cells, place="record")
    roles = {name: _holds(name, options) for name in cells.columns}
    lists = [name for name in roles if list in set(map(type, cells[name]))]
    lengths = cells[lists].map(lambda value: len(value) if isinstance(value, list) else -1)
    if named := [name for name in lists if roles[name]]:
        for name in named[1:]:
            if (unequal := lengths[name] != lengths[named[0]]).any():
                raise sheet.error(f"the lists '{named[0]}' and '{name}' differ in length.", unequal.idxmax())
        sheet.cells = cells.explode([name for name in lists if lengths[name].equals(lengths[named[0]])])
    for name in sheet.cells.columns:
        if {list, dict, bool} & set(map(type, sheet.cells[name])):
            sheet.put(name, [str(v) if isinstance(v, list | dict | bool) else v for v in sheet.cells[name]])
    if steps := [name for name in named if roles[name] == "step"]:  # each record is a curve
        sheet.sparse = True
        if not any(roles[name] in ("algorithm", "task", "seed") for name in named):
            sheet.allow_repeated_steps([sheet.cells.index, steps[0]])
        if "seed" not in roles.values() and len(cells) > 1:
            sheet.give("seed", sheet.cells.index, "the record's position")
    elif {"step", "episode/score"} <= roles.keys() and "seed" not in roles.values():
        sheet.format, sheet.is_log = "DreamerV3's log", True
        sheet.allow_repeated_steps(["step"])
    return sheet


def _by_task(path: Path, content: dict[str, Any], tasks: TaskNames) -> Sheet:
    """rliable's `{task: scores}` or `{algorithm: {task: scores}}`. Any other order of the keys needs options."""
    nested = all(isinstance(value, dict) for value in content.values())
    rows = []
    for outer, inner in (content if nested else {path.stem: content}).items():
        for name, scores in inner.items():
            if not isinstance(scores, list) or not scores or {list, dict} & set(map(type, scores)):
                raise UserError(f"{path}: {name}: {_EXPECTED}.")
            for index, value in enumerate(scores):
                if isinstance(value, bool) or number(str(value), ".") is None:
                    raise UserError(f"{path}: {name}: score {index + 1} of {outer} is missing or no number.")
                rows.append((outer, name, index, value))
    names = ["outer", "inner"] if nested and any(map(tasks.find, content)) else ["algorithm", "task"]
    cells = pd.DataFrame(rows, columns=[*names, "seed", "score"], index=range(1, len(rows) + 1))
    return Sheet(path, "JSON of tasks", cells if nested else cells.drop(columns="algorithm"), place="score")
