import html
import math
import re
import subprocess

import pytest
from drawn import finished, needs_latex

from viewrl.analysis.__main__ import run_stage
from viewrl.analysis.report.claims import plain_numbers
from viewrl.analysis.report.losses import loss_panels
from viewrl.analysis.report.page import write_report
from viewrl.analysis.report.summary import summarize
from viewrl.evidence import Evidence
from viewrl.runs.set_aside import set_aside

EXPERIMENT = """paper: VCD paper
algorithms: [{name: vcd, label: <b>Ours}, sac]
tasks: [dmc/finger-spin]
seeds: [0, 1, 2]
outputs: [task-scores]
layout: {arms: [SAC]}
claims:
  - {text: Ours beats SAC, section: "4.3", test: higher, arm: <b>Ours, against: SAC, metric: return}
  - {text: SAC falls below ours, test: lower, arm: SAC, against: <b>Ours, relative: true}
"""


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(Evidence, "resamples", 200)


def score(label, run):
    return (400.0 if label == "SAC" else 1600.0) + run.seed


def report(evidence):
    """The page's text."""
    for output in evidence.experiment.file.outputs:
        run_stage(evidence.study, output, evidence.experiment.name)
    write_report(evidence.study)
    page = (evidence.root / "report.html").read_text(encoding="utf-8")
    assert "<b>Ours" not in page
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.partition("</nav>")[2])).split())


def test_the_report_opens_with_a_sentence_for_each_claim_which_links_to_its_figure(experiment):
    text = report(evidence := finished(experiment(EXPERIMENT), score))
    findings, compared, rest = re.split("What was compared|Evidence", text)
    assert "“Ours beats SAC” supported In the final return, <b>Ours minus SAC is +1,200 (+1,198 to +1,202)." in findings
    assert "Accelerating Representation Learning with View-Consistent Dynamics" in compared
    assert "Arm finger-spin <b>Ours 1601.0 ± 1.0 (3) SAC 401.0 ± 1.0 (3)" in rest.partition("Return on dmc")[2]
    assert "Ours beats SAC (VCD paper, Section 4.3)" in rest
    assert "SAC vs <b>Ours, dmc/finger-spin -75.0%" in rest
    page = (evidence.root / "report.html").read_text()
    assert {"claim-1-1", "claim-1-2"} <= set(re.findall('href="#(.*?)"', page)) <= set(re.findall(' id="(.*?)"', page))


@pytest.mark.parametrize("scale", ["laptop", "paper"])
def test_only_a_verdict_at_paper_scale_reads_as_one_on_the_papers_claim(experiment, scale):
    evidence = finished(experiment(EXPERIMENT), score, scale=scale)
    text, printed = report(evidence), summarize(evidence.study, evidence.experiment)
    assert text.count("Laptop scale") == text.count("neither confirm nor refute") == (scale == "laptop")
    assert ("do not test any paper's own claim" in printed) == (scale == "laptop")


def test_a_papers_figure_has_its_command_and_only_the_departures_that_touch_it(experiment):
    evidence = finished(experiment(f"reproduces: Figure 3\n{EXPERIMENT}"), score)
    for text in (report(evidence), *((evidence.root / f"reproduction.{end}").read_text() for end in ("md", "tex"))):
        assert "VCD paper, Figure 3 (mine)" in text
        assert "experiments=mine.yaml" in text
        assert ("on walker-walk" in text, "on Atari" in text, "Keypoint3D" in text) == (True, False, False)


@needs_latex
def test_the_skeleton_compiles(experiment):
    evidence = finished(
        experiment(f"reproduces: Figure 3\n{EXPERIMENT}".replace("[task-scores]", "[task-scores, curves]")), score
    )
    report(evidence)
    subprocess.run(
        ["pdflatex", "-halt-on-error", "reproduction.tex"], cwd=evidence.root, check=True, capture_output=True
    )


def test_each_arms_losses_and_latent_spread_are_drawn(experiment):
    evidence = finished(experiment(EXPERIMENT), lambda label, run: None)
    (folder := evidence.folders[evidence.experiment.members[0].run.id]).path.mkdir(parents=True)
    folder.metrics.write_text("0,0,loss/critic,4\n50000,1,loss/critic,2\n50000,1,latent/spread,0.5\n1,1,policy/kl,1\n")
    assert loss_panels(evidence) == {
        "<b>Ours on dmc/finger-spin, seeds 0": [
            ("latent/spread", ["50,3"], "0", "0.5"),
            ("loss/critic", ["0,3 50,97"], "2", "4"),
        ]
    }


def test_the_summary_gives_a_claims_effect_and_the_report_its_margin(experiment):
    evidence = finished(experiment(EXPERIMENT.replace("metric: return", "metric: return, margin: 25")), score)
    numbers = "difference in the mean of the final return: +1,200 (95% interval +1,198 to +1,202)"
    assert f"  supported: Ours beats SAC\n    {numbers}\n" in summarize(evidence.study, evidence.experiment)
    assert report(evidence).count("when its intervals lie within 25 of 0,") == 1


def test_runs_that_were_set_aside_are_listed_with_their_score(experiment):
    path = experiment(EXPERIMENT)
    before = finished(path, score)
    set_aside(before.study.folders[before.experiment.members[1].run.id], "the <disk> was full")
    evidence = finished(path, lambda label, run: 5.0)
    assert "<b>Ours in mine dmc/finger-spin 1 done 1601.0 the <disk> was full" in report(evidence)
    assert "Runs set aside: 1" in summarize(evidence.study, evidence.experiment)


def test_the_report_says_how_external_files_were_read(experiment, tmp_path):
    (tmp_path / "theirs.csv").write_text(
        "agent,env,seed,episode_reward\nTheirs,finger-spin,0,5\nTheirs,finger-spin,1,7\n"
    )
    evidence = finished(experiment(f"{EXPERIMENT}external: [theirs.csv]"), score)
    assert "episode_reward" in report(evidence).partition("How its external scores were read")[2]


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([1035.2, 310.4, 12000.0], ["+1,035", "+310", "+12,000"]),
        ([0.0123, -0.05, 0.0746], ["+0.0123", "-0.0500", "+0.0746"]),
        ([500.0, 0.04, 999.9], ["+500.00", "+0.04", "+999.90"]),
        ([-0.0, math.nan, math.nan], ["+0", "", ""]),
    ],
)
def test_effects_have_no_exponent_and_keep_their_sign(values, shown):
    assert plain_numbers(values) == shown
