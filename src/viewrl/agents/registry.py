"""Build the agent that some settings describe. Only the chosen parts are imported."""

from pkgutil import resolve_name

from viewrl.agents.agent import Agent
from viewrl.agents.representation import Representation
from viewrl.data.batch import Spaces
from viewrl.spec.plugin_code import load_plugin
from viewrl.spec.settings import Settings

LEARNERS = {
    "ppo": "viewrl.agents.ppo:PPO",
    "sac": "viewrl.agents.sac:SAC",
    "rainbow": "viewrl.agents.rainbow:Rainbow",
    "dreamer": "viewrl.agents.dreamer:Dreamer",
    "planet": "viewrl.agents.planet:PlaNet",
    "slac": "viewrl.agents.slac:SLAC",
}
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
    "pi_sac": "viewrl.agents.pi_sac:PredictiveInformation",
}


def make_agent(settings: Settings, spaces: Spaces) -> Agent:
    """The agent lives on the device of `spaces.background`. Weights are drawn on the CPU, so alike on every device."""
    own = settings.plugin
    if own.representation:
        representation = load_plugin(own.representation, Representation)
    else:
        representation = resolve_name(REPRESENTATIONS[settings.representation])
    learner = load_plugin(own.agent, Agent) if own.agent else resolve_name(LEARNERS[settings.learner])
    agent: Agent = learner(settings, spaces, representation(settings, spaces))
    return agent
