"""What the readers know about tasks and algorithms."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from viewrl.external.options import Quantity
from viewrl.external.score_text import plain
from viewrl.external.task_names import TaskNames

_REFERENCE_AGENTS = {"human", "random", "ours"}  # columns of papers' tables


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
    algorithms: Collection[str] = ()  # in lower case, with letters and digits only

    def is_algorithm(self, name: str) -> bool:
        """Whether viewrl has an algorithm of this name, or papers' tables usually do."""
        return plain(name) in self.algorithms or plain(name) in _REFERENCE_AGENTS
