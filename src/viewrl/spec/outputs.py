"""The names of an experiment's tables and figures."""

from pathlib import Path

FORMATS = ("png", "pdf")


def table_path(root: Path, experiment: str, kind: str) -> Path:
    """`root` is `RESULTS/SCALE`."""
    return root / "tables" / f"{experiment}-{kind}.csv"


def figure_paths(root: Path, experiment: str, kind: str) -> list[Path]:
    """One path per format."""
    return [root / "figures" / f"{experiment}-{kind}.{suffix}" for suffix in FORMATS]
