"""What a user might write, besides the example of an auxiliary loss."""

import gymnasium
import numpy as np
import torch
from viewrl.agents.agent import Agent

from viewrl.nets.encoder import Code, Encoder


class Linear(Encoder):
    def __init__(self, settings, views, channels, extra_dim):
        super().__init__(settings)
        self.feature_dim = self.latent_dim = self.state_dim = 5
        self.mine = torch.nn.Linear(views * channels * settings.input_size**2, 5)

    def forward(self, images, observation):
        latent = self.mine(images.flatten(1))
        return Code(images, latent, latent, latent)


class Constant(Agent):
    def __init__(self, settings, spaces, representation):
        super().__init__(settings, spaces, representation)
        self.action = torch.full((spaces.action_dim,), settings.plugin.options["action"], device=self.replay.device)

    def act(self, observation):
        return self.action.expand(len(observation.extra), -1)

    def policy(self):
        return self.act

    def update(self, progress):
        yield from ()


class Lamp(gymnasium.Env):
    """Pays its action, for three steps."""

    observation_space = gymnasium.spaces.Discrete(4)

    def __init__(self, actions):
        self.action_space = actions

    def reset(self, seed=None, options=None):
        self.time = 0
        return 0, {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.time += 1
        return self.time, float(np.sum(action)), False, self.time == 3, {"success": self.time == 2}

    def render(self):
        return [np.tri(50, 70, self.time, np.uint8)[..., None].repeat(3, 2) * 200] * 2


def lamp(name, options):
    return Lamp(gymnasium.spaces.Discrete(2, start=5) if name == "switch" else gymnasium.spaces.Box(0, 10, (1,)))
