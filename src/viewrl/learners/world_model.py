"""What PlaNet and Dreamer share: a world model that is fitted to replayed sequences, and acting through its filter."""

from abc import abstractmethod
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Sequences, Spaces, Step
from viewrl.learners.agent import Agent, Policy
from viewrl.learners.recurrent import Memory, image_error
from viewrl.learners.rssm import RSSM
from viewrl.learners.world_model_card import WorldModelSettings
from viewrl.methods.representation import Metrics, Representation
from viewrl.nets.encoder import world_decoder
from viewrl.nets.layers import initialize, masked_mean, mlp, trainable


class WorldModel(Agent):
    """Reward and continuation are read from the state that a step arrives in. A subclass chooses the actions."""

    def __init__(self, settings: Settings, spaces: Spaces, representation: Representation) -> None:
        super().__init__(settings, spaces, representation)
        self.settings: WorldModelSettings = settings.learner_card.own(settings)
        s, self.repeat, self.init = self.settings, settings.env.action_repeat, settings.encoder.init
        self.rssm = initialize(RSSM(s, representation.encoder.state_dim, spaces.action_dim), self.init)
        channels = spaces.background.shape[0] * spaces.background.shape[1] * settings.env.frame_stack
        self.decoder = initialize(world_decoder(settings, self.rssm.state_dim, channels, s.decoder_kernels), self.init)
        self.reward = self.new_head(s.reward_layers, 1)
        self.continuation = self.new_head(s.reward_layers, 1) if s.continuation_weight else None
        self.memory = Memory(settings.env.parallel, self.rssm.state_dim, spaces.action_dim)
        self.to(self.replay.device)
        self.make_adam("model", trainable(self), lr=s.lr, eps=s.adam_eps)

    @abstractmethod
    def choose(self, state: Tensor, *, explore: bool = False) -> Tensor:
        """Choose an action in [-1, 1], before the exploration noise."""

    def learn_behaviour(self, states: Tensor, alive: Tensor) -> Metrics:
        """Train the policy from [N, dim] posterior states. `alive` is false for padding and for terminal states."""
        return {}

    def new_head(self, layers: int, outputs: int) -> nn.Module:
        """Make an MLP that reads the latent state."""
        s = self.settings
        return initialize(mlp(self.rssm.state_dim, *[s.hidden] * layers, outputs, activation=s.activation), self.init)

    def outlook(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The reward on arriving in each state, and the discount on what follows it."""
        reward = self.reward(states)[..., 0]
        going_on = self.continuation(states)[..., 0].sigmoid() if self.continuation else torch.ones_like(reward)
        return reward, self.settings.discount * going_on

    def act(self, observation: Observation) -> Tensor:
        return self.memory.act(observation, self._perceive, self._explore)

    def policy(self) -> Policy:
        return self.memory.policy(self._perceive, self.choose)

    def observe(self, step: Step) -> None:
        super().observe(step)
        self.memory.forget(step.done)

    def update(self, progress: float) -> Iterator[Metrics]:
        s, stop = self.settings, self.replay.valid.stop
        for _ in range(s.updates * (self._rounds(stop) - self._rounds(stop - self.replay.envs))):
            yield self.run_step(self.train_step, self.replay.sample_ends(s.batch, s.sequence - 1))

    def train_step(self, ends: Tensor) -> Metrics:
        """One update of the model and of the behaviour, on the sequences that end at these stored transitions."""
        batch = self.replay.sequences(ends, self.settings.sequence - 1)
        loss, metrics, states = self.model_losses(batch)
        self.descend("model", loss, self.settings.max_grad_norm)
        alive = batch.present & ~F.pad(batch.terminated & batch.inside, (0, 0, 1, 0))
        return metrics | self.learn_behaviour(states.detach().flatten(0, 1), alive.flatten())

    def model_losses(self, batch: Sequences) -> tuple[Tensor, Metrics, Tensor]:
        """PlaNet's Eq. 3 per step, without its constants; and the [time, batch, dim] posterior states."""
        s, present = self.settings, batch.present
        code = self.representation.encode(batch.observations, augment=True)
        states, posterior = self.rssm.filter(code.state.view(*present.shape, -1), batch.actions, present)
        image = masked_mean(image_error(self.decoder(states.flatten(0, 1)), code.images), present.flatten())
        reward_error = self.reward(states[1:])[..., 0] - s.reward_scale * batch.rewards
        reward = masked_mean(0.5 * reward_error.square(), batch.inside)
        per_step = posterior.divergence(self.rssm.prior(states))
        divergence = masked_mean(per_step, present)
        floored = masked_mean(per_step.clamp(min=s.free_nats), present) if s.free_per_step else divergence
        loss = image / s.decoder_variance + s.reward_weight * reward + floored.clamp(min=s.free_nats)
        metrics = {"loss/image": image, "loss/reward": reward, "loss/divergence": divergence}
        if self.continuation:
            logits = self.continuation(states[1:])[..., 0]
            ending = masked_mean(F.softplus(torch.where(batch.terminated, logits, -logits)), batch.inside)
            loss, metrics["loss/continuation"] = loss + s.continuation_weight * ending, ending
        return loss, metrics, states

    @torch.no_grad()
    def imagine_images(self, seen: Observation, actions: Tensor) -> Tensor:
        """Decode the observations `seen`, and then the open-loop predictions for the remaining actions."""
        embeddings, actions = self.representation.encode(seen).state[:, None], actions[:, None]
        present = torch.ones_like(embeddings[..., 0], dtype=torch.bool)
        states = list(self.rssm.filter(embeddings, actions[: len(present) - 1], present)[0])
        for action in actions[len(present) - 1 :]:
            states.append(self.rssm.imagine(states[-1], action))
        images: Tensor = self.decoder(torch.cat(states))
        return images

    def _rounds(self, agent_steps: int) -> int:
        """The number of rounds of updates that are due after so many agent steps."""
        return max(0, (agent_steps * self.repeat - self.settings.prefill) // self.settings.update_every + 1)

    def _perceive(self, state: Tensor, action: Tensor, observation: Observation) -> Tensor:
        return self.rssm.observe(state, action, self.representation.encode(observation).state)[0]

    def _explore(self, state: Tensor) -> Tensor:
        if not self._rounds(self.replay.valid.stop):
            return 2 * torch.rand_like(self.memory.action) - 1
        action = self.choose(state, explore=True)
        return (action + self.settings.action_noise * torch.randn_like(action)).clamp(-1, 1)
