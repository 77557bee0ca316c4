"""Build the agent that some settings describe. Only the chosen parts are imported."""

from pkgutil import resolve_name

from viewrl.core.plugin_code import load_plugin
from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces
from viewrl.learners.agent import Agent
from viewrl.methods.representation import Representation

LEARNERS = {
    "ppo": "viewrl.learners.ppo.agent:PPO",
    "sac": "viewrl.learners.sac.agent:SAC",
    "rainbow": "viewrl.learners.rainbow.agent:Rainbow",
    "dreamer": "viewrl.learners.dreamer.agent:Dreamer",
    "planet": "viewrl.learners.planet.agent:PlaNet",
    "slac": "viewrl.learners.slac.agent:SLAC",
}
REPRESENTATIONS = {
    "plain": "viewrl.methods.representation:Representation",
    "mfsc": "viewrl.methods.mfsc.model:MFSC",
    "keypoint3d": "viewrl.methods.keypoint3d.model:Keypoint3D",
    "lookcloser": "viewrl.methods.lookcloser.model:LookCloser",
    "f2c": "viewrl.methods.f2c.model:F2C",
    "vcd": "viewrl.methods.vcd.model:VCD",
    "spr": "viewrl.methods.spr.model:SPR",
    "playvirtual": "viewrl.methods.playvirtual.model:PlayVirtual",
    "curl": "viewrl.methods.curl.model:CURL",
    "autoencoder": "viewrl.methods.autoencoder.model:Autoencoder",
    "pi_sac": "viewrl.methods.pi_sac.model:PredictiveInformation",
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
