"""The workflow's analysis jobs: `python -m viewrl.analysis CONFIG_JSON STAGE [EXPERIMENT]`.

Each stage imports only what it uses, since SciPy and Matplotlib take seconds to load.
"""

import json
import sys

from viewrl.core.errors import reported
from viewrl.study.outputs import OUTPUTS
from viewrl.study.stamps import REPORT, TABLES, Stamps
from viewrl.study.study import Study


def run_stage(study: Study, stage: str, name: str = "") -> None:
    """`tables` or a kind of output, for one experiment; `report` or `summary`, for all."""
    if stage == "summary":
        _print_summary(study)
        return
    stamps = Stamps(study)
    with stamps.recording(stage, name):
        if stage == REPORT:
            from viewrl.analysis.report.page import write_report

            stamps.remove_unlisted()
            write_report(study)
        elif stage == TABLES:
            from viewrl.analysis.experiment_tables import write_tables

            write_tables(study, name)
        else:
            from viewrl.analysis.outputs import write_output

            write_output(study, name, next(output for output in OUTPUTS if output == stage))


def _print_summary(study: Study) -> None:
    from viewrl.analysis.report.summary import summarize

    print("\n\n".join(summarize(study, experiment) for experiment in study.experiments.values()))
    print(f"Report: {study.root / 'report.html'}")


if __name__ == "__main__":
    with reported():
        run_stage(Study({"--config": json.loads(sys.argv[1])}, only="".join(sys.argv[3:])), *sys.argv[2:])
