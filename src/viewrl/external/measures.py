"""Check what a run's scores measure, and convert between a suite's raw metric and its normalised score."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from viewrl.core.errors import UserError
from viewrl.external.options import Options
from viewrl.external.score_files import ScoredRun
from viewrl.external.vocabulary import Scoring, Vocabulary

NAMES = {
    "return": "return",
    "success": "success rate",
    "final_success": "success rate at the last step",
    "normalized": "normalised score",
}
_ROUNDING = 1e-6  # of a range's width


def range_fault(run: ScoredRun, scoring: Scoring) -> str:
    """Say which score cannot be a value of the run's quantity, or of the suite's metric if the file names none."""
    quantity = run.quantity or scoring.metric
    limits = scoring.return_range if quantity == "return" else (0, 1)
    if quantity == "normalized":
        bounded = scoring.metric != "return" or (scoring.bounds is not None and scoring.bounds == scoring.return_range)
        limits = (0, 1) if bounded else None
    if limits is None:
        return ""
    slack = _ROUNDING * (limits[1] - limits[0])
    for score in (max(run.scores), min(run.scores)):
        if not limits[0] - slack <= score <= limits[1] + slack:
            return (
                f"{run.file}: {run.name} has the score {score:g}, but a {NAMES[quantity]} on this task lies between "
                f"{limits[0]:g} and {limits[1]:g}"
            )
    return ""


def check_comparable(runs: Sequence[ScoredRun], vocabulary: Vocabulary, options: Options) -> None:
    """Refuse scores that are neither their suite's metric nor its normalised form."""
    for run in runs:
        scoring = vocabulary.scoring(run.task)
        if run.quantity not in ("", "normalized", scoring.metric):
            raise UserError(
                f"{run.file}: {run.name} has a {NAMES[run.quantity]}, but this task is scored by its "
                f"{NAMES[scoring.metric]}. If a column holds that, name it with "
                f"{options.show('column', 'score=NAME')}; if this one does, add "
                f"{options.show('quantity', scoring.metric)}."
            )
        if fault := range_fault(run, scoring):
            raise UserError(
                f"{fault}. Name the right column with {options.show('column', 'score=NAME')}, or add "
                f"{options.show('percent')} if these are percentages."
            )
    if not options.quantity:
        _refuse_normalized_as_raw(runs, vocabulary, options)


def _refuse_normalized_as_raw(runs: Iterable[ScoredRun], vocabulary: Vocabulary, options: Options) -> None:
    """An algorithm whose scores are tiny fractions on every task that counts in hundreds was normalised already."""
    suspects: dict[tuple[str, str], ScoredRun] = {}
    cleared: set[tuple[str, str]] = set()
    for run in runs:
        low, high = vocabulary.scoring(run.task).bounds or (0, 0)
        if high - low < 100 or run.quantity == "normalized" or (run.file, run.algorithm) in cleared:
            continue
        if max(map(abs, run.scores)) > max(1, low / 10):
            cleared.add((run.file, run.algorithm))
        elif any(score % 1 for score in run.scores):
            suspects.setdefault((run.file, run.algorithm), run)
    for key, run in suspects.items():
        if key not in cleared:
            raise UserError(
                f"{run.file}: the scores of {run.algorithm}, such as {max(run.scores):g} on {run.task}, look "
                f"normalised already. Add {options.show('quantity', 'normalized')} if they are, or "
                f"{options.show('quantity', 'return')} if they are raw."
            )


def in_raw_units(run: ScoredRun, scoring: Scoring) -> ScoredRun:
    """The run with its scores as values of the suite's metric. It must have passed `check_comparable`."""
    if run.quantity != "normalized":
        return replace(run, quantity=scoring.metric)
    if scoring.bounds is None:
        raise UserError(f"{run.file}: its scores are normalised, but no reference scores are known for {run.task}.")
    low, high = scoring.bounds
    return replace(run, quantity=scoring.metric, scores=[low + score * (high - low) for score in run.scores])


def training_notes(runs: Iterable[ScoredRun]) -> list[str]:
    """Name the algorithms that are scored by their training episodes."""
    algorithms = dict.fromkeys(run.algorithm for run in runs if run.episodes == "training")
    return [f"the scores of {name} are of training episodes, and not of an evaluation" for name in algorithms]
