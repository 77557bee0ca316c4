"""What comes after training, as Snakemake sees it: inspect jobs, tables, figures and the report."""

import hashlib
import re
from functools import cached_property
from itertools import count

from viewrl.core.places import PACKAGE
from viewrl.runs.derived import Inspection, applies, derived
from viewrl.runs.spec import RunSpec
from viewrl.study.outputs import OUTPUTS, Kind, output_paths, table_path
from viewrl.workflow.plan import Plan

_OUTPUTS: dict[str, Kind] = {str(name): kind for name, kind in OUTPUTS.items()}
_BATCH = 10


class Products:
    """Like training, an inspect job declares only a marker, and is asked for only while a file is missing."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.study = plan, plan.study
        self.report = str(self.study.root / "report.html")
        self.minutes = min(30, plan.max_runtime or 30)

    def _runs(self, experiment: str) -> list[RunSpec]:
        return [member.run for member in self.study.experiments[experiment].members]

    # Inspection

    @cached_property
    def _inspections(self) -> dict[str, list[Inspection]]:
        """What is wanted and missing, by run id."""
        missing: dict[str, list[Inspection]] = {}
        for name, experiment in self.study.experiments.items():
            for kind in filter(None, (OUTPUTS[output].inspection for output in experiment.file.outputs)):
                for run in self._runs(name):
                    folder, kinds = self.study.folders[run.id], missing.setdefault(run.id, [])
                    possible = applies(kind, run) and (self.study.due(run) or (folder.ended and folder.model.exists()))
                    if possible and kind not in kinds and not derived(folder, kind).exists():
                        kinds.append(kind)
        return missing

    @cached_property
    def _batches(self) -> dict[str, list[str]]:
        """By each run's id, the ids that name its job: some seeds of one setting, or for robustness itself alone."""
        alike: dict[tuple[str, int], list[str]] = {}
        for run in (self.study.runs[name] for name, kinds in self._inspections.items() if kinds):
            apart = run.id if "robustness" in self._inspections[run.id] else run.task
            alike.setdefault((apart, id(run.settings)), []).append(run.id)
        batches = (runs[at : at + _BATCH] for runs in alike.values() for at in range(0, len(runs), _BATCH))
        return {run: batch for batch in batches for run in batch}

    def inspected(self, experiment: str, output: str) -> list[str]:
        """The files that an output reads, and the markers of the jobs that will write the others."""
        inputs, jobs, kind = [], set(), _OUTPUTS[output].inspection
        for run in self._runs(experiment) if kind else []:
            if kind and (path := derived(self.study.folders[run.id], kind)).exists():
                inputs.append(str(path))
            elif self.plan.trains() and kind in self._inspections[run.id]:
                jobs.add("+".join(self._batches[run.id]))
        for job in sorted(jobs):
            markers = (self.plan.markers / f"{job}.inspected{number}" for number in count(1))
            inputs.append(str(next(marker for marker in markers if not marker.exists())))
        return inputs

    def inspect_inputs(self, job: str) -> list[str]:
        """Its runs' training."""
        return self.plan.training(job.split("+"))

    def inspect_command(self, job: str) -> str:
        """For what is still missing."""
        kinds = {str(self.study.folders[run].path): self._inspections[run] for run in job.split("+")}
        return self.plan.python("viewrl.inspection.job", {"kinds": kinds, "device": self.plan.device})

    def inspect_memory_mb(self, job: str) -> int:
        """Training's, without its replay, and with room for Grad-CAM's batch."""
        return min(self.study.cost(self.study.runs[job.split("+")[0]]).memory_mb + 1000, 6000)

    def inspect_minutes(self, job: str) -> int:
        """Robustness plays many evaluations."""
        minutes = sum(480 if "robustness" in self._inspections[run] else 30 for run in job.split("+"))
        return min(minutes, self.plan.max_runtime or minutes)

    # Tables and figures

    def records(self, experiment: str) -> list[str]:
        """What an experiment's tables are made from: training's markers, `result.json` files and external scores."""
        folders = [self.study.folders[run.id] for run in self._runs(experiment)]
        files = [folder.result for folder in folders if folder.ended] + self.study.experiments[
            experiment
        ].external_files
        return self.plan.training(run.id for run in self._runs(experiment)) + list(map(str, files))

    def digest(self, name: str) -> str:
        """Changes when the experiment's runs, their labels, their scoring or its other content do."""
        experiment, catalog = self.study.experiments[name], self.study.catalog
        members = [(member.label, member.run.id) for member in experiment.members]
        shared = [suite.score for suite in catalog.suites.values()], [a.color for a in catalog.algorithms.values()]
        return hashlib.sha256(repr([members, shared, experiment.file, experiment.published]).encode()).hexdigest()[:12]

    def table(self, kind: str, experiment: str = "{experiment}") -> str:
        """A path, or a pattern."""
        return str(table_path(self.study.root, experiment, kind))

    def patterns(self, form: str) -> list[str]:
        """Of a figure's or a table's files, with the wildcards `experiment` and `kind`."""
        return [str(path) for path in output_paths(self.study.root, "{experiment}", "{kind}", form)]

    def kind_pattern(self, form: str) -> str:
        """Matches the kinds of figure, or of table."""
        return "|".join(name for name, kind in OUTPUTS.items() if kind.form == form)

    def experiment_pattern(self) -> str:
        """Matches this study's experiments only."""
        return "|".join(map(re.escape, self.study.experiments))

    def output_inputs(self, experiment: str, kind: str) -> list[str]:
        """Of one figure or table."""
        code = self.code(
            _OUTPUTS[kind].maker.partition(":")[0],
            "figures.style" if _OUTPUTS[kind].form == "figure" else "tables.formats",
        )
        return [*code, *self.inspected(experiment, kind)]

    def report_inputs(self) -> list[str]:
        """Every table, figure and video of the study."""
        inputs = [*self.code("report.page", "report.facts"), str(PACKAGE / "analysis/report/page.html.j2")]
        for name, experiment in self.study.experiments.items():
            inputs += [self.table(kind, name) for kind in ("aggregates", "claims")]
            for kind in experiment.file.outputs:
                paths = output_paths(self.study.root, name, kind, OUTPUTS[kind].form)
                inputs += map(str, paths) if paths else self.inspected(name, kind)
        return inputs

    def code(self, *modules: str) -> list[str]:
        """Analysis modules as inputs, so that editing one makes its outputs again."""
        return [str(PACKAGE / "analysis" / f"{module.replace('.', '/')}.py") for module in modules]

    def command(self) -> str:
        """To be followed by a stage and an experiment."""
        config = self.plan.config.model_dump(include={"scale", "experiments", "results"})
        return self.plan.python("viewrl.analysis", config | {"settings": self.study.settings})
