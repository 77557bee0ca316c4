"""List the runs of some experiments, with the memory, disk and time that they will take."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from viewrl.core.text import table
from viewrl.runs.options import Options
from viewrl.runs.spec import SCALES
from viewrl.study.extras import require
from viewrl.study.speeds import kind_of
from viewrl.study.study import Study

_TRIAL_SECONDS = 3


def configure(parser: ArgumentParser) -> None:
    """Add the arguments."""
    parser.add_argument("experiments", nargs="*", help="names, groups or YAML files; default: as in config/config.yaml")
    parser.add_argument("--scale", choices=SCALES, help="default: as in config/config.yaml")
    parser.add_argument("--results", metavar="DIR", help="where to look for finished runs")
    parser.add_argument("--json", action="store_true", help="print every run as JSON")
    parser.add_argument("--measure", action="store_true", help="first time each kind of run here, and keep the speeds")
    parser.add_argument("--device", help="to measure on: auto, cpu or cuda[:N]; default: as in config/config.yaml")


def run(arguments: Namespace) -> int:
    """Print a row per arm and task, or JSON."""
    given = {"experiments": ",".join(arguments.experiments), "scale": arguments.scale, "results": arguments.results}
    study = Study({"command line": {key: value for key, value in given.items() if value}})
    if arguments.measure:
        _measure(study, arguments.device or study.config.device)
    labels = {member.run.id: member.label for e in study.experiments.values() for member in e.members}
    runs: list[dict[str, Any]] = [
        {"id": spec.id, "label": labels[spec.id], **spec.model_dump(exclude={"settings"}), "steps": spec.settings.steps}
        | {"folder": str(study.folders[spec.id].path), "ended": study.folders[spec.id].ended}
        | asdict(study.cost(spec))
        for spec in study.runs.values()
    ]
    print(json.dumps({"runs": runs}, indent=1) if arguments.json else _describe(runs))
    return 0


def _measure(study: Study, device_name: str) -> None:
    kinds = {kind_of(spec): spec for spec in reversed(study.runs.values())}
    require(spec.suite for spec in kinds.values())

    from viewrl.training.device import choose_device
    from viewrl.training.process import prepare_process
    from viewrl.training.trial import measure

    prepare_process(threads=1)
    device = choose_device(device_name)
    options = Options(**study.config.model_dump(include={"workers", "compile", "deterministic", "runs_per_gpu"}))
    for kind, spec in reversed(kinds.items()):
        speed = measure(spec, device, options, _TRIAL_SECONDS)
        (study.speeds.gpu if device.type == "cuda" else study.speeds.cpu)[kind] = speed
        study.speeds.write(study.results)
        step, update = 1000 * speed.step_seconds, 1000 * speed.update_seconds
        print(f"{spec.algorithm} {spec.task}: {step:,.1f} ms a step, {update:,.1f} ms an update", file=sys.stderr)


def _hours(entries: list[dict[str, Any]], device: str, form: str) -> str:
    """Their sum, marked unless every one was measured."""
    guessed = not all(entry[f"{device}_measured"] for entry in entries)
    return "~" * guessed + format(sum(entry[f"{device}_hours"] for entry in entries), form)


def _describe(runs: list[dict[str, Any]]) -> str:
    arms: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for entry in runs:
        arms.setdefault((entry["task"], entry["label"], entry["steps"]), []).append(entry)
    rows = [
        [*key, len(same), *(_hours(same[:1], device, ".3g") for device in ("cpu", "gpu"))]
        + [same[0][name] for name in ("memory_mb", "disk_mb")]
        for key, same in arms.items()
    ]
    header = ["task", "algorithm", "steps", "runs", "core hours", "GPU hours", "memory MB", "disk MB"]
    left = [entry for entry in runs if not entry["ended"]]
    return (
        f"{table(header, rows)}\n\nFigures are per run; memory and disk are peaks. Hours with a ~ rest on assumed "
        "speeds: add --measure on the machine that will train.\n"
        f"{len(runs)} runs, {len(left)} to train: {_hours(left, 'cpu', ',.1f')} core hours or "
        f"{_hours(left, 'gpu', ',.1f')} GPU hours, and {sum(entry['final_disk_mb'] for entry in left):,} MB of results."
    )
