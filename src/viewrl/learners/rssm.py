"""The recurrent state-space model of "Learning Latent Dynamics for Planning from Pixels", Eq. 4."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.learners.world_model_card import WorldModelSettings
from viewrl.nets.gaussian import Normal
from viewrl.nets.layers import ACTIVATIONS, mlp
from viewrl.nets.linear import Linear


class GRUCell(nn.GRUCell):
    """A GRU cell in plain operations, since torch's fused CUDA kernel has no rule by which to compile it."""

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        """The next hidden state."""
        assert hx is not None
        sizes = [2 * self.hidden_size, self.hidden_size]
        gates, news = torch.split(F.linear(input, self.weight_ih, self.bias_ih), sizes, dim=-1)
        old_gates, olds = torch.split(F.linear(hx, self.weight_hh, self.bias_hh), sizes, dim=-1)
        reset, keep = (gates + old_gates).sigmoid().chunk(2, dim=-1)
        return torch.lerp(torch.addcmul(news, reset, olds).tanh(), hx, keep)


class RSSM(nn.Module):
    """A state is the deterministic part h, followed by a sample s of the stochastic part. Episodes start from zeros."""

    def __init__(self, settings: WorldModelSettings, embedding_dim: int, action_dim: int) -> None:
        super().__init__()
        s = self.settings = settings
        self.state_dim, width = s.deterministic + s.stochastic, s.deterministic
        self.inputs = nn.Sequential(Linear(s.stochastic + action_dim, width), ACTIVATIONS[s.activation]())
        self.cell = GRUCell(width, width)
        self.prior_net = mlp(width, width, 2 * s.stochastic, activation=s.activation)
        self.posterior_net = mlp(width + embedding_dim, width, 2 * s.stochastic, activation=s.activation)

    def advance(self, state: Tensor, action: Tensor) -> Tensor:
        """Compute the next deterministic state h."""
        deterministic, stochastic = torch.split(state, [self.settings.deterministic, self.settings.stochastic], dim=-1)
        advanced: Tensor = self.cell(self.inputs(torch.cat([stochastic, action], dim=-1)), deterministic)
        return advanced

    def prior(self, state: Tensor) -> Normal:
        """p(s | h), from an h or a whole state."""
        return Normal.of(self.prior_net(state[..., : self.settings.deterministic]), self.settings.min_std)

    def imagine(self, state: Tensor, action: Tensor) -> Tensor:
        """Sample the next state from the prior, without an observation."""
        deterministic = self.advance(state, action)
        return torch.cat([deterministic, self.prior(deterministic).sample()], dim=-1)

    def expect(self, state: Tensor, action: Tensor) -> Tensor:
        """The prior's mean of the next state."""
        deterministic = self.advance(state, action)
        return torch.cat([deterministic, self.prior(deterministic).mean], dim=-1)

    def observe(self, state: Tensor, action: Tensor, embedding: Tensor) -> tuple[Tensor, Normal]:
        """The next state given its image's embedding, and q(s | h, o)."""
        deterministic = self.advance(state, action)
        posterior = Normal.of(self.posterior_net(torch.cat([deterministic, embedding], dim=-1)), self.settings.min_std)
        return torch.cat([deterministic, posterior.sample()], dim=-1), posterior

    def filter(self, embeddings: Tensor, actions: Tensor, present: Tensor) -> tuple[Tensor, Normal]:
        """Apply `observe` along [time, batch] sequences, with one action between each two embeddings."""
        state, states, posteriors = embeddings.new_zeros(present.shape[1], self.state_dim), [], []
        for embedding, action, real in zip(embeddings, F.pad(actions, (0, 0, 0, 0, 1, 0)), present, strict=True):
            state, posterior = self.observe(state, action, embedding)
            states.append(state := state * real[:, None])
            posteriors.append(posterior)
        return torch.stack(states), Normal(*(torch.stack(part) for part in zip(*posteriors, strict=True)))
