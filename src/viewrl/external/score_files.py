"""Read anyone's per-run scores or learning curves."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from viewrl.core.errors import UserError
from viewrl.external.score_text import decimal_mark, number, read_text, rows_from_header, step_count

COLUMNS = {  # each one's names, the preferred first; case, spaces and punctuation do not matter
    "algorithm": "label algorithm algo alg agent method model",
    "task": "task env environment game env_id env_name task_name",
    "seed": "seed run trial run_id",
    "score": "score episode_reward return episode_return eval_return eval_reward final_score mean_reward "
    "reward success value",
    "step": "env_steps env_step frame frames step steps timestep timesteps total_timesteps global_step",
}
_log = logging.getLogger(__name__)


@dataclass
class ScoredRun:
    """`points` maps steps to scores; a file without steps has the one key None."""

    algorithm: str
    task: str
    seed: str
    points: dict[int | None, float] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """For messages."""
        return f"{self.algorithm} on {self.task}, seed {self.seed}"

    @property
    def curve(self) -> list[tuple[int, float]]:
        """In order of steps."""
        return sorted((step, score) for step, score in self.points.items() if step is not None)

    def at(self, budget: int, path: Path) -> float:
        """The last evaluation at or before `budget`. A run must not have stopped short of it."""
        if None in self.points:
            return self.points[None]
        steps = [step for step, _ in self.curve]
        interval = max((b - a for a, b in pairwise(steps)), default=0)
        if steps[0] > budget or (steps[-1] < budget and steps[-1] + interval <= budget):
            raise UserError(
                f"{path}: {self.name} has evaluations from step {steps[0]:,} to {steps[-1]:,}, so none stands for "
                f"step {budget:,}. Choose another budget, or remove the run."
            )
        return self.points[max(step for step in steps if step <= budget)]


class _Row(NamedTuple):
    place: str
    algorithm: str
    task: str
    seed: str | None
    step: int | None
    score: float


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _task_key(name: str) -> str:
    """The same for dmc/ball_in_cup-catch and cup_catch, or for atari/pong, ALE/Pong-v5 and PongNoFrameskip-v4."""
    bare = re.sub(
        r"(?i)^(dmc|dm_control|atari)[_-]|(noframeskip|deterministic)?-v\d+(-goal-\w+)?$", "", name.rpartition("/")[2]
    )
    return _plain(bare).removeprefix("ballin")


def read_scores(path: Path, known_tasks: Iterable[str] = ()) -> list[ScoredRun]:
    """From a table, or from JSON of task to scores. A task is spelt as in `known_tasks`, if it is among them."""
    text = read_text(path)
    rows = _json_rows(text, path) if text.lstrip()[:1] == "{" else _table_rows(text, path)
    tasks = {_task_key(task): task for task in known_tasks}
    spellings: dict[str, str] = {}
    runs: dict[tuple[str, str, str], ScoredRun] = {}
    places: dict[tuple[Any, ...], str] = {}
    counts: Counter[tuple[Any, ...]] = Counter()
    for row in rows:
        if row.task not in spellings:  # versions of a task that viewrl does not know stay apart
            key = _task_key(row.task)
            spellings[row.task] = tasks[key] if key in tasks else tasks.setdefault("?" + _plain(row.task), row.task)
        algorithm, task = spellings.setdefault("\0" + row.algorithm.casefold(), row.algorithm), spellings[row.task]
        counts[algorithm, task, row.step] += 1
        names = (algorithm, task, row.seed or str(counts[algorithm, task, row.step]))
        run = runs.setdefault(names, ScoredRun(*names))
        if (first := places.setdefault((*names, row.step), row.place)) != row.place:
            if run.points[row.step] != row.score:
                raise UserError(f"{path}, {row.place}: duplicate of {run.name} ({first}) with another score. Keep one.")
            _log.warning("viewrl: %s, %s: duplicate of %s (%s), counted once", path, row.place, run.name, first)
        run.points[row.step] = row.score
    if not runs:
        raise UserError(f"{path}: there is no score in it.")
    return list(runs.values())


def _columns(header: list[str]) -> dict[str, int]:
    names = [_plain(cell) for cell in header]
    found = {
        role: [names.index(_plain(n)) for n in known.split() if _plain(n) in names] for role, known in COLUMNS.items()
    }
    return {role: indices[0] for role, indices in found.items() if indices}


def _table_rows(text: str, path: Path) -> Iterator[_Row]:
    if not (lines := list(rows_from_header(text, lambda cells: {"task", "score"} <= _columns(cells).keys(), path))):
        raise UserError(f"{path}: no header row names a task and a score column. Use: algorithm, task, seed, score.")
    header, columns = lines[0][1], _columns(lines[0][1])
    for role, index in columns.items():
        if [_plain(cell) for cell in header].count(_plain(header[index])) > 1:
            raise UserError(f"{path}, line {lines[0][0]}: two {role} columns are called '{header[index]}'. Keep one.")
    records = []
    for line, cells in lines[1:]:
        if cells == header or (cells[0].startswith("#") and not any(cells[len(header) - 1 :])):
            continue  # files that were joined, or a comment
        if any(cells[len(header) :]):
            raise UserError(f"{path}, line {line}: more cells than the header has. Quote numbers with a decimal comma.")
        record = {role: cells[index] if index < len(cells) else "" for role, index in columns.items()}
        if empty := [role for role, cell in record.items() if not cell]:
            about = ", ".join(filter(None, record.values()))
            raise UserError(f"{path}, line {line}: the {empty[0]} is missing ({about}). Fill it in, or remove the row.")
        records.append((f"line {line}", record))
    # 1,234 is a decimal where commas do not separate the cells.
    mark = decimal_mark([record["score"] for _, record in records])
    if mark is None and re.search(r'"\s*[-+]?\d+,\d{3}\s*"\s*,|,\s*"[-+]?\d+,\d{3}"', text):
        raise UserError(
            f"{path}: in scores such as 1,234 the comma may mark decimals or thousands. Write 1.234 or 1234."
        )
    for place, record in records:
        score, step = number(record["score"], mark or ","), step_count(record["step"]) if "step" in record else None
        if score is None or ("step" in record and step is None):
            role = "score" if score is None else "step"
            raise UserError(
                f"{path}, {place}: the {role} '{record[role]}' is missing or no number. Correct or remove the row."
            )
        seed = re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", record["seed"]) if "seed" in record else None
        yield _Row(place, record.get("algorithm", path.stem), record["task"], seed, step, score)


def _json_rows(text: str, path: Path) -> Iterator[_Row]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
            raise UserError(f"{path}: duplicate key '{repeated[0]}'. Keep one.")
        return dict(pairs)

    try:
        content = json.loads(text, object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not valid JSON: {error}.") from None
    nested = all(isinstance(value, dict) for value in content.values())
    for algorithm, tasks in (content if nested else {path.stem: content}).items():
        for task, scores in tasks.items():
            if not isinstance(scores, list) or not scores:
                raise UserError(f"{path}: {task}: expected a list with a score for each run.")
            for index, value in enumerate(scores):
                if isinstance(value, bool) or (score := number(str(value), ".")) is None:
                    raise UserError(f"{path}: {task}: score {index + 1} of {algorithm} is missing or no number.")
                yield _Row(f"{task}, score {index + 1}", algorithm, task, str(index), None, score)
