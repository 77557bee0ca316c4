"""Build the agent that some settings describe. Only the chosen parts are imported."""

from pkgutil import resolve_name

from viewrl.agents.agent import Agent
from viewrl.data.batch import Spaces
from viewrl.spec.settings import Settings

LEARNERS = {"ppo": "viewrl.agents.ppo:PPO", "sac": "viewrl.agents.sac:SAC", "rainbow": "viewrl.agents.rainbow:Rainbow"}
REPRESENTATIONS = {
    "plain": "viewrl.agents.representation:Representation",
    "mfsc": "viewrl.agents.mfsc:MFSC",
    "keypoint3d": "viewrl.agents.keypoint3d:Keypoint3D",
    "lookcloser": "viewrl.agents.lookcloser:LookCloser",
    "f2c": "viewrl.agents.f2c:F2C",
    "vcd": "viewrl.agents.vcd:VCD",
    "spr": "viewrl.agents.spr:SPR",
    "playvirtual": "viewrl.agents.playvirtual:PlayVirtual",
    "curl": "viewrl.agents.curl:CURL",
    "autoencoder": "viewrl.agents.autoencoder:Autoencoder",
}


def make_agent(settings: Settings, spaces: Spaces) -> Agent:
    """The agent lives on the device of `spaces.background`. Weights are drawn on the CPU, so alike on every device."""
    representation = resolve_name(REPRESENTATIONS[settings.representation])(settings, spaces)
    agent: Agent = resolve_name(LEARNERS[settings.learner])(settings, spaces, representation)
    return agent
