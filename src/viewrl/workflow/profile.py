"""What the user's Snakemake profile says: whether jobs go to a cluster, and which of them get a GPU."""

import io
import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import redirect_stderr
from typing import Any

_LOCAL_EXECUTORS = (None, "local", "dryrun", "touch")
_GPU_COUNTS = ("gpu", "gpus", "nvidia_gpu")  # the SLURM plugin reads all three
_GPU_GRES = re.compile(r"(?:gres[/:])?(?:gpu|shard|mps)(?:[:=].*)?")  # shard and mps are shares of a GPU
_GPU_OPTION = re.compile(r"(?:^|\s)(?:-G\s*|--gpus(?:-per-(?:node|socket|task))?[=\s]+)(\S+)")
_TRES_OPTION = re.compile(r"(?:^|\s)--tres-per-task[=\s]+(\S+)")
_PLAIN_MODEL = re.compile(r"[\w.]*")  # the plugin refuses any other name of a GPU model
_SIZE = re.compile(r"runtime|mem(_mi?b)?(_per_cpu)?")


def on_cluster(workflow: Any) -> bool:
    """Whether jobs are submitted. Snakemake chooses its executor only after it has read the Snakefile."""
    if workflow.remote_exec:
        return True
    if workflow.resource_settings.nodes is None:
        return False
    from snakemake.cli import parse_args  # type: ignore[import-untyped]

    with redirect_stderr(io.StringIO()):  # it names the profiles once more
        return parse_args(sys.argv[1:])[1].executor not in _LOCAL_EXECUTORS


def resources_of(workflow: Any, rule: str) -> dict[str, Any]:
    """The profile's `default-resources`, with its `set-resources` for the rule on top, as the user wrote them."""
    settings = workflow.resource_settings
    given = {**settings._parsed_default_resources, **settings._parsed_overwrite_resources.get(rule, {})}
    return {name: resource.raw for name, resource in given.items()}


def place_like_training(workflow: Any, rule: str) -> None:
    """Give a rule the partition, GPU and account of `train`, unless the profile has resources for the rule itself."""
    by_rule = workflow.resource_settings._parsed_overwrite_resources
    if rule not in by_rule and (training := by_rule.get("train")):
        by_rule[rule] = type(training)({name: value for name, value in training.items() if not _SIZE.fullmatch(name)})


def asks_for_gpu(resources: Mapping[str, Any], environment: Mapping[str, str]) -> bool:
    """Whether a job with these resources is given a GPU. sbatch also takes options from `SBATCH_*` variables."""
    text = {name: _unquoted(value) for name, value in resources.items() if value is not None}
    counts = [text[name] for name in _GPU_COUNTS if name in text][:1]
    if not counts and text.get("gpu_model"):
        counts = ["1"]
    extra = text.get("slurm_extra", "")
    counts += _GPU_OPTION.findall(extra)
    counts += [value for name, value in environment.items() if re.fullmatch("SBATCH_GPUS(_PER_[A-Z]+)?", name)]
    lists = [text.get("gres") or environment.get("SBATCH_GRES", ""), *_TRES_OPTION.findall(extra)]
    counts += [item for items in lists for item in items.split(",") if _GPU_GRES.fullmatch(item)]
    return any(re.split("[:=]", count)[-1] not in ("", "0") for count in counts)


def spelled_for_plugin(resources: Mapping[str, Any]) -> dict[str, Any]:
    """Turn the requests for a GPU that the SLURM plugin would refuse or drop into options of sbatch."""
    spelled = {name: value for name, value in resources.items() if name not in (*_GPU_COUNTS, "gpu_model")}
    model = _unquoted(resources.get("gpu_model") or "")
    count = next((resources[name] for name in _GPU_COUNTS if name in resources), 1 if model else 0)
    options = [resources["slurm_extra"]] if resources.get("slurm_extra") else []
    if count and _PLAIN_MODEL.fullmatch(model):
        spelled |= {"gpu": count, "gpu_model": model}
    elif count:
        options.append(f"-G {shlex.quote(f'{model}:{count}')}")
    gres = re.fullmatch(r"gpu:([^:,]+)(?::(\d+))?", _unquoted(resources.get("gres") or ""))
    if gres and not _PLAIN_MODEL.fullmatch(gres[1]):
        del spelled["gres"]
        options.append(f"--gpus-per-node={shlex.quote(f'{gres[1]}:{gres[2] or 1}')}")
    return spelled | ({"slurm_extra": " ".join(options)} if options else {})


def _unquoted(value: object) -> str:
    """A profile may put a text in a second pair of quotes, since Snakemake first tries it as a Python expression."""
    return str(value).strip("'\"")
