import re
import shutil

import pytest
import yaml

from viewrl.catalog import Catalog
from viewrl.catalog.overrides import Layer
from viewrl.core.errors import UserError
from viewrl.core.places import CONFIG
from viewrl.core.registry import learner_card
from viewrl.runs.spec import SCALES, RunSpec
from viewrl.study.study import Study

from support import catalog, spec

DRAWER, CARTPOLE = "metaworld/drawer-close", "dmc/cartpole-swingup"


@pytest.mark.parametrize(
    ("algorithm", "task", "setting", "message"),
    [
        ("mfsc", DRAWER, "ppo.lrr=1", "--set: ppo.lrr: unknown key. Did you mean 'lr'"),
        ("mfsc", DRAWER, "lr=1", "Did you mean .*'ppo.lr' or 'ppo_discrete.lr' or 'rainbow.lr' or 'sac.lr'"),
        ("mfsc", DRAWER, "ppo.lr=fast", "ppo.lr: should be a valid number, got 'fast'"),
        ("mfsc", DRAWER, "ppo.lr=true", "ppo.lr: should be a valid number"),
        ("mfsc", DRAWER, "ppo.lr=1e999", "ppo.lr: should be a finite number"),
        ("mfsc", DRAWER, "ppo.epochs=2.5", "ppo.epochs: should be a valid integer"),
        ("mfsc", DRAWER, "ppo=3", "ppo: expected 'key: value' lines"),
        ("mfsc", DRAWER, "steps.x=3", "steps: should be a valid integer"),
        ("mfsc", DRAWER, "blind=no", "blind: expected true or false"),
        ("mfsc", DRAWER, "blind", "Write KEY=VALUE"),
        ("mfsc", DRAWER, "env.rendering=fsat", "Did you mean 'fast'"),
        ("mfsc", DRAWER, "pixels.crop=200", r"--set: pixels.crop: the crop \(200\) is larger than the image"),
        ("mfsc", DRAWER, "mfsc.patch=7", "do not tile"),
        ("mfsc", DRAWER, "mfsc.heads=5", "must divide encoder.dim"),
        ("mfsc", DRAWER, "ppo.minibatch=33", "divide ppo.rollout"),
        ("mfsc", DRAWER, "env.cameras=[]", "needs a camera"),
        ("f2c", DRAWER, "learner=sac", "f2c runs on the ppo learner"),
        ("f2c", CARTPOLE, "blind=true", "f2c cannot run on dmc"),
        ("vcd", CARTPOLE, "steps=100001", "Try steps: 100008"),
        ("vcd", CARTPOLE, "steps=800", "before its first update"),
        ("vcd", CARTPOLE, "env.action_repeat=3", "divides env.episode_steps"),
        ("vcd", CARTPOLE, "env.size=8", "leave nothing"),
        ("vcd", CARTPOLE, "encoder.channels=[8]", "differ in length"),
        ("vcd", CARTPOLE, "sac.capacity=4", "cannot hold one sample"),
        ("vcd", "dmc/cartpole_swingup", "blind=true", "Did you mean 'dmc/cartpole-swingup'"),
        ("mfsc", "atari/pong", "blind=true", "mfsc cannot run on atari"),
        ("vcd", "atari/pong", "learner=sac", "only the ppo_discrete or rainbow learner"),
        ("vcd", CARTPOLE, "learner=rainbow", "are continuous"),
        ("vcd", CARTPOLE, "vcd.projector=q-head", "needs the rainbow learner"),
        ("vcd", CARTPOLE, "env.observation=state", "no image to learn from"),
        ("keypoint3d", "probe/reach", "blind=false", "must know its cameras"),
        ("lookcloser", DRAWER, "lookcloser.head_layers=2", "the head leaves nothing"),
        ("der", "atari/pong", "rainbow.random_steps=3", "whole n-step return"),
        ("der", "atari/BankHeist", "blind=true", "Did you mean 'atari/bank_heist'"),
        ("VCD", CARTPOLE, "blind=true", "Did you mean 'vcd'"),
    ],
)
def test_mistakes_name_the_key_and_a_fix(algorithm, task, setting, message):
    with pytest.raises(UserError, match=message):
        spec(algorithm, task, setting)


def test_a_key_given_in_both_spellings_is_a_duplicate():
    with pytest.raises(UserError, match=r"f.yaml: ppo.lr: duplicate"):
        Layer.of({"ppo": {"lr": 1}, "ppo.lr": 2}, "f.yaml")


def test_a_mistake_in_an_unused_scale_of_a_file_is_found(tmp_path):
    root = shutil.copytree(CONFIG, tmp_path / "config")
    (file := root / "suites/dmc.yaml").write_text(file.read_text().replace("random_steps: 40", "random_step: 40"))
    with pytest.raises(UserError, match=r"dmc.yaml: scales.smoke.settings.sac.random_step: .*'random_steps'"):
        Catalog(root)


@pytest.mark.parametrize("depth", range(1, 7))
def test_layers_go_algorithm_suite_task_scale_experiment_command_line(tmp_path, experiment, depth):
    layers = [f"{{sac.hidden: {n}}}" if n <= depth else "{}" for n in range(1, 7)]
    for folder in ("algorithms", "suites"):
        (tmp_path / folder).mkdir()
    (tmp_path / "algorithms/a.yaml").write_text(f"description: a\nlabel: A\nlearners: [sac]\nsettings: {layers[0]}")
    (tmp_path / "suites/gym.yaml").write_text(
        f"description: s\nnames: [t]\nsettings: {layers[1]}\ntasks:\n t: {layers[2]}\n"
        f"scales:\n laptop:\n  settings: {layers[3]}"
    )
    path = experiment(f"algorithms: [a]\ntasks: [gym/t]\nseeds: [0]\nsettings: {layers[4]}")
    command = {"experiments": str(path), "settings": {"sac.hidden": 6} if depth == 6 else {}}
    (run,) = Study({"--config": command}, Catalog(tmp_path)).runs.values()
    assert run.settings.sac.hidden == depth


def test_a_misspelt_task_that_is_too_hard_for_laptop_is_refused(tmp_path):
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites/gym.yaml").write_text("description: s\nnames: [hammer]\ntoo_hard_for_laptop: [hamer]")
    with pytest.raises(UserError, match=r"too_hard_for_laptop: unknown task 'hamer'\. Did you mean 'hammer'"):
        Catalog(tmp_path)


@pytest.mark.parametrize("scale", SCALES)
def test_every_algorithm_resolves_on_every_task_of_its_suites(scale):
    resolved = 0
    for name, algorithm in catalog().algorithms.items():
        home = [learner_card(learner).replaces for learner in algorithm.learners]
        for task in [*catalog().tasks, "gym/Any-v0"]:
            if name == "keypoint3d" and not task.startswith(("metaworld", "pybullet", "probe/aim")):
                continue  # it needs cameras
            if catalog().suites[task.partition("/")[0]].learner in (None, *algorithm.learners, *home):
                assert catalog().resolve(name, task, scale).learner in algorithm.learners
                resolved += 1
    assert resolved > 150


def test_the_learner_can_be_overridden():
    assert spec("ppo", CARTPOLE, "learner=ppo", "ppo.minibatch=50").settings.learner == "ppo"


def test_ids_follow_the_science_and_nothing_else():
    base = spec("vcd", CARTPOLE)
    changes = ["sac.lr=1e-4", "env.rendering=stock", "blind=true", "revision=2", "env.revision=2", "steps=8e4"]
    others = [spec("vcd", CARTPOLE, change) for change in changes] + [spec("vcd", CARTPOLE, seed=1)]
    assert len({run.id for run in [base, *others]}) == len(others) + 1
    assert spec("vcd", CARTPOLE, "ppo.lr=1", "vcd.prediction_weight=1.0").id == base.id
    assert RunSpec(**dict(base.model_dump()) | {"algorithm": "renamed"}).id == base.id


def test_ids_are_pinned():
    """If this fails, finished studies would train again. A new setting needs the old behaviour as its default."""
    assert {
        (name, scale): spec(name, task, scale=scale).id
        for name, task in [("mfsc", DRAWER), ("ppo", DRAWER), ("vcd", CARTPOLE), ("sac", CARTPOLE)]
        for scale in ("laptop", "paper")
    } == {
        ("mfsc", "laptop"): "0e595635f04f",
        ("mfsc", "paper"): "ef1bc52f0c11",
        ("ppo", "laptop"): "be2fec648d37",
        ("ppo", "paper"): "a22e0a333d28",
        ("vcd", "laptop"): "28d42a8db171",
        ("vcd", "paper"): "b6ce40b8831c",
        ("sac", "laptop"): "717457885cbe",
        ("sac", "paper"): "7c73a652d621",
    }


def test_a_record_reads_back_and_a_newer_one_is_refused():
    run = spec("mfsc", DRAWER, scale="paper")
    assert RunSpec.from_record(run.to_record(), "f").id == run.id
    with pytest.raises(UserError, match="format_version is 99"):
        RunSpec.from_record(run.to_record() | {"format_version": 99}, "f")


def unsourced(node, lines, path=()):
    """The keys at `paper` scale whose value has no comment, on its own line or on the line of a key above it."""
    for key, value in node.value:
        here = (*path, key.value)
        not_paper = {"laptop", "smoke", "probe", "score", "names", "revision", "representation"} & set(here)
        if not_paper or "#" in lines[key.start_mark.line].replace('"#', ""):
            continue
        if isinstance(value, yaml.MappingNode):
            yield from unsourced(value, lines, here)
        elif here[0] in ("settings", "on_learner", "suites", "tasks", "scales"):
            yield ".".join(here)


@pytest.mark.parametrize("path", [*sorted(CONFIG.glob("algorithms/*")), *sorted(CONFIG.glob("suites/*"))], ids=str)
def test_paper_values_carry_their_source(path):
    text = path.read_text()
    if path.stem != "probe":
        assert list(unsourced(yaml.compose(text), text.splitlines())) == []
    without_sources = re.sub(r"  # .*", "", text)
    assert list(unsourced(yaml.compose(without_sources), without_sources.splitlines()))


def test_a_variant_differs_from_its_base_only_where_it_says():
    def differences(variant, base, task):
        ours, theirs = (catalog().resolve(name, task, "paper").flat() for name in (variant, base))
        return {key for key in ours if ours[key] != theirs[key]}

    assert differences("mfsc-frozen-dynamics", "mfsc", DRAWER) == {"mfsc.train_dynamics"}
    assert differences("rad", "ppo", DRAWER) == {"pixels.crop"}
    assert differences("drq-eps", "drq", "atari/pong") == {"rainbow.epsilon", "rainbow.evaluation_epsilon"}


@pytest.mark.parametrize(("base", "message"), [("mfsc-no-bisim", "its own base"), ("mfcs", "Did you mean 'mfsc'")])
def test_a_bad_base_is_refused(tmp_path, base, message):
    root = shutil.copytree(CONFIG, tmp_path / "config")
    (file := root / "algorithms/mfsc-no-bisim.yaml").write_text(file.read_text().replace("base: mfsc", f"base: {base}"))
    with pytest.raises(UserError, match=message):
        Catalog(root)


def test_the_precision_is_part_of_the_id():
    assert len({spec("vcd", "probe/reach", f"precision={name}").id for name in ("tf32", "fp32", "bf16")}) == 3
