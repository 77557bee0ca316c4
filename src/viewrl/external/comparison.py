"""One score for each run, at one step and of one quantity, for `viewrl stats` to aggregate."""

from collections.abc import Sequence
from dataclasses import dataclass

from viewrl.core.errors import UserError
from viewrl.external.files import some
from viewrl.external.measures import NAMES, check_comparable, range_fault, training_notes
from viewrl.external.options import Options
from viewrl.external.score_files import ScoredRun, shortfall_notes
from viewrl.external.score_text import step_count
from viewrl.external.vocabulary import Vocabulary

Scores = dict[str, dict[str, list[float]]]  # by algorithm and task


@dataclass(frozen=True)
class Comparison:
    """Scores that are alike."""

    scores: Scores
    quantity: str | None  # None if no file says
    step: int | None  # None for final scores
    has_gap: bool  # the optimality gap is the distance to 1, which means nothing for raw returns
    notes: list[str]

    @property
    def caption(self) -> str:
        """What the numbers are."""
        what = f"Each run's {NAMES.get(self.quantity or '', 'score')}"
        when = "" if self.step is None else f" at step {self.step:,}"
        gap = "" if self.has_gap else " Raw scores have no optimality gap; see --normalize and --quantity."
        return f"{what}{when}.{gap}"


def compare(
    runs: Sequence[ScoredRun], vocabulary: Vocabulary, options: Options, *, at: str | None, normalize: bool
) -> Comparison:
    """Refuse what is unlike, and note what makes the algorithms less comparable."""
    step, notes = _step(runs, at), training_notes(runs)
    if normalize:
        _check_references(runs, vocabulary, options)
        check_comparable(runs, vocabulary, options)
        quantity: str | None = "normalized"
    else:
        quantity = _one_quantity(runs, options)
        faults = (range_fault(run, vocabulary.scoring(run.task)) for run in runs)
        notes += [fault] if (fault := next(filter(None, faults), "")) else []
    scores: Scores = {}
    for run in runs:
        value = run.at(step or 0)
        if normalize and run.quantity != "normalized" and (bounds := vocabulary.scoring(run.task).bounds):
            value = (value - bounds[0]) / (bounds[1] - bounds[0])
        scores.setdefault(run.algorithm, {}).setdefault(run.task, []).append(value)
    if step is not None:
        notes += shortfall_notes(runs, step)
        if final := dict.fromkeys(run.algorithm for run in runs if not run.steps):
            notes.append(f"the scores of {some(final)} come without a step, and are taken to be for step {step:,}")
    highest = max(max(values) for tasks in scores.values() for values in tasks.values())
    has_gap = quantity == "normalized" or (quantity in ("success", "final_success") and highest <= 1)
    return Comparison(scores, quantity, step, has_gap, notes + _coverage_notes(scores))


def _step(runs: Sequence[ScoredRun], given: str | None) -> int | None:
    curves = [run for run in runs if run.steps]
    if given is not None:
        if not curves:
            raise UserError(
                f"--at: {runs[0].file} has no column of steps. Leave --at out, or name one with --column step=NAME."
            )
        if (step := step_count(given.strip())) is None:
            raise UserError(f"--at: '{given}' is no number of steps. Write 100000 or 100k.")
        return step
    if not curves:
        return None
    last = max(run.steps[-1] for run in curves)
    for run in curves:
        # Curves that are logged at the ends of episodes differ by less than one interval.
        if run.position(last) is None or last - run.steps[-1] == run.interval > 0:
            first = min(run.steps[-1] for run in curves)
            raise UserError(f"{run.file}: the runs end at different steps, {first:,} to {last:,}. Add --at STEP.")
    return last


def _check_references(runs: Sequence[ScoredRun], vocabulary: Vocabulary, options: Options) -> None:
    tasks = dict.fromkeys(run.task for run in runs if run.quantity != "normalized")
    if unknown := [f"'{task}'" for task in tasks if vocabulary.scoring(task).bounds is None]:
        raise UserError(
            f"--normalize: no reference scores are known for {some(unknown)}. Keep only a suite's tasks, as in "
            f"{options.show('where', 'task=dmc/*')}; name the task with {options.show('task', 'NAME')}; or normalise "
            "the file yourself."
        )


def _one_quantity(runs: Sequence[ScoredRun], options: Options) -> str | None:
    examples = {run.quantity: run for run in reversed(runs) if run.quantity}
    if len(examples) > 1:
        one, other = [*examples.values()][:2]
        raise UserError(
            f"{one.file}: {one.name} has a {NAMES[one.quantity]}, but {other.name} in {other.file} has a "
            f"{NAMES[other.quantity]}, and the two cannot be aggregated as they are. Add --normalize, choose one "
            f"column with {options.show('column', 'score=NAME')}, or keep some tasks with "
            f"{options.show('where', 'task=PATTERN')}."
        )
    return next(iter(examples), None)


def _coverage_notes(scores: Scores) -> list[str]:
    notes, all_tasks = [], {task for tasks in scores.values() for task in tasks}
    for algorithm, tasks in scores.items():
        if lacking := sorted(all_tasks - tasks.keys()):
            notes.append(f"{algorithm} has no run on {some(lacking, 10)}, so it cannot be compared with the others")
        counts = {task: len(values) for task, values in tasks.items()}
        most = max(counts.values())
        if fewer := [f"{count} on {task}" for task, count in counts.items() if count < most]:
            notes.append(f"{algorithm} has unequal numbers of seeds ({some(fewer, 10)}); all runs are used")
        if min(counts.values()) < 2:
            notes.append(f"{algorithm} has a task with one run, so it gets no intervals")
    return notes
