"""Every run below a folder, for `viewrl.results`."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from viewrl.analysis.scores.tidy import CURVE_COLUMNS, SCORE_COLUMNS, run_rows
from viewrl.core.errors import UserError
from viewrl.runs.folder import RunFolder


class Results(NamedTuple):
    """A row per run, per evaluation, and per logged value. `id` and `scale` join them."""

    scores: pd.DataFrame
    curves: pd.DataFrame
    metrics: pd.DataFrame


def read_results(path: Path) -> Results:
    """Runs of one algorithm's name can differ in their settings: `id` tells them apart, and `folder` has the rest."""
    if not (folders := [RunFolder(spec.parent) for spec in sorted(path.rglob("spec.json"))]):
        raise UserError(f"{path}: there is no run in it. Give a study's results folder, or a run's.")
    scores, curves, metrics = [], [], []
    for folder in folders:
        run = folder.read_spec()
        score, points = run_rows(run.algorithm + " (blind)" * run.settings.blind, run, folder)
        scores.append(score | {"scale": run.scale, "folder": str(folder.path)})
        curves += [point | {"scale": run.scale} for point in points]
        if folder.metrics.exists():
            keys = {key: scores[-1][key] for key in ("label", "algorithm", "task", "seed", "id", "scale")}
            metrics.append(pd.read_csv(folder.metrics).assign(**keys))
    return Results(
        pd.DataFrame(scores, columns=[*SCORE_COLUMNS, "scale", "folder"]),
        pd.DataFrame(curves, columns=[*CURVE_COLUMNS, "scale"]),
        pd.concat(metrics, ignore_index=True) if metrics else pd.DataFrame(),
    )
