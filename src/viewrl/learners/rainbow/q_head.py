"""Rainbow's head: noisy layers, dueling streams and a distribution over returns."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.learners.rainbow.card import RainbowSettings
from viewrl.methods.representation import Layers
from viewrl.nets.layers import initialize
from viewrl.nets.linear import Linear, linear


class NoisyLinear(Linear):
    """A linear layer with factorised noise that stays until it is drawn anew. A `std` of 0 makes it a plain layer."""

    input_noise: Tensor
    output_noise: Tensor

    def __init__(self, inputs: int, outputs: int, std: float) -> None:
        super().__init__(inputs, outputs)
        self.std = std
        if std:
            self.weight_std = nn.Parameter(torch.full((outputs, inputs), std / inputs**0.5))
            self.bias_std = nn.Parameter(torch.full((outputs,), std / outputs**0.5))
            self.register_buffer("input_noise", torch.zeros(inputs))
            self.register_buffer("output_noise", torch.zeros(outputs))

    def with_noise(self) -> Layers:
        """The layer with its present noise. Calling the layer itself uses the weights' means."""
        if not self.std:
            return self
        weight = torch.addcmul(self.weight, self.weight_std, torch.outer(self.output_noise, self.input_noise))
        return partial(linear, weight=weight, bias=torch.addcmul(self.bias, self.bias_std, self.output_noise))


class QHead(nn.Module):
    """From a state to [batch, actions, atoms] logits; without C51, to one atom that is the Q value."""

    support: Tensor

    def __init__(self, settings: Settings, state_dim: int, actions: int) -> None:
        super().__init__()
        self.settings: RainbowSettings = settings.rainbow
        s, self.state_dim = self.settings, state_dim
        self.atoms = s.atoms if s.distributional else 1
        std = s.noisy_std if s.noisy else 0.0
        streams = [actions, 1] if s.dueling else [actions]  # the advantages, then the value
        with_own_layer = streams[:1] if s.shared_hidden else streams
        self.first = nn.ModuleList(NoisyLinear(state_dim, s.hidden, std) for _ in with_own_layer if s.hidden)
        self.last = nn.ModuleList(NoisyLinear(s.hidden or state_dim, n * self.atoms, std) for n in streams)
        if not s.noisy:
            initialize(self, settings.encoder.init)
        self.register_buffer("support", torch.linspace(-s.value_limit, s.value_limit, s.atoms), persistent=False)

    def forward(self, state: Tensor, *, noisy: bool = True) -> Tensor:
        """Without `noisy`, use the weights' means."""
        return self.with_noise()(state) if noisy else self._logits(list(self.first), list(self.last), state)

    def with_noise(self) -> Layers:
        """The head with its present noise. Its noisy weights are built once, however often it is called."""
        first, last = (
            [cast(NoisyLinear, layer).with_noise() for layer in layers] for layers in (self.first, self.last)
        )
        return partial(self._logits, first, last)

    def _logits(self, first: Sequence[Layers], last: Sequence[Layers], state: Tensor) -> Tensor:
        """With dueling streams, Q is the value plus the advantages less their mean over actions."""
        hidden = [layer(state).relu_() for layer in first] or [state]
        streams = [
            torch.unflatten(layer(hidden[i % len(hidden)]), -1, (-1, self.atoms)) for i, layer in enumerate(last)
        ]
        return streams[1] + streams[0] - streams[0].mean(1, keepdim=True) if self.settings.dueling else streams[0]

    def values(self, logits: Tensor) -> Tensor:
        """[batch, actions] Q values."""
        return logits.softmax(-1) @ self.support if self.settings.distributional else logits[..., 0]

    def project(self, latent: Tensor) -> Tensor:
        """The first layers side by side, with neither noise nor ReLU: SPR's projector. Non-image inputs are zero."""
        state = F.pad(latent, (0, missing)) if (missing := self.state_dim - latent.shape[-1]) else latent
        return torch.cat([layer(state) for layer in self.first], dim=-1)

    def resample(self) -> None:
        """Draw new noise in every layer."""
        if noises := [noise.normal_() for layer in (*self.first, *self.last) for noise in layer.buffers()]:
            roots = torch._foreach_sqrt(torch._foreach_abs(noises))
            torch._foreach_sign_(noises)
            torch._foreach_mul_(noises, roots)
