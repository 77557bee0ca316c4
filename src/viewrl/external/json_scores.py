"""Scores as JSON: records, curves as lists, columns, or rliable's mapping of tasks to scores."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from viewrl.core.errors import UserError
from viewrl.external.column_names import role_of
from viewrl.external.score_text import number
from viewrl.external.sheet import Sheet
from viewrl.external.task_names import TaskNames

_WRAPPERS = ("runs", "results", "data", "records", "scores", "rows", "history", "evaluations")  # keys around records


def read_json(path: Path, text: str, tasks: TaskNames) -> Sheet:
    """Tell the layouts apart by their outermost level."""
    content = _parse(path, text)
    if isinstance(content, dict):
        if {"columns", "data"} <= content.keys() and _is_list_of(content["data"], list):  # pandas' "split"
            return _records(path, [dict(zip(content["columns"], row, strict=False)) for row in content["data"]])
        if len(lists := [key for key, value in content.items() if _is_list_of(value, dict)]) == 1:
            shared = {key: value for key, value in content.items() if not isinstance(value, dict | list)}
            shared |= {} if lists[0] in _WRAPPERS else {"task" if tasks.find(lists[0]) else "algorithm": lists[0]}
            return _records(path, [shared | record for record in content[lists[0]]])
        if lists and len(lists) == len(content):  # records, by algorithm or by task
            role = "task" if any(map(tasks.find, lists)) else "algorithm"
            return _records(path, [{role: key} | record for key in lists for record in content[key]])
        if len(content) == 1 or not any(role_of(key) == "score" for key in content):
            return _by_task(path, content, tasks)
        if all(isinstance(value, dict) for value in content.values()):  # pandas' "columns"
            return _records(path, list(pd.DataFrame(content, dtype=object).to_dict("records")))
        return _records(path, [content])
    if _is_list_of(content, dict):
        return _records(path, content)
    if _is_list_of(content, list) and all(len(row) == 3 and _is_time(row[0]) for row in content):
        return _records(path, [dict(zip(("Wall time", "Step", "Value"), row, strict=True)) for row in content])
    raise UserError(f"{path}: expected a list of records, or a mapping of each task to a list of scores.")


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


def _records(path: Path, records: list[Any]) -> Sheet:
    """A record's lists of steps and scores, such as DreamerV3's `xs` and `ys`, become rows."""
    nested = any(isinstance(value, dict) for value in records[0].values())
    cells = (pd.json_normalize(records, max_level=10) if nested else pd.DataFrame(records, dtype=object)).astype(object)
    cells.index, cells.columns = cells.index + 1, cells.columns.astype(str)
    sheet = Sheet(path, "JSON records", cells, place="record")
    roles = {name: role_of(name) for name in cells.columns}
    lists = sorted((name for name in roles if list in set(map(type, cells[name]))), key=lambda name: not roles[name])
    lengths = cells[lists].map(lambda value: len(value) if isinstance(value, list) else -1)
    for name in lists[1:]:
        if (unequal := lengths[name] != lengths[lists[0]]).any():
            if roles[name]:
                raise sheet.error(f"the lists '{lists[0]}' and '{name}' differ in length.", unequal.idxmax())
            lists.remove(name)
    if any(roles[name] == "step" for name in lists) and "seed" not in roles.values() and len(cells) > 1:
        cells["record"], sheet.fixed = cells.index, {"seed": "record"}
    if any(roles[name] for name in lists):
        sheet.cells, sheet.sparse = cells.explode(lists), True
    # A log of one run, such as DreamerV3's scores.jsonl.
    sheet.one_run = not lists and "step" in roles.values() and not {"algorithm", "task", "seed"} & set(roles.values())
    for name in sheet.cells.columns:
        if {list, dict, bool} & set(map(type, sheet.cells[name])):
            sheet.cells[name] = [str(v) if isinstance(v, list | dict | bool) else v for v in sheet.cells[name]]
    return sheet


def _by_task(path: Path, content: dict[str, Any], tasks: TaskNames) -> Sheet:
    """`{task: scores}`, `{algorithm: {task: scores}}` or `{task: {algorithm: scores}}`. Scores may be keyed by seed."""

    def holds_runs(value: Any) -> bool:
        return not isinstance(value, dict) or all(role_of(key.strip("0123456789") or "seed") == "seed" for key in value)

    nested = not any(map(holds_runs, content.values()))
    task_first = nested and any(map(tasks.find, content))
    rows = []
    for outer, inner in (content if nested else {path.stem: content}).items():
        for name, scores in inner.items():
            algorithm, task = (name, outer) if task_first else (outer, name)
            if not isinstance(scores, list | dict) or not scores or not holds_runs(scores):
                raise UserError(f"{path}: {name}: expected a list with a score for each run.")
            for index, (seed, value) in enumerate(scores.items() if isinstance(scores, dict) else enumerate(scores)):
                if isinstance(value, list):
                    raise UserError(f"{path}: {name}: its lists of lists name no tasks or steps. Write records.")
                if isinstance(value, bool) or number(str(value), ".") is None:
                    raise UserError(f"{path}: {task}: score {index + 1} of {algorithm} is missing or no number.")
                rows.append((algorithm, task, seed, value))
    cells = pd.DataFrame(rows, columns=["algorithm", "task", "seed", "score"], index=range(1, len(rows) + 1))
    return Sheet(path, "JSON of tasks", cells if nested else cells.drop(columns="algorithm"), place="score")
