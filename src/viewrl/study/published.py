"""Scores that papers have published, to stand beside ours."""

from pathlib import Path

from viewrl.core.errors import UserError, suggest
from viewrl.core.schema import Count, Model, validate
from viewrl.core.yaml_io import read_yaml


class Published(Model):
    """One algorithm's mean score per task at one budget, all from one source."""

    algorithm: str
    steps: Count
    source: str
    scores: list[float | None]


class PublishedFile(Model):
    """`config/published/SUITE.yaml`. Each row's scores are in the order of `tasks`."""

    sources: dict[str, str]
    tasks: list[str]
    rows: list[Published]


def read_published(root: Path, suite: str, wanted: dict[str, str], where: str) -> PublishedFile:
    """The rows of some algorithms, each from the source that `wanted` names for it."""
    file = validate(PublishedFile, read_yaml(path := root / "published" / f"{suite}.yaml"), str(path))
    for index, row in enumerate(file.rows):
        if len(row.scores) != len(file.tasks) or row.source not in file.sources:
            raise UserError(f"{path}: rows.{index}: it needs a score or null for each task, and a listed source.")
    for algorithm, source in wanted.items():
        if not (sources := {row.source for row in file.rows if row.algorithm == algorithm}):
            raise UserError(
                f"{where}: {path} has no '{algorithm}'. {suggest(algorithm, {r.algorithm for r in file.rows})}"
            )
        if source not in sources:
            raise UserError(f"{where}.{algorithm}: {path} does not have it from '{source}'. {suggest(source, sources)}")
    rows = [
        row for name, source in wanted.items() for row in file.rows if (row.algorithm, row.source) == (name, source)
    ]
    return file.model_copy(update={"rows": rows})
