"""A key of `plugin.options` that no code reads would train the same thing under a new id."""

import pytest

from viewrl.core.errors import UserError

from support import study_of

USES = [
    "settings.plugin.options['weight']",
    "settings.plugin.options.get('weight', 1)",
    "'weight' in settings.plugin.options",
    "own = settings.plugin.options; own['weight']",
    "self.o = settings.plugin.options; self.o.get('weight')",
    "Mine(**settings.plugin.options)\n def __init__(self, weight): pass",
    "print(settings.plugin.options); settings.plugin.options['weight']",
]


def runs(experiment, tmp_path, use, options, slot="representation", code="class Mine:\n def f(self, settings): {}"):
    (tmp_path / "mine.py").write_text(code.format(use))
    text = (
        f"algorithms: [drq, {{name: sac, settings: {{plugin.{slot}: 'mine.py:Mine'}}}}]\n"
        f"tasks: [gym/Any-v0]\nseeds: [0]\nsettings: {{plugin.options: {options}}}"
    )
    return study_of(experiment(text), tmp_path).runs


@pytest.mark.parametrize("use", USES)
def test_a_misspelt_option_is_refused(experiment, tmp_path, use):
    assert len(runs(experiment, tmp_path, use, "{weight: 2}")) == 2
    with pytest.raises(UserError, match=r"settings.plugin.options.wieght: .*Did you mean 'weight'"):
        runs(experiment, tmp_path, use, "{wieght: 2}")


def test_any_unread_option_is_refused_unless_the_code_passes_all_of_them_on(experiment, tmp_path):
    factory = "def Mine(name, given): return {}"
    assert len(runs(experiment, tmp_path, "make(name, **given)", "{g: 2}", "environment", factory)) == 2
    with pytest.raises(UserError, match="no plugin's code reads this option"):
        runs(experiment, tmp_path, "make(name, given['size'])", "{g: 2}", "environment", factory)


@pytest.mark.parametrize(
    "code", ["from mylab import Base\nclass Mine(Base): {}", "def f(height): {}\nclass Mine: make(**s.options)"]
)
def test_an_option_that_other_code_may_read_is_allowed(experiment, tmp_path, code):
    assert len(runs(experiment, tmp_path, "pass", "{weight: 2}", code=code)) == 2
