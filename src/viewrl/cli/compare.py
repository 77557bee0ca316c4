"""Put finished runs beside reference runs of the same task and settings."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from statistics import fmean

from viewrl.core.errors import UserError
from viewrl.core.text import table
from viewrl.runs.folder import RunFolder, read_json
from viewrl.runs.spec import RunSpec


def configure(parser: ArgumentParser) -> None:
    """Add the arguments."""
    parser.add_argument("results", nargs="?", type=Path, default=Path("results"), help="default: results")
    parser.add_argument("--against", type=Path, default=Path("reference"), metavar="DIR", help="default: reference")


def run(arguments: Namespace) -> int:
    """Print each run's last return, and the reference's over its seeds."""
    own, references = _returns(arguments.results), _returns(arguments.against)
    alike: dict[str, dict[int, float]] = {}
    for spec, value in references:
        alike.setdefault(spec.changed(seed=0).id, {})[spec.seed] = value
    rows = [
        [spec.name, spec.id, f"{value:.1f}", *_beside(value, spec.seed, alike.get(spec.changed(seed=0).id, {}))]
        for spec, value in own
    ]
    print(table(["run", "id", "return", "reference", "seeds", "same seed", ""], rows))
    print("\nBy chance alone, a new seed falls outside the range of n others in 2 of n + 1 cases.")
    return 0


def _returns(root: Path) -> list[tuple[RunSpec, float]]:
    done = []
    for path in sorted(root.rglob("result.json")):
        folder = RunFolder(path.parent)
        if folder.spec.exists() and (result := read_json(path))["status"] == "done":
            done.append((folder.read_spec(), result["score"]))
    if not done:
        raise UserError(f"{root}: there is no finished run in it. Give a study's results folder, or a run's.")
    return done


def _beside(value: float, seed: int, seeds: dict[int, float]) -> list[str]:
    if not seeds:
        return ["-", "0", "-", "no reference has these settings"]
    low, high = min(seeds.values()), max(seeds.values())
    place = "below the range" if value < low else "above the range" if value > high else "within the range"
    return [
        f"{fmean(seeds.values()):.1f} ({low:.1f} to {high:.1f})",
        str(len(seeds)),
        f"{seeds[seed]:.1f}" if seed in seeds else "-",
        "equal" if seeds.get(seed) == value else place,
    ]
