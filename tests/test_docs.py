import re
import subprocess
import sys

from viewrl.spec.study import Study

from support import ROOT

PAGE = (ROOT / "docs/configuration.md").read_text()


def test_the_table_of_settings_is_current():
    assert PAGE.endswith(subprocess.check_output([sys.executable, ROOT / "scripts/settings_table.py"], text=True))


def test_the_example_experiment_resolves(experiment):
    (example,) = re.findall(r"(?s)```yaml\n(.*?)```", PAGE)
    assert len(Study({"--config": {"experiments": str(experiment(example))}}).runs) == 3 * 2 * 3 * 2


def test_the_example_of_a_method_is_the_tested_one_and_is_short():
    files = [(ROOT / "examples" / name).read_text() for name in ("inverse_dynamics.py", "inverse.yaml")]
    assert all(text in (ROOT / "docs/extending.md").read_text() for text in files)
    assert sum(text.count("\n") for text in files) < 60
