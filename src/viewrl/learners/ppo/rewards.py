"""Normalise rewards by their running statistics."""

import torch
from torch import Tensor, nn

from viewrl.learners.ppo.card import PPOSettings

_LIMIT = 10.0


class RunningMoments(nn.Module):
    """The mean and variance of everything seen so far."""

    count: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in ("count", "mean", "variance"):
            self.register_buffer(name, torch.zeros((), dtype=torch.float64))

    def add(self, values: Tensor) -> None:
        """Merge in a batch."""
        variance, mean = torch.var_mean(values.double(), correction=0)
        self.count += values.numel()
        share, shift = values.numel() / self.count, mean - self.mean
        self.variance.copy_((1 - share) * (self.variance + share * shift**2) + share * variance)
        self.mean += share * shift


class RewardNormalizer(nn.Module):
    """Centre rewards, and divide them by the spread of the rewards or of the discounted returns."""

    running_return: Tensor

    def __init__(self, settings: PPOSettings, envs: int) -> None:
        super().__init__()
        self.settings = settings
        self.rewards, self.returns = RunningMoments(), RunningMoments()
        self.register_buffer("running_return", torch.zeros(envs))

    def forward(self, reward: Tensor, done: Tensor) -> Tensor:
        """Add a [time, envs] rollout to the statistics, then normalise all of it alike."""
        s = self.settings
        returns = torch.empty_like(reward)
        for time in range(len(reward)):
            returns[time] = s.discount * self.running_return + reward[time]
            self.running_return.copy_(returns[time] * ~done[time])
        self.rewards.add(reward)
        self.returns.add(returns)
        return self.normalize(reward)

    def normalize(self, reward: Tensor) -> Tensor:
        """Normalise by the statistics so far, without adding to them."""
        s = self.settings
        if s.reward_center:
            reward = reward - self.rewards.mean
        if s.reward_scale != "none":
            spread = self.rewards if s.reward_scale == "reward" else self.returns
            reward = (reward / (spread.variance + 1e-8).sqrt()).clamp(-_LIMIT, _LIMIT)
        return reward
