"""List the runs of some experiments, with the memory, disk and time that they will take."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from viewrl.core.text import table
from viewrl.runs.options import Options
from viewrl.runs.shorter import continuation_notes
from viewrl.runs.spec import SCALES
from viewrl.study.extras import require
from viewrl.study.speeds import Speeds, kind_of
from viewrl.study.study import Study

_TRIAL_SECONDS = 3
_MOST_ROWS = 30


def configure(parser: ArgumentParser) -> None:
    """Add the arguments."""
    parser.add_argument("experiments", nargs="*", help="names, groups or YAML files; default: as in config/config.yaml")
    parser.add_argument("--scale", choices=SCALES, help="default: as in config/config.yaml")
    parser.add_argument("--results", metavar="DIR", help="where to look for finished runs")
    parser.add_argument("--detail", action="store_true", help="print a row for each arm and task, however many")
    parser.add_argument(
        "--software-rendering", action="store_true", help="cost MuJoCo's frames on the CPU, as on nodes without EGL"
    )
    parser.add_argument("--json", action="store_true", help="print every run as JSON")
    parser.add_argument("--measure", action="store_true", help="first time each kind of run here, and keep the speeds")
    parser.add_argument("--device", help="to measure on: auto, cpu or cuda[:N]; default: as in config/config.yaml")


def run(arguments: Namespace) -> int:
    """Print a row per arm and task, or per experiment if that would not fit a screen, or JSON."""
    given = {"experiments": ",".join(arguments.experiments), "scale": arguments.scale, "results": arguments.results}
    given["software_rendering"] = arguments.software_rendering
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
    print(json.dumps({"runs": runs}, indent=1) if arguments.json else _describe(study, runs, arguments.detail))
    return 0


def _measure(study: Study, device_name: str) -> None:
    kinds = {kind_of(spec): spec for spec in reversed(study.runs.values())}
    require(spec.suite for spec in kinds.values())

    from viewrl.training.device import choose_device
    from viewrl.training.process import prepare_process
    from viewrl.training.trial import measure

    prepare_process(threads=1)
    device = choose_device(device_name)
    options = Options(**study.config.model_dump(include=set(Options.model_fields)))
    speeds = Speeds.read(study.results)
    for kind, spec in reversed(kinds.items()):
        speed = measure(spec, device, options, _TRIAL_SECONDS)
        (speeds.gpu if device.type == "cuda" else speeds.cpu)[kind] = speed
        speeds.write(study.results)
        step, update = 1000 * speed.step_seconds, 1000 * speed.update_seconds
        print(f"{spec.algorithm} {spec.task}: {step:,.1f} ms a step, {update:,.1f} ms an update", file=sys.stderr)


def _hours(entries: list[dict[str, Any]], device: str, form: str) -> str:
    """Their sum, with a ~ unless every one was measured."""
    mark = "" if all(entry[f"{device}_measured"] for entry in entries) else "~"
    return mark + format(sum(entry[f"{device}_hours"] for entry in entries), form)


def _by_arm(arms: dict[tuple[Any, ...], list[dict[str, Any]]]) -> str:
    rows = [
        [*key[:3], len(same), *(_hours(same[:1], device, ".3g") for device in ("cpu", "gpu"))]
        + [same[0][name] for name in ("memory_mb", "disk_mb")]
        for key, same in arms.items()
    ]
    header = ["task", "algorithm", "steps", "runs", "core hours", "GPU hours", "memory MB", "disk MB"]
    return f"{table(header, rows)}\n\nFigures are per run; memory and disk are peaks."


def _by_experiment(study: Study, runs: list[dict[str, Any]]) -> str:
    by_id, rows = {entry["id"]: entry for entry in runs}, []
    for name, experiment in study.experiments.items():
        own = [by_id[run] for run in dict.fromkeys(member.run.id for member in experiment.members)]
        left = [entry for entry in own if not entry["ended"]]
        hours = [_hours(left, device, ",.1f") for device in ("cpu", "gpu")]
        peaks = [f"{max(entry[size] for entry in own):,}" for size in ("memory_mb", "disk_mb")]
        rows.append([name, f"{len(own):,}", f"{len(left):,}", *hours, *peaks])
    header = ["experiment", "runs", "to train", "core hours", "GPU hours", "memory MB", "disk MB"]
    return (
        f"{table(header, rows)}\n\nMemory and disk are the peaks of the largest run. Experiments share runs, which "
        "the total counts once.\n--detail lists each arm and task."
    )


def _describe(study: Study, runs: list[dict[str, Any]], detail: bool) -> str:
    arms: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for entry in runs:
        # Two experiments may give one label to runs that cost differently.
        key = entry["task"], entry["label"], entry["steps"], entry["cpu_hours"], entry["memory_mb"]
        arms.setdefault(key, []).append(entry)
    lines = [_by_arm(arms) if detail or len(arms) <= _MOST_ROWS else _by_experiment(study, runs)]
    if not all(entry["cpu_measured"] and entry["gpu_measured"] for entry in runs):
        lines[0] += " Hours with a ~ rest on assumed speeds, until `snakemake pilot` or --measure."
    if study.config.software_rendering:
        lines.append("The GPU hours include drawing MuJoCo's frames on the CPU (software_rendering).")
    lines += [note for experiment in study.experiments.values() for note in experiment.external_notes]
    left = [entry for entry in runs if not entry["ended"]]
    lines += continuation_notes(study.results, [study.runs[entry["id"]] for entry in left], study.folders)
    lines.append(
        f"{len(runs)} runs, {len(left)} to train: {_hours(left, 'cpu', ',.1f')} core hours or "
        f"{_hours(left, 'gpu', ',.1f')} GPU hours, and {sum(entry['final_disk_mb'] for entry in left):,} MB of results."
    )
    return "\n".join(lines)
