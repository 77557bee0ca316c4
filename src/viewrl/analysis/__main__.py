"""The workflow's analysis jobs: `python -m viewrl.analysis CONFIG_JSON STAGE [EXPERIMENT]`.

Each stage imports only what it uses, since rliable and seaborn take seconds to load.
"""

import json
import sys

from viewrl.analysis.csv_io import read_table, write_table
from viewrl.spec.errors import reported
from viewrl.spec.outputs import figure_paths, table_path
from viewrl.spec.study import Study


def run_stage(study: Study, stage: str, name: str = "") -> None:
    """`tables`, `aggregates`, a kind of figure, or `summary`."""
    root, scale = study.root, study.config.scale
    if stage == "summary":
        from viewrl.analysis.summary import summarize

        print("\n\n".join(summarize(study, experiment) for experiment in study.experiments.values()))
        return
    if stage == "tables":
        from viewrl.analysis.tables import tidy

        for kind, frame in zip(("scores", "curves"), tidy(study.experiments[name], study.folders), strict=True):
            write_table(frame, table_path(root, name, kind))
        return
    scores = read_table(table_path(root, name, "scores"))
    if stage == "aggregates":
        from viewrl.analysis.aggregates import aggregate

        definitions = {suite: file.score for suite, file in study.catalog.suites.items()}
        write_table(aggregate(scores, definitions, 200 if scale == "smoke" else 10_000), table_path(root, name, stage))
        return
    from viewrl.analysis.curves import plot_curves
    from viewrl.analysis.intervals import plot_intervals
    from viewrl.analysis.style import save

    plot, source = {"curves": (plot_curves, "curves"), "intervals": (plot_intervals, "aggregates")}[stage]
    save(plot(scores, read_table(table_path(root, name, source)), scale), figure_paths(root, name, stage))


if __name__ == "__main__":
    with reported():
        run_stage(Study({"--config": json.loads(sys.argv[1])}), *sys.argv[2:])
