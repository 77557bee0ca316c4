"""What the readers know about tasks."""

from collections.abc import Callable
from dataclasses import dataclass, field

from viewrl.external.options import Quantity
from viewrl.external.task_names import TaskNames


@dataclass(frozen=True)
class Scoring:
    """How viewrl scores one task."""

    metric: Quantity = "return"
    bounds: tuple[float, float] | None = None  # the values of the metric that are normalised to 0 and to 1
    return_range: tuple[float, float] | None = None  # that no episode's return can leave


@dataclass(frozen=True)
class Vocabulary:
    """Given by the caller, since the catalog lies above the readers."""

    tasks: TaskNames = field(default_factory=TaskNames)
    scoring: Callable[[str], Scoring] = lambda task: Scoring()
