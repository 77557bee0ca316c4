import math
import shutil
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from drawn import (
    TWO_COLUMNS,
    finished,
    made,
    needs_latex,
    needs_poppler,
    pdf_font_sizes,
    pdf_fonts,
    pdf_inches,
    pdf_text,
    table_files,
    texts,
    typeset,
)
from made_up_studies import trained_round_by_round
from matplotlib.colors import to_hex, to_rgb

from viewrl.analysis.__main__ import run_stage
from viewrl.analysis.figures.arm_styles import arm_styles
from viewrl.analysis.figures.curves import mean_curve
from viewrl.analysis.figures.style import Canvas, save
from viewrl.analysis.figures.text import lacks_letters
from viewrl.analysis.presentation import Presentation, readable
from viewrl.evidence import Evidence
from viewrl.experiments.schema.outputs import OUTPUTS, output_paths
from viewrl.runs.derived import derived
from viewrl.runs.folder import write_json

from support import ROOT, study_of

ONE_TASK = "tasks: [dmc/finger-spin]\nseeds: [0, 1, 2]\n"


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(Evidence, "resamples", 200)


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(Presentation, "warn", lambda self, message: said.append(message))
    return said


@needs_latex
@needs_poppler
def test_the_camera_ready_recipe(tmp_path):
    example = ROOT / "examples/camera-ready.yaml"
    shutil.copytree(ROOT / "reference/laptop/runs/metaworld", tmp_path / "laptop/runs/metaworld")
    run_stage(study := study_of(example, tmp_path), "tables", "camera-ready")
    evidence = study.evidence("camera-ready")

    drawing = made(evidence, "returns")
    assert [axes.get_title() for axes in drawing.figure.axes] == ["Open the faucet", "Close the window"]
    assert texts(drawing.figure.legends[0]) == ["PPO", r"Ours, $\lambda = 0$", "Ours"]
    assert [line.get_ydata()[-1] for line in drawing.figure.axes[0].lines] == pytest.approx([1576, 1066, 1003], abs=1)
    save(drawing, paths := output_paths(study.root, "camera-ready", "returns", "figure"))
    printed = pdf_text(paths[1])
    assert "lambda" not in printed
    assert all(text in printed for text in ("λ", "Learning from pixels", "Laptop scale"))
    assert [axes.get_title() for axes in made(evidence, "intervals").figure.axes] == ["IQM", "Mean"]

    csv, _, wide = table_files(evidence, "task-scores")
    assert csv.splitlines() == [
        r'Benchmark,Task,PPO,"Ours, $\lambda = 0$",Ours',
        "Meta-World,Open the faucet,1576 ± 114,1066 ± 427,1003 ± 404",
        "Meta-World,Close the window,961 ± 261,828 ± 176,453 ± 287",
        "Meta-World,Mean,1269,947,728",
    ]
    assert all(part in wide for part in (r"\begin{table*}", r"\label{tab:returns}", r"\textbf{961}", r"$\lambda = 0$"))
    bare = table_files(evidence, "statistics")[2]
    assert r"\begin{table}" not in bare
    page = typeset(tmp_path, rf"{wide}\begin{{table}}\centering {bare}\caption{{Mine}}\end{{table}}", TWO_COLUMNS)
    assert all(text in pdf_text(page) for text in ("Final returns over four seeds", "\N{MINUS SIGN}60.5%"))
    assert pdf_text(page).count("Laptop") == 2


@pytest.fixture(scope="module")
def every_figure(tmp_path_factory):
    path = tmp_path_factory.mktemp("figures") / "mine.yaml"
    path.write_text(
        """algorithms:
  - {name: vcd, label: A method whose name goes on for quite a while}
  - {name: vcd, label: Base, settings: {vcd.consistency_weight: 0}}
  - dreamer
  - {name: mfsc, tasks: [metaworld/window-open]}
tasks: [dmc/ball_in_cup-catch]
seeds: [0, 1]
panels:
  - {title: Weight, style: line, key: vcd.consistency_weight,
     arms: [Base, A method whose name goes on for quite a while]}
  - {title: Bars, style: bars, arms: [Base, Dreamer]}
  - {title: Runs, style: runs, arms: [Base, Dreamer]}
outputs: [curves, intervals, benchmarks, efficiency, improvement, panels, gradcam, predictions]
layout: {width: one-column, outputs: {benchmarks: {benchmarks: [dmc]}, intervals: {columns: [IQM]}}}"""
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Evidence, "resamples", 200)
        evidence = finished(path)
    frames = np.zeros((8, 1, 8, 8, 3), np.uint8)
    contents = {
        "gradcam": {"steps": [0], "frames": frames[:1], "heat": frames[:1, ..., 0], "top": frames[:1, ..., 0] == 0},
        "prediction": {"steps": range(8), "seen": 3, "real": frames, "predicted": frames + 5},
    }
    for kind, arrays in contents.items():
        (run,) = evidence.first_runs(kind).values()
        (file := derived(evidence.folders[run.id], kind)).parent.mkdir()
        np.savez(file, **arrays)
    for member in evidence.experiment.members:
        names = ["none", "background", "color", "camera", *["view"] * (member.run.suite == "metaworld")]
        conditions = [{"distraction": n, "strength": int(n != "none"), "return": [500], "success": [1]} for n in names]
        (file := derived(evidence.folders[member.run.id], "generalization")).parent.mkdir(exist_ok=True)
        write_json(file, {"conditions": conditions, "denoising": {}})
    return evidence


def after_tuning(experiment):
    space = "{sac.lr: {low: 1e-5, high: 1e-2, log: true}, vcd.loss: [cosine, infonce]}"
    path = experiment(
        f"algorithms: [vcd]\n{ONE_TASK}tune: {{trials: 4, seeds: [9], space: {space}}}\nlayout: {{width: one-column}}"
    )
    study = trained_round_by_round(path, lambda run: {"returns": (0.0, 1000 * run.settings.sac.lr)})
    run_stage(study, "tables", path.stem)
    return study.evidence(path.stem)


@needs_poppler
@pytest.mark.filterwarnings("error:constrained_layout")
@pytest.mark.parametrize(
    "output", [name for name, kind in OUTPUTS.items() if kind.form == "figure" and name not in ("returns", "successes")]
)
def test_a_figure_fits_one_column_with_embedded_fonts_of_7_points_or_more(every_figure, experiment, output):
    drawing = made(after_tuning(experiment) if output == "tuning" else every_figure, output)
    _, pdf, csv = output_paths(every_figure.study.root, "mine", output, "figure")
    save(drawing, [pdf, csv])
    width, height = pdf_inches(pdf)
    assert width == 3.25
    assert set(pdf_fonts(pdf)) == {("CID TrueType", True)}
    assert min(pdf_font_sizes(pdf)) >= 7
    used = drawing.figure.get_tightbbox()
    assert -0.01 <= used.x0 < used.x1 <= width + 0.01
    assert -0.01 <= used.y0 < used.y1 <= height + 0.01
    assert not drawing.numbers.empty


def test_an_arm_keeps_its_colour_among_other_arms_and_under_another_label(experiment):
    variant = "name: vcd, settings: {vcd.consistency_weight: 0}"
    first = f"algorithms: [vcd, {{{variant}, label: Base}}, {{name: vcd, settings: {{blind: true}}}}]\n"
    second = f"""algorithms:
  - {{name: vcd, label: Deep, settings: {{vcd.steps: 2}}}}
  - {{{variant}, label: VCD}}
  - {{name: vcd, label: Ours}}
layout: {{colors: {{Deep: "#123456"}}}}\n"""
    swept = "algorithms: [vcd]\nsweep: {vcd.consistency_weight: [0, 0.5]}\n"
    evidence = [finished(experiment(text + ONE_TASK)) for text in (first, second, swept)]
    one, two, three = ([style.color for style in arm_styles(each).values()] for each in evidence)
    assert one[0] == evidence[0].study.catalog.algorithms["vcd"].color
    assert len(set(one)) == 3
    assert two == ["#123456", one[1], one[0]]
    assert three == [one[1], one[0]]


def test_lines_differ_in_grey_and_match_their_legend_when_arms_are_chosen(experiment):
    text = f"algorithms: [vcd, sac, drq, curl]\n{ONE_TASK}layout: {{arms: [CURL, VCD, DrQ]}}"
    evidence = finished(experiment(text), lambda label, run: 100.0 * len(label) + ord(label[0]))
    figure = made(evidence, "returns").figure

    def look(line):
        return to_hex(line.get_color()), line.get_marker(), line.get_linestyle()

    lines, styles = figure.axes[0].lines, arm_styles(evidence)
    assert [line.get_ydata()[-1] for line in lines] == [467, 386, 368]
    assert list(map(look, lines)) == list(map(look, figure.legends[0].get_lines()))
    assert [look(line)[0] for line in lines] == [styles[label].color.lower() for label in ("CURL", "VCD", "DrQ")]
    assert len({line.get_marker() for line in lines}) == len({style.dashes for style in styles.values()}) - 1 == 3


def test_a_band_is_the_range_of_up_to_three_runs_and_a_bootstrap_interval_of_more():
    scores = {0: [5], 1: [1, 2, 9], 2: list(range(100))}
    rows = [(step, seed, value) for step, values in scores.items() for seed, value in enumerate(values)]
    curve = mean_curve(pd.DataFrame(rows, columns=["env_steps", "seed", "return"]), "return")
    assert curve["band"].tolist() == ["", "range", "bootstrap"]
    assert curve.loc[0, ["low", "high"]].isna().all()
    assert curve.loc[1, ["value", "low", "high"]].tolist() == [4, 1, 9]
    assert curve.loc[2, "high"] - curve.loc[2, "low"] == pytest.approx(2 * 1.96 * np.std(scores[2]) / 10, rel=0.1)


@pytest.mark.parametrize("output", ["returns", "intervals"])
def test_with_three_seeds_a_figure_speaks_of_their_range_and_not_of_a_bootstrap(experiment, output):
    said = " ".join(texts(made(finished(experiment(f"algorithms: [vcd]\n{ONE_TASK}")), output).figure))
    assert "range of the runs" in said
    assert "bootstrap" not in said


def test_training_episodes_of_one_arm_do_not_displace_the_evaluations_of_another(experiment):
    evidence = finished(experiment(f"algorithms: [vcd, sac]\n{ONE_TASK}"))
    evidence.curves.loc[evidence.curves["label"] == "SAC", "episodes"] = "training"
    figure, numbers, _ = made(evidence, "returns")
    assert set(zip(numbers["label"], numbers["episodes"], strict=True)) == {("VCD", "evaluation"), ("SAC", "training")}
    assert texts(figure.legends[0]) == ["VCD (n=3)", "SAC (n=3, training episodes)"]
    assert figure.axes[0].get_ylabel() == "Return"


def test_no_layout_hides_the_scale_or_what_makes_arms_unlike(experiment):
    text = """algorithms: [vcd, {name: sac, tasks: [dmc/finger-spin]}, {name: drq, settings: {steps: 40000}}]
tasks: [dmc/finger-spin, dmc/cheetah-run]
seeds: [0, 1]
settings: {steps: 80000}
layout: {counts: false, caption: "", outputs: {intervals: {columns: [Mean]}}}"""
    evidence = finished(experiment(text), lambda label, run: None if (label, run.seed) == ("VCD", 1) else 5.0)
    said = texts(made(evidence, "intervals").figure)
    for name in ("VCD (2 missing, 80,000 steps)", "SAC (1 of 2 tasks, 80,000 steps)", "DrQ (40,000 steps)"):
        assert name in said
    assert any(text.startswith("Laptop scale") for text in said)


def test_a_figure_of_runs_that_have_not_started_says_so(experiment):
    panels = "panels: [{title: a, arms: [VCD, SAC], style: runs}, {title: b, arms: [VCD], style: line, key: sac.lr}]"
    evidence = finished(experiment(f"algorithms: [vcd, sac]\n{ONE_TASK}{panels}"), lambda label, run: None)
    for output in ("successes", "benchmarks", "improvement", "panels"):
        assert "3 missing" in " ".join(texts(made(evidence, output).figure))


def _figure_of(experiment, label):
    canvas = Canvas(finished(experiment(f"algorithms: [{{name: vcd, label: {label}}}]\n{ONE_TASK}")), "curves")
    return canvas.finish(canvas.figure(1, legend={label: label}), pd.DataFrame())


def test_a_label_that_no_font_can_show_gets_a_warning(experiment, warnings):
    _figure_of(experiment, "Модель λ")
    assert not warnings
    _figure_of(experiment, "𓀀")
    assert len(warnings) == 1
    assert "'𓀀'" in warnings[0]


@needs_poppler
def test_a_label_in_another_script_gets_an_installed_font(experiment, tmp_path, warnings):
    if lacks_letters("模"):
        pytest.skip("needs a Chinese font, such as fonts-droid-fallback")
    save(_figure_of(experiment, "模型"), [tmp_path / "a.pdf", tmp_path / "a.csv"])
    assert not warnings
    assert "模型" in pdf_text(tmp_path / "a.pdf")
    assert b"LastResort" not in (tmp_path / "a.pdf").read_bytes()


def test_the_arms_of_a_sweep_over_cameras_have_their_names_and_unlike_colours(experiment):
    text = "algorithms: [drq]\ntasks: [gym/x]\nseeds: [0]\nsweep: {env.views: [[wrist], [top], [side], [wrist, top]]}"
    styles = arm_styles(finished(experiment(text)))
    assert list(map(readable, styles)) == ["DrQ, wrist", "DrQ, top", "DrQ, side", "DrQ, wrist + top"]
    assert min(math.dist(to_rgb(a.color), to_rgb(b.color)) for a, b in combinations(styles.values(), 2)) > 0.35
