"""The `pilot` target: one short job for each kind of run, and then a table of what they found."""

import math
import shutil
from collections import Counter
from functools import cached_property
from pathlib import Path

from viewrl.core.schema import validate
from viewrl.core.text import table
from viewrl.runs.folder import read_json, write_json
from viewrl.runs.spec import RunSpec
from viewrl.study.extras import require
from viewrl.study.pilot import CHECKS, Finding, PilotFile
from viewrl.study.speeds import Speeds, kind_of
from viewrl.workflow.plan import Plan

_MINUTES = 45  # a job may compile its update
_TIMING_SECONDS = {"smoke": 0.5, "laptop": 3, "paper": 20}


class Pilot:
    """A job is named after its run. It writes its finding beside its log, and nothing among the runs."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.study = plan, plan.study
        self.folder = plan.logs / "pilot"
        self.minutes = min(_MINUTES, plan.max_runtime or _MINUTES)
        self._started = False

    @cached_property
    def _kinds(self) -> dict[str, list[RunSpec]]:
        """The runs of each kind, as far as `only_tasks` and `claims` let them be trained."""
        kinds: dict[str, list[RunSpec]] = {}
        for run in self.study.runs.values():
            if self.study.wanted(run):
                kinds.setdefault(kind_of(run), []).append(run)
        return kinds

    @cached_property
    def _trials(self) -> dict[str, RunSpec]:
        """The run of each kind that needs the most memory, by the name of its job."""
        largest = (max(runs, key=lambda run: self.study.cost(run).memory_mb) for runs in self._kinds.values())
        return {f"{run.suite}.{run.algorithm}.{run.id}": run for run in largest}

    def _run(self, job: str) -> RunSpec:
        return self.study.runs[job.rpartition(".")[2]]

    def _report(self, job: str) -> Path:
        return self.folder / f"{job}.json"

    def _record(self, job: str) -> Path:
        """The file with the job's run. A plugin's sources are part of that, and would not fit on a command line."""
        return self.folder / f"{job}.run"

    def markers(self) -> list[str]:
        """Each name is new, so every pilot tries everything again."""
        return [self.plan.new_marker(f"{job}.piloted") for job in self._trials]

    def threads(self, job: str) -> int:
        """The cores that training takes. Beside a local GPU it takes all, so that no two jobs are timed together."""
        if self.plan.on_gpu and not self.plan.on_cluster:
            return int(self.plan.workflow.cores)
        return max(1, self.plan.workers(self._run(job)))

    def memory_mb(self, job: str) -> int:
        """What the whole run would ask for, which also shows that the cluster grants it."""
        return math.ceil(self.plan.run_memory_mb(self._run(job), piloted=False))

    def command(self, job: str) -> str:
        """The shell command of a job."""
        request = {
            "run": str(self._record(job)),
            "options": self.plan.options(),
            "seconds": _TIMING_SECONDS[self.plan.config.scale],
            "report": str(self._report(job)),
        }
        return self.plan.python("viewrl.training.pilot", request)

    def start(self) -> None:
        """Write each job's run and remove its earlier finding, if this command has pilot jobs."""
        self._started = any(job.rule.name == "pilot_job" for job in self.plan.workflow.dag.needrun_jobs())
        if self._started:
            if not self.plan.contained:
                require(run.suite for run in self._trials.values())
            self.folder.mkdir(parents=True, exist_ok=True)
            for job, run in self._trials.items():
                write_json(self._record(job), run.to_record())
                self._report(job).unlink(missing_ok=True)

    def finish(self) -> None:
        """Write pilot.json and print the table, if this command had pilot jobs. They may have failed."""
        if not self._started:
            return
        for scratch in self.folder.glob("*.scratch"):  # of jobs that were killed
            shutil.rmtree(scratch, ignore_errors=True)
        found = {kind_of(run): self._finding(job) for job, run in self._trials.items()}
        PilotFile(kinds=self.study.pilot.kinds | found).write(self.study.root)
        # Speeds from `viewrl plan --measure` win over the pilot's, so drop those that are now the older ones.
        speeds = Speeds.read(self.study.results)
        measured = [(kind, speeds.gpu if each.gpu else speeds.cpu) for kind, each in found.items() if each.speed]
        if [older.pop(kind) for kind, older in measured if kind in older]:
            speeds.write(self.study.results)
        self.study.forget_costs()
        print(f"\n{self.describe(found)}")

    def _finding(self, job: str) -> Finding:
        if not (path := self._report(job)).exists():
            return Finding(run=self._run(job).name, gpu=self.plan.on_gpu)
        return validate(Finding, read_json(path), str(path))

    def describe(self, found: dict[str, Finding]) -> str:
        """What works, what to change, and what the study will cost."""
        unit = "GPU hours" if self.plan.on_gpu else "core hours"
        header = ["suite", "algorithm", *CHECKS, "ms a step", "ms an update", "job MB", "runs", unit]
        rows, hours, disk_mb, runs_left = [], 0.0, 0, 0
        for kind, finding in found.items():
            runs, speed = self._kinds[kind], finding.speed
            left = [run for run in runs if self.study.due(run)]
            own_hours = sum(map(self.plan.hours, left))
            times = [f"{1000 * speed.step_seconds:,.1f}", f"{1000 * speed.update_seconds:,.1f}"] if speed else ["-"] * 2
            memory = f"{max(map(self.plan.run_memory_mb, runs)):,.0f}"
            cost = f"{'' if speed else '~'}{own_hours:,.2f}"
            rows.append([runs[0].suite, runs[0].algorithm, *_marks(finding), *times, memory, f"{len(left):,}", cost])
            hours, runs_left = hours + own_hours, runs_left + len(left)
            disk_mb += sum(self.study.cost(run).final_disk_mb for run in left)
        failed = sum(not finding.passed for finding in found.values())
        lines = [f"Pilot at {self.plan.config.scale} scale", table(header, rows), ""]
        for name, title in (("device", "Device"), ("renderer", "Frames")):
            checks = (check for each in found.values() for key, check in each.checks.items() if key == name)
            if details := sorted({check.detail for check in checks if check.outcome == "ok"}):
                lines.append(f"{title}: {'; '.join(details)}")
        lines += self._changes(found)
        lines.append(
            f"{len(found) - failed} of {len(found)} kinds of run work. The {runs_left:,} runs to train will take "
            f"{hours:,.1f} {unit} and leave {disk_mb:,} MB."
            + (" Hours with a ~ rest on assumed speeds." if not all(each.speed for each in found.values()) else "")
        )
        lines.append(f"Later jobs take their memory and time from {self.study.root / 'pilot.json'}.")
        return "\n".join(lines)

    def _changes(self, found: dict[str, Finding]) -> list[str]:
        """One line for each distinct problem."""
        problems = Counter(self._problem(finding) for finding in found.values() if not finding.passed)
        return [f"To change, for {kinds} of {len(found)} kinds: {problem}" for problem, kinds in problems.items()]

    def _problem(self, finding: Finding) -> str:
        if details := [check.detail for check in finding.checks.values() if check.outcome == "failed"]:
            return details[0]
        return (
            f"the job ended before it finished the {CHECKS[len(finding.checks)]} check. It was refused, ran out of "
            f"memory or time, or crashed; see the messages above and the logs in {self.folder}."
        )


def _marks(finding: Finding) -> list[str]:
    """A cell for each check. That in which a job died has failed."""
    words = {"ok": "ok", "failed": "FAILED", "skipped": "off"}
    marks = [words[check.outcome] for check in finding.checks.values()]
    if not finding.passed and "FAILED" not in marks:
        marks.append("FAILED")
    return marks + ["-"] * (len(CHECKS) - len(marks))
