"""DDPG from pixels.

A checkpoint holds the agent's parameters and buffers, its replay, the optimisers from `make_adam`, and torch's random
generator. Draw from no other generator, and add any other state to `training_state` and `restore`.
"""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Spaces
from viewrl.learners.agent import Agent, Policy
from viewrl.methods.representation import Metrics, Representation
from viewrl.nets.layers import frozen_copy, move_towards, trainable

from .card import ExamplePluginSettings
from .networks import Critic, make_actor


def td_target(reward: Tensor, discount: Tensor, next_value: Tensor) -> Tensor:
    """The n-step target. The replay's `discount` is 0 after a termination."""
    return reward + discount * next_value


class ExamplePlugin(Agent):
    """The training loop calls `act`, stores the transitions in `self.replay`, and then calls `update`."""

    def __init__(self, settings: Settings, spaces: Spaces, representation: Representation) -> None:
        super().__init__(settings, spaces, representation)
        self.settings: ExamplePluginSettings = settings.example_plugin
        sizes = representation.encoder.state_dim, spaces.action_dim, self.settings.hidden
        self.actor, self.critic = make_actor(*sizes), Critic(*sizes)
        self.target_critic = frozen_copy(self.critic)
        self.to(self.replay.device)
        self.make_adam("critic", trainable(representation, self.critic), lr=self.settings.lr)
        self.make_adam("actor", trainable(self.actor), lr=self.settings.lr)

    @torch.no_grad()
    def act(self, observation: Observation) -> Tensor:
        """Explore: uniformly at first, and then with Gaussian noise."""
        action = self.policy()(observation)
        if self.replay.valid.stop < self.settings.random_steps:
            return 2 * torch.rand_like(action) - 1
        return (action + self.settings.noise * torch.randn_like(action)).clamp(-1, 1)

    def policy(self) -> Policy:
        """The policy that is evaluated."""
        return lambda observation: self.actor(self.representation.encode(observation).state)

    def update(self, progress: float) -> Iterator[Metrics]:
        """Take one update for each new transition, and yield what to log."""
        if self.replay.valid.stop >= self.settings.random_steps:
            for _ in range(self.replay.envs):
                metrics = self._update_once()
                self.representation.stepped(progress)
                yield metrics

    def _update_once(self) -> Metrics:
        s = self.settings
        numbers = self.replay.sample(s.batch, s.n_step)
        batch = self.read_transitions(numbers)
        reward, discount, last = self.replay.n_step(numbers, s.n_step, s.discount)

        with torch.no_grad():
            next_state = self.representation.encode(self.replay.after(last), augment=True).state
            target = td_target(reward, discount, self.target_critic(next_state, self.actor(next_state)))
        code = self.representation.encode(batch.observation, augment=True)
        critic_loss = F.mse_loss(self.critic(code.state, batch.action), target)
        auxiliary_loss, terms = self.representation.losses(batch, code)
        self.descend("critic", critic_loss + auxiliary_loss)

        state = code.state.detach()  # the actor does not train the encoder
        actor_loss = -self.critic(state, self.actor(state)).mean()
        self.descend("actor", actor_loss)

        move_towards(self.target_critic, self.critic, s.tau)
        return terms | {"loss/critic": critic_loss, "loss/actor": actor_loss}
