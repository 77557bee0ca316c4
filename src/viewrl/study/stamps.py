"""Whether an experiment's tables, its figures and the report still follow from their inputs.

The job that makes some files leaves a stamp with a digest of all that it read, and of the files themselves.
The stamps lie among the results and hold no path or time, so they stay valid when the results are copied.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from viewrl.core.imports import reached_files
from viewrl.core.places import PACKAGE
from viewrl.runs.derived import derived
from viewrl.runs.folder import write_json
from viewrl.runs.set_aside import set_aside_notes
from viewrl.study.coverage import possible_stand_ins
from viewrl.study.outputs import JUDGED, OUTPUTS, Kind, output_paths, table_path, winners_path
from viewrl.study.study import Study

TABLES, REPORT = "tables", "report"  # the stages besides the kinds of output
TABLE_KINDS = ("scores", "curves", "aggregates", "claims")

_KINDS: dict[str, Kind] = {str(name): kind for name, kind in OUTPUTS.items()}


class Stamps:
    """A stage is `tables` or a kind of output, for one experiment; or `report`, with "" for the experiment.

    A stage's digest takes in the stamps of the stages that it reads. Those are made, and checked, before it.
    """

    def __init__(self, study: Study) -> None:
        self.study, self.folder = study, study.root / ".stamps"
        self._digests: dict[Path, str] = {}

    def outputs(self, stage: str, experiment: str = "") -> list[Path]:
        """The files that the stage writes."""
        if stage == REPORT:
            return [self.study.root / "report.html"]
        if stage == TABLES:
            winners = [winners_path(self.study.root, experiment)] if self.study.experiments[experiment].tunings else []
            return [*(table_path(self.study.root, experiment, kind) for kind in TABLE_KINDS), *winners]
        return output_paths(self.study.root, experiment, stage, _KINDS[stage].form)

    def is_current(self, stage: str, experiment: str = "") -> bool:
        """Whether the files are the ones that were made, and their inputs are as they were then."""
        stamp = self._read(stage, experiment)
        return self._untouched(stamp, stage, experiment) and stamp["inputs"] == self._inputs(stage, experiment)

    @contextmanager
    def recording(self, stage: str, experiment: str = "") -> Iterator[None]:
        """Wrap the making of a stage. An input that changes meanwhile leaves the stage out of date."""
        inputs, path = self._inputs(stage, experiment), self._path(stage, experiment)
        yield
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(path, {"inputs": inputs, "outputs": [_digest_of(file) for file in self.outputs(stage, experiment)]})

    def remove_unlisted(self) -> None:
        """Delete the figures and tables that their experiment no longer lists, unless the user has edited them."""
        for name, experiment in self.study.experiments.items():
            for stage in _KINDS.keys() - set(experiment.file.outputs):
                if self._untouched(self._read(stage, name), stage, name):
                    for path in (*self.outputs(stage, name), self._path(stage, name)):
                        path.unlink()

    def _path(self, stage: str, experiment: str) -> Path:
        return self.folder / experiment / f"{stage}.json"

    def _read(self, stage: str, experiment: str) -> dict[str, Any]:
        try:
            return {"inputs": None, "outputs": None} | dict(json.loads(self._path(stage, experiment).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {"inputs": None, "outputs": None}

    def _untouched(self, stamp: dict[str, Any], stage: str, experiment: str) -> bool:
        return stamp["outputs"] is not None and stamp["outputs"] == [*map(_digest_of, self.outputs(stage, experiment))]

    # The inputs of each stage

    def _inputs(self, stage: str, experiment: str) -> str:
        if stage == REPORT:
            content, modules = self._of_report(), ["report.page"]
        elif stage == TABLES:
            content, modules = self._of_tables(experiment), ["experiment_tables"]
        else:
            content, modules = self._of_output(stage, experiment), ["outputs", _KINDS[stage].maker.partition(":")[0]]
        start = [PACKAGE / "analysis" / f"{module.replace('.', '/')}.py" for module in modules]
        cards = PACKAGE.glob("*/*/card.py")  # which are found by their folder, and not imported by name
        return hashlib.sha256(to_json([content, self._files(reached_files([*start, *cards]))])).hexdigest()

    @cached_property
    def _catalog(self) -> str:
        """An arm's colour depends on the other algorithms' too, and the report compares runs with other scales."""
        return hashlib.sha256(to_json([self.study.catalog.suites, self.study.catalog.algorithms])).hexdigest()

    def _of_tables(self, name: str) -> list[Any]:
        experiment, catalog = self.study.experiments[name], self.study.catalog
        runs = [member.run for member in experiment.members]
        folders = [self.study.folders[run.id] for run in runs]
        missing = (run for run, folder in zip(runs, folders, strict=True) if not folder.ended)
        shorter = [
            each for run in missing for each in possible_stand_ins(run, experiment) if self.study.has_ended(each)
        ]
        trials = (trial for tuning in experiment.tunings for trial in tuning.trials)
        return [
            self._files(self.study.locate(run).result for run in shorter),
            [(trial.point, trial.status, repr(trial.score)) for trial in trials],
            experiment.file.model_dump(exclude={"layout"}),
            [(member.label, member.run.algorithm, member.run.id) for member in experiment.members],
            list({id(run.settings): run.settings.flat() for run in runs}.values()),
            [catalog.suites[suite] for suite in sorted({run.suite for run in runs})],
            [catalog.algorithms[algorithm] for algorithm in sorted({run.algorithm for run in runs})],
            [experiment.published, experiment.overridden, experiment.relabelled, experiment.external_notes],
            self._files(experiment.external_files),
            self._files(path for folder in folders if folder.ended for path in (folder.result, folder.metrics)),
            [folder.ended for folder in folders],
            self._files(derived(folder, kind) for folder in folders if (kind := experiment.claimed_inspection)),
        ]

    def _of_output(self, stage: str, name: str) -> list[Any]:
        experiment, inspection = self.study.experiments[name], _KINDS[stage].inspection
        folders = [self.study.folders[member.run.id] for member in experiment.members]
        inspected = self._files(derived(folder, inspection) for folder in folders) if inspection else []
        return [self._read(TABLES, name), experiment.file, self._catalog, inspected]

    def _of_report(self) -> list[Any]:
        content: list[Any] = [self._catalog]
        content.append([(path.parent.name, _digest_of(path)) for path in set_aside_notes(self.study.root)])
        content.append(self._files(sorted(self.study.root.glob(f"{JUDGED}/*/*.json"))))
        for name, experiment in self.study.experiments.items():
            content += [name, self._read(TABLES, name), experiment.file]
            for stage in experiment.file.outputs:  # videos have no stage of their own
                content.append(self._read(stage, name) if _KINDS[stage].form else self._of_output(stage, name))
        return content

    def _files(self, paths: Iterable[Path]) -> list[str]:
        """Experiments share runs, and stages share code, so each file is read once."""
        digests = []
        for path in paths:
            if path not in self._digests:
                self._digests[path] = _digest_of(path)
            digests.append(self._digests[path])
        return digests


def _digest_of(path: Path) -> str:
    """Empty where there is no such file."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (FileNotFoundError, IsADirectoryError):
        return ""
