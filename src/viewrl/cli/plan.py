"""List the runs of some experiments, with the memory, disk and time that they will take."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from viewrl.spec.cost import estimate
from viewrl.spec.run import SCALES
from viewrl.spec.study import Study
from viewrl.spec.text import table


def configure(parser: ArgumentParser) -> None:
    """Add the arguments."""
    parser.add_argument("experiments", nargs="*", help="names, groups or YAML files; default: as in config/config.yaml")
    parser.add_argument("--scale", choices=SCALES, help="default: as in config/config.yaml")
    parser.add_argument("--results", metavar="DIR", help="where to look for finished runs")
    parser.add_argument("--json", action="store_true", help="print every run as JSON")


def run(arguments: Namespace) -> int:
    """Print a row per arm and task, or JSON."""
    given = {"experiments": ",".join(arguments.experiments), "scale": arguments.scale, "results": arguments.results}
    study = Study({"command line": {key: value for key, value in given.items() if value}})
    labels = {member.run.id: member.label for e in study.experiments.values() for member in e.members}
    runs: list[dict[str, Any]] = [
        {"id": spec.id, "label": labels[spec.id], **spec.model_dump(exclude={"settings"}), "steps": spec.settings.steps}
        | {"folder": str(study.folders[spec.id].path), "ended": study.folders[spec.id].ended}
        | asdict(estimate(spec))
        for spec in study.runs.values()
    ]
    print(json.dumps({"runs": runs}, indent=1) if arguments.json else _describe(runs))
    return 0


def _describe(runs: list[dict[str, Any]]) -> str:
    arms: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for entry in runs:
        arms.setdefault((entry["task"], entry["label"], entry["steps"]), []).append(entry)
    rows = [
        [*key, len(same), *(f"{same[0][name]:.3g}" for name in ("cpu_hours", "gpu_hours"))]
        + [same[0][name] for name in ("memory_mb", "disk_mb")]
        for key, same in arms.items()
    ]
    header = ["task", "algorithm", "steps", "runs", "core hours", "GPU hours", "memory MB", "disk MB"]
    left = [entry for entry in runs if not entry["ended"]]
    cpu, gpu, disk = (sum(entry[name] for entry in left) for name in ("cpu_hours", "gpu_hours", "final_disk_mb"))
    return (
        f"{table(header, rows)}\n\nFigures are per run; memory and disk are peaks. GPU hours rest on assumed speeds.\n"
        f"{len(runs)} runs, {len(left)} to train: {cpu:,.1f} core hours or {gpu:,.1f} GPU hours, "
        f"and {disk:,} MB of results."
    )
