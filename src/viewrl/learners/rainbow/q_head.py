"""Rainbow's head: noisy layers, dueling streams and a distribution over returns."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.learners.rainbow.card import RainbowSettings
from viewrl.nets.layers import initialize


class NoisyLinear(nn.Linear):
    """A linear layer with factorised noise that stays until `resample`. A `std` of 0 makes it a plain layer."""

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

    def resample(self) -> None:
        """Draw new noise."""
        for noise in self.buffers():
            noise.normal_()
            noise.copy_(noise.sign() * noise.abs().sqrt())

    def forward(self, input: Tensor, noisy: bool = False) -> Tensor:
        """Without `noisy`, use the weights' means."""
        if not (noisy and self.std):
            return F.linear(input, self.weight, self.bias)
        weight = torch.addcmul(self.weight, self.weight_std, torch.outer(self.output_noise, self.input_noise))
        return F.linear(input, weight, torch.addcmul(self.bias, self.bias_std, self.output_noise))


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
        """With dueling streams, Q is the value plus the advantages less their mean over actions."""
        hidden = [layer(state, noisy).relu() for layer in self.first] or [state]
        hidden *= len(self.last) // len(hidden)
        streams: list[Tensor] = [
            layer(inputs, noisy).unflatten(-1, (-1, self.atoms))
            for layer, inputs in zip(self.last, hidden, strict=True)
        ]
        return streams[1] + streams[0] - streams[0].mean(1, keepdim=True) if self.settings.dueling else streams[0]

    def values(self, logits: Tensor) -> Tensor:
        """[batch, actions] Q values."""
        return logits.softmax(-1) @ self.support if self.settings.distributional else logits[..., 0]

    def project(self, latent: Tensor) -> Tensor:
        """The first layers side by side, with neither noise nor ReLU: SPR's projector. Non-image inputs are zero."""
        state = F.pad(latent, (0, self.state_dim - latent.shape[-1]))
        return torch.cat([layer(state) for layer in self.first], dim=-1)

    def resample(self) -> None:
        """Draw new noise in every layer."""
        for layer in self.modules():
            if isinstance(layer, NoisyLinear):
                layer.resample()
