import pytest

from viewrl.core.errors import UserError

from support import study_of

BASE = "algorithms: [vcd, sac]\ntasks: [dmc/reacher-easy]\nseeds: [0, 1]\n"
CLAIM = "claims: [{text: t, arm: VCD, "


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLAIM + "test: higher, against: SAX}]", "claims.0: unknown arm 'SAX'"),
        (CLAIM + "test: higher}]", "Name the others in 'against'"),
        (CLAIM + "test: tie, against: SAC}]", "needs a 'margin'"),
        (CLAIM + "test: value, margin: 1}]", "needs a 'value'"),
        (CLAIM + "test: higher, against: SAC, benchmark: DMC}]", "unknown benchmark"),
        ("benchmarks: [{name: b, suite: dmc, share: 0.3}]", "no evaluation at step 216000"),
        (CLAIM + "test: figure, benchmark: dmc, tasks: [atari/pong]}]", "atari/pong is not part of the benchmark"),
        ("benchmarks: [{name: b, suite: dmc}, {name: b, suite: atari}]", "two benchmarks are called 'b'"),
        ("benchmarks: [{name: a, suite: dmc}, {name: b, suite: dmc}]", "'a' has the same suite and share"),
        ("published: {metaworld: {DrQ: rliable}}", "config/published has no file for this suite"),
        ("published: {dmc: {DrQ: [rliable, nobody]}}", "does not have it from 'nobody'"),
        ("outputs: [panels]", "needs a list under the key panels"),
        ("panels: [{title: t, arms: [VCD], style: line, key: vcd.weight}]", "unknown numeric setting"),
        ("baseline: Base", "baseline: unknown arm"),
        ("published: {dmc: {DrQ: rliabel}}", "Did you mean 'rliable'"),
        ("scales: {paper: {settings: {stpes: 1}}}", "scales.paper.settings.stpes: unknown key"),
        ("scales: {paper: {suites: {dmc/reacher-eazy: {steps: 1}}}}", "Did you mean 'dmc/reacher-easy'"),
        ("external: [nowhere.csv]", "nowhere.csv: cannot be read"),
        (f"sweep: {{sac.hidden: {list(range(1, 300))}, sac.batch: {list(range(1, 300))}}}", "357,604 runs"),
    ],
)
def test_mistakes(experiment, tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        study_of(experiment(BASE + text), tmp_path)


def test_a_scale_may_have_its_own_tasks_seeds_and_settings(experiment, tmp_path):
    path = experiment(
        "algorithms: [drq, {name: der, suites: [atari]}]\ntasks: [dmc/reacher-easy]\nseeds: [0, 1]\nscales:\n"
        "  smoke: {tasks: [dmc/finger-spin, atari/pong], seeds: [7], suites: {atari: {steps: 400}}}"
    )
    runs = study_of(path, tmp_path, scale="smoke").runs.values()
    assert [(run.algorithm, run.task, run.seed, run.settings.steps) for run in runs] == [
        ("drq", "dmc/finger-spin", 7, 480),
        ("drq", "atari/pong", 7, 400),
        ("der", "atari/pong", 7, 400),
    ]


def test_a_tasks_settings_win_over_its_suites_at_their_scale_only(experiment, tmp_path):
    path = experiment(
        "algorithms: [drq]\ntasks: [dmc/reacher-easy, dmc/finger-spin]\nseeds: [0]\nscales:\n"
        "  paper: {settings: {steps: 10k}, suites: {dmc/finger-spin: {steps: 30k}, dmc: {steps: 20k}}}"
    )
    steps = {
        scale: [run.settings.steps for run in study_of(path, tmp_path, scale=scale).runs.values()]
        for scale in ("paper", "smoke")
    }
    assert steps == {"paper": [20_000, 30_000], "smoke": [480, 480]}
