"""Turn one sheet into tidy rows: algorithm, task, seed, step, score, and what the score measures."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from viewrl.external.column_names import counts_iterations, episodes_of, is_summary, meaning
from viewrl.external.files import some
from viewrl.external.numbers import scores_of, steps_of
from viewrl.external.options import Options, Role
from viewrl.external.other_columns import check_other_columns
from viewrl.external.roles import Layout, choose_score, matching
from viewrl.external.score_text import clean, number, plain, words
from viewrl.external.sheet import Sheet, each
from viewrl.external.vocabulary import Vocabulary

COLUMNS = ["algorithm", "task", "seed", "step", "score", "quantity", "episodes", "position"]
_LAST_ROWS = 10_000  # in which to look for a summary that no role's column names
_EPISODE_COLUMNS = {"episode", "evalepisode", "episodeid", "episodeindex", "episodeidx", "ep"}


@dataclass
class Reading:
    """How one file was read."""

    file: str
    format: str
    columns: dict[str, str] = field(default_factory=dict)  # by role, the column
    given: dict[str, str] = field(default_factory=dict)  # by role without a column, "the path" or "an option"
    unused: list[str] = field(default_factory=list)
    details: list[str] = field(default_factory=list)
    tasks: dict[str, str] = field(default_factory=dict)  # the file's spelling, and viewrl's
    step_unit: str = ""  # "agent steps" or "iterations" if the steps are known not to be simulator steps


def unify_spellings(rows: pd.DataFrame) -> None:
    """Give one name to algorithms that differ only in case, and to tasks that differ only in case or punctuation."""
    for column, key in (("algorithm", str.casefold), ("task", lambda name: plain(name) or name)):
        names = rows[column].unique()
        first = {key(name): name for name in reversed(names)}
        if len(first) < len(names):
            rows[column] = rows[column].map({name: first[key(name)] for name in names}).to_numpy()


class Tidier:
    """The steps from a sheet to its tidy rows. Those so far stay aligned with the sheet's cells."""

    def __init__(self, sheet: Sheet, layout: Layout, options: Options, vocabulary: Vocabulary) -> None:
        self.sheet, self.layout, self.options, self.vocabulary = sheet, layout, options, vocabulary
        self.rows = pd.DataFrame(index=sheet.cells.index)
        self.reading = Reading(str(sheet.path), sheet.format, details=sheet.details)
        self.used = {column for columns in layout.roles.values() for column in columns}
        self.used |= {layout.metric or "", layout.value or "", layout.domain or "", *layout.scores}

    def tidy(self, given: Mapping[Role, str]) -> pd.DataFrame:
        """`given` has the algorithm and the task where no column does, and a name for runs without a seed."""
        self._name_rows(given)
        self._prefer_evaluation()
        if self.rows.empty:
            return pd.DataFrame(columns=COLUMNS)
        self._read_scores()
        self._read_steps()
        self._check_other_columns()
        self.rows["position"] = np.arange(len(self.rows))
        self._average_episodes()
        if "seed" not in self.rows:
            self._number_runs(given["seed"])
        original = {new: old for old, new in self.sheet.renamed.items()}
        columns = {role: "+".join(columns) for role, columns in self.layout.roles.items()} | self.reading.columns
        self.reading.columns = {role: original.get(name, name) for role, name in columns.items()}
        return self.rows.reindex(columns=COLUMNS)

    def _keep(self, wanted: "pd.Series[bool]") -> None:
        if not wanted.all():
            self.sheet.keep(wanted)
            self.rows = self.rows[wanted.to_numpy()].copy()

    def _name_rows(self, given: Mapping[Role, str]) -> None:
        """Fill in algorithm, task and seed, and leave out the rows that sum up others or that are not asked for."""
        named: list[Role] = [role for role in ("algorithm", "task", "seed") if role in self.layout.roles]
        for role in named:
            first, *others = (self.sheet.text(column) for column in self.layout.roles[role])
            for other in others:
                first = first + ("-" if role == "task" else " ") + other
            self.rows[role] = first.to_numpy()
        self._drop_summaries(named)
        for role in named:
            if (empty := np.flatnonzero(self.rows[role] == "")).size:
                raise self._missing(role, empty[0])
        if self.layout.domain and "task" not in given:
            self._join_domains(self.layout.domain)
        for role in given.keys() - {"seed"}:
            self.rows[role] = given[role]
        if "seed" in named:
            self.rows["seed"] = each(
                self.rows["seed"], lambda seed: re.sub(r"^(?:seed ?)?0*(\d+)([.,]0+)?$", r"\1", seed)
            )
        self._select()
        if "seed" in named:
            self._note_odd_seeds()
        self.reading.tasks = {name: self.vocabulary.tasks.spell(name) for name in self.rows["task"].unique()}
        self.rows["task"] = each(self.rows["task"], self.reading.tasks.__getitem__).to_numpy()
        unify_spellings(self.rows)

    def _note_odd_seeds(self) -> None:
        """A word among numbers may be a summary in another language."""
        seeds = self.rows["seed"].unique()
        if 0 < len(odd := [seed for seed in seeds if not any(map(str.isdecimal, seed))]) <= len(seeds) / 2:
            self.sheet.notes.append(f"rows whose seed is {some(odd)} count as runs. If they sum up runs, remove them")

    def _select(self) -> None:
        """Apply `--where` to the algorithm, the task and the seed. A task matches in any spelling."""
        spell = self.vocabulary.tasks.spell
        for role in [role for role in self.options.where if role in ("algorithm", "task", "seed")]:
            if role not in self.rows:
                raise self.sheet.error(f"{self.options.show('where', f'{role}=...')}: it has no {role} column.")
            patterns = self.options.where[role]
            wanted = matching(self.rows[role], patterns)
            if role == "task":
                wanted |= matching(each(self.rows[role], spell), [*patterns, *map(spell, patterns)]).to_numpy()
            self._keep(wanted)

    def _missing(self, role: str, position: int) -> Exception:
        about = ", ".join(filter(None, map(clean, self.sheet.cells.iloc[position, :8])))
        message = f"the {role} is missing ({about[:200]}). Fill it in, or remove the row."
        return self.sheet.error(message, self.rows.index[position])

    def _drop_summaries(self, named: list[Role]) -> None:
        tests = {
            "algorithm": lambda name: is_summary(name) and all(map(is_summary, words(name))) and plain(name) != "max",
            "task": lambda name: is_summary(name) and not self.vocabulary.tasks.find(name),
            "seed": lambda name: not name.isdecimal() and is_summary(name) and not re.search(r"[-_]s?\d+$", name),
        }
        for role in named:
            if (summaries := each(self.rows[role], tests[role], bool)).any():
                names = some(self.rows[role][summaries.to_numpy()].unique())
                self.sheet.notes.append(f"rows whose {role} is {names} sum up other rows, and are left out")
                self._keep(~summaries)
        # A summary's name may also stand in a first column that otherwise holds numbers, such as an index.
        first = self.sheet.cells.columns[0]
        if len(self.rows) and number(clean(self.sheet.cells[first].iloc[0]), ".") is not None:
            last = self.sheet.cells[first].iloc[-_LAST_ROWS:]
            if names := some(name for name in last.unique() if is_summary(clean(name))):
                self.sheet.notes.append(f"the rows called {names} sum up other rows, and are left out")
                self._keep(~each(self.sheet.cells[first], lambda cell: is_summary(clean(cell)), bool))

    def _join_domains(self, column: str) -> None:
        """`walker` and `walk` make walker-walk. A domain that adds nothing, as `dmc` to `walker_walk`, is left off."""
        pairs = [*zip(self.sheet.text(column), self.rows["task"], strict=True)]
        distinct, find = set(pairs), self.vocabulary.tasks.find
        domains = Counter(task for _, task in distinct)
        one_domain = len({domain for domain, _ in distinct}) == 1

        def join(domain: str, task: str) -> str:
            if known := [name for name in (f"{domain}-{task}", f"{task}-{domain}") if domain and find(name)]:
                return known[0]
            match = find(task)
            alone = domains[task] == 1 and (match.sure if match else one_domain or plain(domain) in plain(task))
            return task if alone or not domain else f"{domain}-{task}"

        joined = {pair: join(*pair) for pair in distinct}
        self.rows["task"] = [joined[pair] for pair in pairs]
        self.layout.roles["task"].insert(0, column)

    def _other_columns(self) -> list[str]:
        ignored = set(map(plain, self.options.ignore))
        return [c for c in self.sheet.cells.columns if c not in self.used and plain(c) not in ignored and c[:1] != "@"]

    def _prefer_evaluation(self) -> None:
        """A column such as `mode` may say which rows are of evaluation and which of training."""
        self.rows["episodes"] = ""
        for column in self._other_columns() if len(self.rows) else ():
            if not episodes_of(clean(self.sheet.cells[column].iloc[0])):
                continue
            values = self.sheet.text(column).unique()
            kinds = [episodes_of(value) for value in values if len(words(value)) == 1]
            if all(kinds) and len(set(kinds)) == len(values):
                self.used.add(column)
                self.rows["episodes"] = each(self.sheet.text(column), episodes_of).to_numpy()
                evaluation = self.rows["episodes"] == "evaluation"
                any_evaluation = evaluation.groupby([self.rows[c].to_numpy() for c in ("algorithm", "task")])
                self._keep(evaluation | ~any_evaluation.transform("any").to_numpy())
                self.sheet.details.append(f"by the column {column}, evaluation is used wherever there is any")
                return

    def _read_scores(self) -> None:
        sheet, layout, options = self.sheet, self.layout, self.options
        wanted = each(self.rows["task"], lambda task: options.quantity or self.vocabulary.scoring(task).metric)
        metric = sheet.text(layout.metric).to_numpy() if layout.metric else None
        names, cells = np.full(len(wanted), "", dtype=object), np.full(len(wanted), "", dtype=object)
        for quantity in wanted.unique():
            rows = (wanted == quantity).to_numpy()
            if metric is not None:
                present = [name for name in layout.scores if (metric[rows] == name).any()]
            else:
                present = [name for name in layout.scores if any(map(clean, sheet.cells[name].to_numpy()[rows]))]
            name = choose_score(sheet, present or layout.scores, quantity, options)
            names[rows], cells[rows] = name, sheet.cells[layout.value or name].to_numpy()[rows]
        self.rows["name"], self.rows["score"] = names, cells
        chosen = [*pd.unique(names)]
        self.reading.columns["score"] = ", ".join(chosen)
        self.reading.unused = [name for name in layout.scores if name not in chosen]
        if metric is not None:
            if layout.value != "@value":
                self.sheet.details.append(
                    f"'{layout.metric}' names each row's measurement, and '{layout.value}' has it"
                )
            self._drop_points(pd.Series(metric == names))
        self._drop_blanks()
        self.rows["score"], percent_signs = scores_of(sheet, self.rows["score"], options)
        self._describe_scores(percent_signs)

    def _drop_points(self, wanted: "pd.Series[bool]") -> None:
        """Leave out rows, but never a whole run."""
        runs = [self.rows[role].to_numpy() for role in ("algorithm", "task", "seed") if role in self.rows]
        if (lost := np.flatnonzero(~wanted.groupby(runs).transform("any"))).size:
            raise self._missing("score", lost[0])
        self._keep(wanted)

    def _drop_blanks(self) -> None:
        """In a log of several measurements, the score need not have been logged at every step."""
        cells = self.rows["score"].to_numpy()
        if not (blank := pd.isna(cells) | (cells == "")).any():
            return
        others = [*self._other_columns(), *(name for name in self.reading.unused if name in self.sheet.cells)]
        logged_else = self.sheet.cells[others][blank].map(clean).ne("").any(axis=1).to_numpy()
        unexplained = np.flatnonzero(blank)
        if "step" in self.layout.roles:
            unexplained = unexplained[~(logged_else | self.sheet.sparse)]
        if unexplained.size:
            raise self._missing("score", unexplained[0])
        self._drop_points(pd.Series(~blank))
        self.sheet.notes.append(f"steps without a score are left out ({blank.sum():,} of {len(blank):,})")

    def _describe_scores(self, percent_signs: bool) -> None:
        """Fill in what each score measures. A percentage of no stated quantity is a normalised score."""
        names, options = self.rows.pop("name"), self.options
        percent = each(names, lambda name: options.percent or meaning(name).percent, bool).to_numpy()
        if percent.any() and not percent_signs:
            self.rows["score"] = self.rows["score"].to_numpy() / np.where(percent, 100, 1)
            self.sheet.details.append("the scores are percentages, and are divided by 100")
        unstated = "normalized" if percent_signs or percent.any() else ""
        self.rows["quantity"] = each(names, lambda n: options.quantity or meaning(n).quantity or unstated).to_numpy()
        if self.rows["episodes"].iloc[0] == "":
            self.rows["episodes"] = each(names, episodes_of).to_numpy()

    def _read_steps(self) -> None:
        if "step" not in self.layout.roles:
            return
        column = self.layout.roles["step"][0]
        self.rows["step"] = steps_of(self.sheet, column, self.options).to_numpy()
        if self.options.step_size:
            self.sheet.details.append(f"each of its steps is {self.options.step_size:,} simulator steps")
        elif self.sheet.agent_steps or "agent" in words(column):
            self.reading.step_unit = "agent steps"
        elif counts_iterations(column) or plain(column) in {"episodes", *_EPISODE_COLUMNS}:
            self.reading.step_unit = "iterations"

    def _check_other_columns(self) -> None:
        keys = [role for role in ("algorithm", "task", "seed", "step") if role in self.rows]
        episode = next((column for column in self._other_columns() if plain(column) in _EPISODE_COLUMNS), None)
        if episode and len(keys) == 4 and "episode" not in self.layout.roles and self.rows.duplicated(keys).any():
            self.layout.roles["episode"] = [episode]
            self.used.add(episode)
        if others := self._other_columns():
            rows = self.rows[keys].assign(seed="") if self.sheet.one_run else self.rows[keys]
            check_other_columns(self.sheet, rows, others, self.options)
        unused = (c for c in self.sheet.cells.columns if c not in self.used and c[:1] != "@")
        self.reading.unused += unused

    def _average_episodes(self) -> None:
        """Several episodes at one step make one score: those of an `episode` column, of one record or of one log."""
        rows, sheet = self.rows, self.sheet
        keys: list[Any] = [rows[role].to_numpy() for role in ("algorithm", "task", "seed", "step") if role in rows]
        if "episode" in self.layout.roles:
            # Each repetition of an episode's number stays a row of its own, to be found as a duplicate or another run.
            episodes = sheet.text(self.layout.roles["episode"][0]).to_numpy()
            keys.append(rows.groupby([*keys, episodes]).cumcount().to_numpy())
        elif sheet.place == "record" and sheet.sparse and "step" in rows and "seed" in rows:
            keys.append(rows.index.to_numpy())
        elif not sheet.one_run or "step" not in rows:
            return
        groups = rows.groupby(keys, sort=False)
        if groups.ngroups < len(rows):
            means, first = groups["score"].transform("mean").to_numpy(), groups.cumcount().to_numpy() == 0
            self.rows = rows.assign(score=means)[first].copy()
            sheet.notes.append("where a run has several episodes at one step, their mean is its score")

    def _number_runs(self, name: str) -> None:
        """Without a seed column, the nth row of an algorithm, task and step belongs to the nth run."""
        rows = self.rows
        numbers = rows.groupby([role for role in ("algorithm", "task", "step") if role in rows]).cumcount() + 1
        several = numbers.max() > 1
        if "step" not in rows:
            self.sheet.details.append("with no seed column, each row is a run")
        elif several or (rows.groupby(["algorithm", "task"])["step"].diff() < 0).any():
            self.sheet.notes.append(
                "it has no seed column, so the nth row with each step counts for the nth run. "
                f"If a column tells its runs apart, add {self.options.show('column', 'seed=NAME')}"
            )
        elif not self.sheet.one_run:
            self.sheet.details.append("with no seed column, the rows of an algorithm and a task are one run's curve")
        rows["seed"] = each(numbers, lambda n: f"{name} {n}".strip() if several or not name else name).to_numpy()
