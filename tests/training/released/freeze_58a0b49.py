"""Write `58a0b49.tar.xz`: a finished and a half-finished run of each learner and of plugins, and an exported study.

The archive is a record of what users have on disk, so it is never made again from newer code. This script shows how it
was made. It runs beside `freeze.py`, in a study folder from that commit's `viewrl init`, in which
`viewrl new method own` has been run:

    python freeze_58a0b49.py 58a0b49.tar.xz
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from freeze import pack_and_remove, record_actions, train_twice

from viewrl.cli import main as viewrl

OLD_NAMES = """\
import viewrl.agents.sac
from viewrl.agents import representation
from viewrl.agents.recurrent import Memory, masked_mean as mean_where
from viewrl.spec.settings import SACSettings, Settings


class Consistent(representation.Representation):
    def view(self, observation):
        return super().view(observation)

    def auxiliary(self, batch, code, next_target=None):
        gap = (self.view(batch.next).latent - self.target_view(batch.next).latent).square().view(len(batch.reward), -1)
        return mean_where(gap.sum(1), batch.reward > -1e9), {}


class Careful(viewrl.agents.sac.SAC):
    def _descend(self, name, loss, max_norm=None):
        super()._descend(name, loss, 0.01)
"""
CASES = {
    "ppo": ("mfsc", "probe/aim-redundant", []),
    "ppo_discrete": ("unreal", "probe/reach", ["ppo_discrete={rollout: 8, minibatch: 8, epochs: 2}"]),
    "sac": ("vcd", "probe/reach", ["learner=sac"]),
    "rainbow": ("vcd", "probe/reach", ["learner=rainbow"]),
    "drq_v2": ("drq-v2", "probe/reach", ["drq_v2={random_steps: 24, batch: 4, hidden: 5, trunk: 4}"]),
    "dreamer": ("dreamer", "probe/reach", []),
    "planet": ("planet", "probe/reach", []),
    "slac": ("slac", "probe/reach", []),
    "plugin-folder": ("own", "probe/reach", ["learner=sac"]),
    "plugin-with-old-names": (
        "rad",
        "probe/reach",
        ["learner=sac", "plugin.representation=old.py:Consistent", "plugin.agent=old.py:Careful"],
    ),
}
EXPERIMENT = "algorithms: [ppo, {name: ppo, label: Blind, settings: {blind: true}}]\ntasks: [probe/reach]\nseeds: [0]\n"


def export(folder):
    """`exported.json` has each run's id and score."""
    Path("config/experiments/frozen.yaml").write_text(EXPERIMENT)
    for blind in ("false", "true"):
        assert viewrl(["train", "ppo", "probe/reach", "--scale=smoke", f"--set=blind={blind}"]) == 0
    assert viewrl(["export", "frozen", "--scale=smoke", f"--out={folder}/exported.tar.gz"]) == 0
    results = [json.loads(path.read_text()) for path in Path("results").rglob("result.json")]
    (folder / "exported.json").write_text(json.dumps({result["id"]: result["score"] for result in results}))


def main(target):
    folder = Path(tempfile.mkdtemp())
    Path("old.py").write_text(OLD_NAMES)
    for name, case in CASES.items():
        train_twice(folder / name, *case)
        record_actions(folder / name)
        shutil.rmtree(folder / name / "finished/final-checkpoint", ignore_errors=True)
    export(folder)
    pack_and_remove(folder, target)


if __name__ == "__main__":
    main(sys.argv[1])
