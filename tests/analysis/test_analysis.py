import numpy as np
import pytest
from rliable import metrics

from viewrl.analysis.__main__ import run_stage
from viewrl.analysis.aggregates import interval_estimates
from viewrl.analysis.csv_io import read_table
from viewrl.analysis.curves import plot_curves
from viewrl.analysis.intervals import plot_intervals
from viewrl.spec.outputs import table_path
from viewrl.spec.study import Study

from support import fake_result

LABEL = '=_a $\\bad$ "b", <script>'


def test_statistics_by_hand():
    values = interval_estimates([np.array([0, 0.2, 0.4, 0.6]), np.array([0.1, 0.3, 0.8, 2.0])], 10)[0]
    assert values == pytest.approx([0.55, (0.2 + 0.3 + 0.4 + 0.6) / 4, 0.55, 1 - 3.4 / 8])


def test_statistics_are_rliables():
    scores = np.random.default_rng(0).uniform(0, 1.5, (5, 3))
    theirs = [getattr(metrics, f"aggregate_{name}")(scores) for name in ("median", "iqm", "mean", "optimality_gap")]
    assert interval_estimates(list(scores.T), 10)[0] == pytest.approx(theirs)


def test_intervals_repeat_and_have_the_textbook_width():
    scores = np.random.default_rng(0).normal(size=100)
    first = interval_estimates([scores], 1000)
    np.random.rand()  # noqa: NPY002
    assert np.array_equal(first, interval_estimates([scores], 1000))
    assert first[2, 2] - first[1, 2] == pytest.approx(2 * 1.96 * scores.std() / 10, rel=0.1)


def test_unequal_seed_counts_are_not_trimmed_and_one_seed_has_no_interval():
    value, low, high = interval_estimates([np.array([0.0, 0.0]), np.array([0.0, 0.0, 0.9])], 200)[:, 2]
    assert (value, low) == (pytest.approx(0.15), 0)
    assert high > value
    assert np.isnan(interval_estimates([np.array([0.5])], 10)[1:]).all()


@pytest.fixture
def study(experiment, tmp_path):
    """VCD: two runs done, one diverged, one without its last evaluation. The other arm has not started."""
    path = experiment(
        f"algorithms: [{{name: vcd, label: '{LABEL}'}}, {{name: sac, label: NA}}]\n"
        "tasks: [dmc/cartpole-swingup]\nseeds: [0, 1, 2, 3]"
    )
    study = Study({"--config": {"experiments": str(path), "results": str(tmp_path / "my results")}})
    pairs = [(run, study.folders[run.id]) for run in study.runs.values()]
    fake_result(*pairs[0], (900, 200))
    fake_result(*pairs[1], (900, 400))
    fake_result(*pairs[2], status="failed", reason="diverged at step 8")
    fake_result(*pairs[3], evaluations=[{"env_steps": 0, "return": [1000]}])
    for stage in ("tables", "aggregates"):
        run_stage(study, stage, "mine")
    return study


def tables(study):
    return [read_table(table_path(study.root, "mine", kind)) for kind in ("scores", "curves", "aggregates")]


def test_scores_are_last_evaluations_and_no_run_is_dropped_in_silence(study):
    scores, curves, aggregates = tables(study)
    assert list(scores["status"]) == ["done", "done", "failed", "failed"] + ["missing"] * 4
    assert list(scores["return"].dropna()) == [200, 400]
    assert len(curves) == 4
    means = aggregates[aggregates["statistic"] == "mean"]
    assert means[["label", "runs", "left_out"]].to_numpy().tolist() == [[LABEL, 2, "2 failed"], ["NA", 0, "4 missing"]]
    assert means.iloc[0][["value", "low", "high"]].tolist() == [0.3, 0.2, 0.4]
    assert np.isnan(means.iloc[1]["value"])


def test_the_summary_names_what_has_no_score(study, capsys):
    run_stage(study, "summary")
    said = capsys.readouterr().out
    assert "300.0 (200.0 to 400.0)" in said
    assert "seed 2: failed diverged at step 8" in said
    assert "NA dmc/cartpole-swingup seed 3: missing" in said


def test_labels_stay_text_and_figures_say_their_scale_and_their_gaps(study):
    scores, curves, aggregates = tables(study)
    assert "\n\"'=_a" in table_path(study.root, "mine", "scores").read_text()
    for figure in (plot_curves(scores, curves, "laptop"), plot_intervals(scores, aggregates, "laptop")):
        figure.draw_without_rendering()
        texts = [artist.get_text() for artist in figure.findobj(lambda artist: hasattr(artist, "get_text"))]
        assert f"{LABEL} (n=2, 2 failed)" in texts
        assert any(text.startswith("Laptop scale") for text in texts)


def test_the_curve_is_the_mean_over_seeds(study):
    scores, curves, _ = tables(study)
    (line,) = plot_curves(scores, curves, "laptop").axes[0].lines
    assert line.get_ydata().tolist() == [900, 300]
