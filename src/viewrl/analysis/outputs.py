"""Make one of an experiment's figures or tables, from its four tables on disk."""

from pkgutil import resolve_name

from viewrl.analysis.scores.evidence import Evidence
from viewrl.study.outputs import OUTPUTS, Output, output_paths
from viewrl.study.study import Study


def write_output(study: Study, name: str, output: Output) -> None:
    """Write it in each of its formats. A table does not load Matplotlib."""
    kind, evidence = OUTPUTS[output], Evidence.read(study, name)
    made = resolve_name(f"viewrl.analysis.{kind.maker}")(evidence)
    paths = output_paths(study.root, name, output, kind.form)
    if kind.form == "figure":
        from viewrl.analysis.figures.style import save

        save(made, paths)
    else:
        from viewrl.analysis.tables.formats import save_table

        save_table(evidence, output, made, paths)
