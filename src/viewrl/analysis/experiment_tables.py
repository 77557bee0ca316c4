"""The four tables that all else about an experiment is made from, and the winners of its tuning."""

from viewrl.analysis.scores.csv_io import write_table
from viewrl.analysis.scores.evidence import Evidence
from viewrl.analysis.scores.tidy import tidy
from viewrl.analysis.stats.aggregates import aggregate
from viewrl.analysis.stats.earlier_looks import remember_verdicts
from viewrl.analysis.stats.verdicts import judge
from viewrl.analysis.tables.tuning import winners_yaml
from viewrl.runs.folder import atomically
from viewrl.study.outputs import table_path, winners_path
from viewrl.study.study import Study


def write_tables(study: Study, name: str) -> None:
    """Every planned run's score, the learning curves, the aggregates and the verdicts on the claims."""
    scores, curves = tidy(study.experiments[name], study.folders, study.catalog)
    write_table(scores, table_path(study.root, name, "scores"))
    write_table(curves, table_path(study.root, name, "curves"))
    evidence = Evidence.read(study, name)
    write_table(aggregate(evidence), table_path(study.root, name, "aggregates"))
    write_table(verdicts := judge(evidence), table_path(study.root, name, "claims"))
    remember_verdicts(study.root, evidence.experiment, verdicts)
    if evidence.experiment.tunings:
        with atomically(winners_path(study.root, name)) as partial:
            partial.write_text(winners_yaml(evidence.experiment), encoding="utf-8")
