"""Whole studies at smoke scale: both papers from the checkout, and a user's own method from the wheel."""

import json
import re
import shutil
import subprocess
from urllib.parse import unquote

import pytest

from viewrl.evidence.csv_io import read_cells, read_table
from viewrl.experiments.schema.outputs import OUTPUTS, output_paths
from viewrl.study.study import Study

from support import ROOT, snakemake

pytestmark = [pytest.mark.whole, pytest.mark.xdist_group("studies")]

BOOKTABS = r"\usepackage{booktabs}"
LOOK = """<script>onload = () => document.body.dataset.found = encodeURIComponent(JSON.stringify({
  images: [...document.images].map(image => image.naturalWidth), scripts: document.scripts.length,
  overflow: document.documentElement.scrollWidth - innerWidth,
  requests: performance.getEntriesByType("resource").length,
  headings: [...document.querySelectorAll("h2")].map(h => h.textContent),
  text: document.body.textContent}))</script>"""


def in_chromium(report, folder, size="1366,768"):
    """What a browser makes of the report, copied away from every other file."""
    (page := folder / "alone.html").write_text(report.read_text() + LOOK)
    options = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        f"--user-data-dir={folder}/profile",
        f"--window-size={size}",
    ]
    options += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    dom = subprocess.run(
        ["chromium", *options, "--dump-dom", page.as_uri()], capture_output=True, text=True, check=True, timeout=180
    )
    found = json.loads(unquote(re.search('data-found="([^"]*)"', dom.stdout)[1]))
    assert (found["scripts"], found["requests"], found["headings"][0]) == (1, 0, "Findings")
    assert found["overflow"] <= 0 < min(found["images"])
    return found


def typeset(tables, folder, preamble=""):
    """The log of pdflatex, which must succeed."""
    body = r"\clearpage ".join(tables)
    (folder / "all.tex").write_text(rf"\documentclass{{article}}{preamble}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log
    return log


def run_study(experiments, results):
    config = {"scale": "smoke", "experiments": experiments, "results": str(results)}
    # The cluster tests, which take longer, may be running beside this.
    snakemake("--cores", "all", "--config", *(f"{key}={value}" for key, value in config.items()), prefix=["nice"])
    return Study({"": config})


def assert_whole(study):
    for name, experiment in study.experiments.items():
        assert set(read_table(study.root / f"tables/{name}-scores.csv")["status"]) == {"done"}
        for kind in experiment.file.outputs:
            paths = output_paths(study.root, name, kind, OUTPUTS[kind].form)
            assert all(
                len(read_cells(path)) > 1 if path.suffix == ".csv" else path.stat().st_size > 200 for path in paths
            )


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    return run_study("mfsc,vcd", tmp_path_factory.mktemp("the papers"))


@pytest.mark.verify
def test_the_laptop_studies_train_and_draw_all_their_outputs(tmp_path):
    assert_whole(run_study("learning,miniature", tmp_path))


def test_both_papers_train_and_draw_all_their_outputs(papers):
    assert_whole(papers)
    robustness = read_cells(papers.root / "tables/mfsc-robustness-robustness.csv")
    whole = [row for row in robustness if all(row) and not any(cell.startswith("Mean over") for cell in row)]
    assert [len(row) for row in whole] == [4 + 1 + 4 * 3] * 8  # all cameras, and four faults of each of three


def test_the_papers_tables_fit_a_latex_page(papers, tmp_path):
    tables = [path.read_text() for path in papers.root.glob("tables/*.tex")]
    assert len(tables) > 10
    assert not re.search("Overfull|too large", typeset(tables, tmp_path, BOOKTABS))


@pytest.mark.parametrize("size", ["1366,768", "390,844"])
def test_the_report_opens_offline_with_every_figure_and_video(papers, tmp_path, size):
    found = in_chromium(papers.root / "report.html", tmp_path, size)
    outputs = [(experiment, kind) for experiment in papers.experiments.values() for kind in experiment.file.outputs]
    videos = sum(len({(m.label, m.run.task) for m in e.members}) for e, kind in outputs if kind == "videos")
    assert len(found["images"]) == videos + sum(OUTPUTS[kind].form == "figure" for _, kind in outputs)
    for text in (
        "Smoke scale",
        "Departures from the paper",
        "One missing view costs little",
        "env.rendering",
        "Every planned run is done",
    ):
        assert text in found["text"]


def test_figures_needs_only_the_small_files_and_works_halfway(papers, tmp_path):
    ignored = shutil.ignore_patterns("*.safetensors", "ppo")
    shutil.copytree(papers.root / "runs", tmp_path / "smoke/runs", ignore=ignored)
    for package in ("torch", "mujoco", "OpenGL", "pybullet", "ale_py", "gymnasium"):
        (tmp_path / f"{package}.py").write_text("raise SystemExit('not on this laptop')")
    config = ["scale=smoke", "experiments=mfsc-fig3,mfsc-fig6", f"results={tmp_path}"]
    said = snakemake("figures", "--cores", "all", "--config", *config, env={"PYTHONPATH": str(tmp_path)}).stdout
    assert "PPO pybullet/ant-no-color seed 0: missing" in said
    assert "Runs done: 6 of 7" in (tmp_path / "smoke/report.html").read_text()
    for name in ("tables/mfsc-fig6-aggregates.csv", "figures/mfsc-fig6-gradcam.csv"):
        assert (tmp_path / "smoke" / name).read_bytes() == (papers.root / name).read_bytes()


def test_both_papers_dry_run_at_paper_scale(tmp_path):
    said = snakemake(
        "-n", "--quiet=rules", "--config", "scale=paper", "experiments=mfsc,vcd", f"results={tmp_path}"
    ).stdout
    assert re.search(r"(?m)^train +(\d+)$", said)[1] == str(172 + 64 + 2860 + 600)


def test_a_study_with_ones_own_method_runs_from_the_wheel(wheel_python, tmp_path):
    python, study = wheel_python, tmp_path / "my study"
    subprocess.run([python.with_name("viewrl"), "init", study], check=True, cwd=tmp_path)
    shutil.copytree(ROOT / "examples", study, dirs_exist_ok=True)
    label = '=_a $x$ "b" <script>alert(1)</script>'
    (file := study / "inverse.yaml").write_text(
        file.read_text().replace("Inverse dynamics,", f"'{label}',").replace("Inverse dynamics\n", f"'{label}'\n")
    )
    command = [python, "-m", "snakemake", "--cores", "all", "--config", "scale=smoke", "experiments=inverse.yaml"]
    subprocess.run(command, check=True, cwd=study)
    found = in_chromium(study / "results/smoke/report.html", tmp_path)
    assert (label in found["text"], len(found["images"])) == (True, 4)
    assert "inverse_dynamics.py:InverseDynamics" in found["text"]


@pytest.mark.verify
@pytest.mark.parametrize("name", ["metrics", "multiview-today", "atari-today", "vcd-headline", "mfsc-headline"])
def test_a_standalone_experiment_runs_at_smoke_scale(name, tmp_path):
    snakemake("--cores", "all", "--config", "scale=smoke", f"experiments={name}", f"results={tmp_path}")
    assert set(read_table(tmp_path / f"smoke/tables/{name}-scores.csv")["status"]) == {"done"}


@pytest.mark.verify
@pytest.mark.parametrize("name", ["focused-vcd", "focused-mfsc", "mfsc-six"])
def test_a_tuned_study_tunes_its_arms_and_measures_every_claim_at_smoke_scale(name, tmp_path):
    snakemake("--cores", "all", "--config", "scale=smoke", f"experiments={name}", f"results={tmp_path}")
    assert set(read_table(tmp_path / f"smoke/tables/{name}-scores.csv")["status"]) == {"done"}
    assert read_table(tmp_path / f"smoke/tables/{name}-claims.csv")["effect"].notna().all()
