"""What commit 3bfcfcf offered to import keeps working."""

from importlib import import_module
from pathlib import Path

import torch

from support import filled_agent, spec

# Each line is a module of that commit, followed by its public classes and functions.
RELEASED = [line.split() for line in Path(__file__).with_name("released_names.txt").read_text().splitlines()]
# No page of the manual named these helpers. They drew figures that are now drawn by seaborn, worded a claim that is now
# worded otherwise, hashed source text where behaviour is now measured, and parsed tables that pandas now reads.
GONE = {
    "viewrl.spec.external.external_runs",
    *(f"viewrl.spec.score_text.{name}" for name in ("rows_from_header", "decimal_mark")),
    *(f"viewrl.analysis.style.{name}" for name in ("new_figure", "short", "legend", "band", "step_axis")),
    "viewrl.analysis.report.describe_test",
    "viewrl.training.provenance.fingerprint",
    "viewrl.nets.maps.AsMaps",
    "viewrl.data.pixels.jitter",
}


def test_every_public_class_and_function_can_be_imported_from_where_it_was():
    missing = [
        f"{module}.{name}" for module, *names in RELEASED for name in names if not hasattr(import_module(module), name)
    ]
    assert set(missing) - GONE == set()


def test_a_plugin_may_call_and_override_methods_by_their_old_names(tmp_path):
    (tmp_path / "old.py").write_text("""
from viewrl.agents.representation import Representation
from viewrl.agents.sac import SAC
from viewrl.spec.settings import Settings

class Counting(Representation):
    calls = 0

    def view(self, observation):
        self.calls += 1
        return super().view(observation)

    def auxiliary(self, batch, code, next_target=None):
        return (code.latent - self.target_view(batch.next).latent).square().mean(), {}

class Extended(SAC):
    def __init__(self, settings: Settings, spaces, representation):
        super().__init__(settings, spaces, representation)
        self._adam("mine", self.actor.parameters())
""")
    own = [f"plugin.representation={tmp_path}/old.py:Counting", f"plugin.agent={tmp_path}/old.py:Extended"]
    agent = filled_agent(spec("sac", "probe/reach", *own), 2)
    assert agent.representation.losses(agent._read(torch.arange(8)))[0] > 0
    assert agent.representation.calls == 1
    assert "mine" in agent.training_state()["optimizers"]
