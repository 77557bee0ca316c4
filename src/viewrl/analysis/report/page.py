"""One page that holds everything and opens offline."""

import base64
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from viewrl.analysis.report import facts
from viewrl.analysis.scores.csv_io import read_cells, read_table
from viewrl.analysis.scores.evidence import Evidence
from viewrl.runs.derived import derived
from viewrl.runs.folder import atomically
from viewrl.study.claims import VERDICTS, Claim
from viewrl.study.outputs import OUTPUTS, SCALE_NOTES, output_paths, table_path
from viewrl.study.study import Study

_VIDEO_BYTES = 60_000_000  # shared equally by the experiments that have videos


def _embedded(path: Path) -> str:
    return f"data:image/{path.suffix[1:]};base64,{base64.b64encode(path.read_bytes()).decode()}"


def describe_test(claim: Claim) -> str:
    """What the effect is, and where it has to lie."""
    if claim.test == "figure":
        return ""
    name = {"iqm": "IQM", "spread": "std over seeds", "share": f"share above {claim.threshold}"}.get(
        claim.statistic, "mean"
    )
    of = {"score": "final", "area": "average over training of the", "gain": "gain over training in"}[claim.of]
    kind = ("relative " * claim.relative + "difference in ") * bool(claim.against)
    target = {"higher": "above 0", "lower": "below 0", "no-worse": f"above -{claim.margin}"}
    where = target.get(claim.test, f"within {claim.margin} of {claim.value or 0}")
    return f"Effect: {kind}{name} of the {of} {claim.metric or 'score'}. The claim holds {where}."


def _cells(row: Mapping[Any, Any]) -> list[str]:
    effect = "" if pd.isna(row["effect"]) else f"{row['effect']:.3g}"
    interval = "" if pd.isna(row["low"]) else f"{row['low']:.3g} to {row['high']:.3g}"
    return [row["comparison"], row["outcome"], effect, interval, row["runs"], row["note"]]


def _claims(evidence: Evidence) -> list[dict[str, Any]]:
    table = read_table(table_path(evidence.study.root, evidence.experiment.name, "claims")).astype({"runs": str})
    claims = []
    for claim, (_, rows) in zip(evidence.experiment.file.claims, table.groupby("number"), strict=True):
        parts = [_cells(row) for row in rows.to_dict("records")]
        header = ["Comparison", "Outcome", "Effect", "95% interval", "Runs", "Note"]
        claims.append(
            {
                "claim": claim,
                "verdict": rows["verdict"].iloc[0],
                "test": describe_test(claim),
                "table": [header, *parts],
            }
        )
    return claims


def _videos(evidence: Evidence, budget: float) -> dict[str, Any]:
    """Of each arm and task, the first seed that has one."""
    paths: dict[str, Path | None] = {}
    for member in evidence.experiment.members:
        name, path = f"{member.label}, {member.run.task}", derived(evidence.study.folders[member.run.id], "video")
        paths[name] = paths.get(name) or (path if path.exists() else None)
    shown = []
    for name, found in paths.items():
        if found and (budget := budget - found.stat().st_size) >= 0:
            shown.append((name, _embedded(found)))
    missing = sum(path is None for path in paths.values())
    return {"videos": shown, "missing": missing, "omitted": len(paths) - missing - len(shown)}


def _outputs(evidence: Evidence, video_bytes: float) -> list[dict[str, Any]]:
    outputs = []
    for name in evidence.experiment.file.outputs:
        kind, root = OUTPUTS[name], evidence.study.root
        paths = output_paths(root, evidence.experiment.name, name, kind.form)
        if kind.form == "figure":
            content: dict[str, Any] = {"image": _embedded(paths[0])}
        else:
            content = {"table": read_cells(paths[0])} if paths else _videos(evidence, video_bytes)
        outputs.append({"kind": kind, "files": [path.relative_to(root).as_posix() for path in paths]} | content)
    return outputs


def write_report(study: Study) -> None:
    """From the tables, figures and videos on disk."""
    every = [Evidence.read(study, name) for name in study.experiments]
    video_bytes = _VIDEO_BYTES / max(1, sum("videos" in e.experiment.file.outputs for e in every))
    sections = [{"experiment": e.experiment, "claims": _claims(e), "outputs": _outputs(e, video_bytes)} for e in every]
    verdicts = Counter(claim["verdict"] for section in sections for claim in section["claims"])  # type: ignore[attr-defined]
    results = facts.ended_results(study)
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = environment.from_string(Path(__file__).with_suffix(".html.j2").read_text(encoding="utf-8")).render(
        scale=study.config.scale,
        scale_note=SCALE_NOTES[study.config.scale],
        done=sum(result["status"] == "done" for result in results.values()),
        planned=len(study.runs),
        verdicts={verdict: verdicts[verdict] for verdict in VERDICTS},
        sections=sections,
        sources=sorted(
            {
                f"{row.algorithm} on {suite}: {file.sources[row.source]}"
                for e in every
                for suite, file in e.experiment.published.items()
                for row in file.rows
            }
        ),
        absent=facts.absent_runs(every),
        mixed=facts.mixed_arms(every),
        deviations=facts.deviations(study),
        compute=facts.compute(study, results),
        provenance=facts.provenance(results),
    )
    with atomically(study.root / "report.html") as partial:
        partial.write_text(page, encoding="utf-8")
