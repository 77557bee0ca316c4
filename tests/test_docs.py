import re
import subprocess
import sys
import tomllib
from functools import cache

import pytest

from viewrl.analysis.figures.grid import grid
from viewrl.core.yaml_io import read_yaml
from viewrl.evidence import Evidence
from viewrl.runs.folder import RunFolder
from viewrl.study.study import Study

from support import ROOT, spec


@pytest.mark.parametrize(
    ("script", "page"), re.findall(r"(scripts/\w+.py) >(docs/.*)", (ROOT / "Makefile").read_text())
)
def test_a_generated_page_is_current(script, page):
    assert (ROOT / page).read_text() == subprocess.check_output([sys.executable, ROOT / script], text=True)


def test_the_site_builds_with_every_page_in_its_contents_and_no_broken_link(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", ROOT / "docs", tmp_path], check=True
    )
    assert {path.stem for path in ROOT.glob("docs/*.md")} < {path.stem for path in tmp_path.glob("*.html")}


def test_the_tutorial_quotes_the_method_that_it_has_its_reader_make():
    quoted = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/own-method.md").read_text())[1]
    assert quoted in (ROOT / "src/viewrl/scaffolds/method/model.py").read_text()


def test_every_link_leads_to_a_file_and_a_heading():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "config/README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r'(?:\]\(|src=")(?!https:)([^)#"]*)#?([^)"]*)', page.read_text()):
            target = page.parent / (name or page.name)
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings], (page, anchor)


SHIPPED = {
    "laptop": "learning,miniature-ant,focused-vcd,focused-mfsc,mfsc-six,vcd-six,drq-six,every-algorithm,"
    f"world-models,{ROOT}/examples/cameras/cameras.yaml",
    "paper": "atari-cpu,vcd-atari-cpu",
}


@cache
def shipped_study(scale):
    return Study({"": {"experiments": SHIPPED[scale], "scale": scale, "results": str(ROOT / "reference")}})


def test_the_reference_is_small_and_every_run_in_it_belongs_to_todays_settings():
    files = [path for path in ROOT.glob("reference/*/runs/**/*") if path.is_file()]
    files += ROOT.glob("reference/agents/*/*")
    assert 0 < sum(path.stat().st_size for path in files) < 12_000_000
    planned = {run for scale in SHIPPED for run in shipped_study(scale).runs}
    for run in (RunFolder(path.parent).read_spec() for path in files if path.name == "spec.json"):
        assert run.id in planned or run.id == spec(run.algorithm, run.task, seed=run.seed).id, run.name


def test_every_algorithm_has_a_shipped_run_with_its_own_settings():
    study = shipped_study("laptop")
    runs = [member.run for name in ("every-algorithm", "world-models") for member in study.experiments[name].members]
    assert all(study.folders[run.id].result.exists() for run in runs)
    own = {run.algorithm for run in runs if run.id == spec(run.algorithm, run.task, seed=run.seed).id}
    assert own == set(study.catalog.algorithms)


def test_the_readmes_findings_are_those_of_the_shipped_runs():
    readme, results = (" ".join((ROOT / page).read_text().split()) for page in ("README.md", "docs/results.md"))
    intervals = re.findall(r"(\S+\d to \S*\d)\)", readme.replace("(", " "))
    verdicts = [re.search(rf"\({interval}\) \| \d+ \| ([a-z ]+) \|", results)[1] for interval in intervals]
    assert verdicts == ["contradicted", "ruled out", "inconclusive"]


def test_the_changelog_and_the_citation_name_the_packages_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert re.search(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text())[1] == version
    assert read_yaml(ROOT / "CITATION.cff")["version"] == version


def test_the_manual_quotes_the_scenes_task():
    quoted = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/tasks.md").read_text())[1]
    assert quoted in (ROOT / "examples/cameras/task.py").read_text()


def test_the_shipped_sweep_finds_the_camera_that_its_task_needs():
    study = shipped_study("laptop")
    cells = grid(Evidence.of(study.experiments["cameras"], study.catalog, study.root, study.folders)).numbers
    assert list(cells["runs"]) == [3] * 12
    for _, own in cells.set_index("column").groupby("row"):
        assert own.loc["top", "lowest"] > own.loc[["front", "side"], "highest"].max()
        assert own.loc["top", "lowest"] < own.loc["top", "value"] < own.loc["top", "highest"]
