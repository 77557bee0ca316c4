"""UNREAL's auxiliary tasks, from "Reinforcement Learning with Unsupervised Auxiliary Tasks"."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces, Transitions
from viewrl.methods.representation import Metrics, Representation
from viewrl.methods.sequences import last_observations
from viewrl.methods.unreal.card import UNREALSettings
from viewrl.nets.encoder import Code
from viewrl.nets.layers import masked_mean, mlp
from viewrl.nets.linear import Linear

_CHANNELS = 32


def pixel_changes(frames: Tensor, cells: int) -> Tensor:
    """From [time, batch, views, C, H, W] frames, each step's mean absolute change in each cell of their middle."""
    size = frames.shape[-1]
    side = size // cells
    middle = slice(start := (size - side * cells) // 2, start + side * cells)
    changes = (frames[..., middle, middle] / 255).diff(dim=0).abs().mean((2, 3))
    return F.avg_pool2d(changes, side)


def balanced_sign_loss(logits: Tensor, reward: Tensor) -> Tensor:
    """The cross-entropy of negative, zero and positive, with the rewards that are not zero counting for half."""
    losses, paid = F.cross_entropy(logits, reward.sign().long() + 1, reduction="none"), reward != 0
    return (masked_mean(losses, paid) + masked_mean(losses, ~paid)) / 2


class UNREAL(Representation):
    """Pixel control is n-step Q-learning, with a duelling head of one transposed convolution."""

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        self.settings: UNREALSettings = settings.unreal
        side = self.settings.cells // 2 - 1
        self.control_head = nn.Sequential(
            Linear(self.encoder.latent_dim, _CHANNELS * side**2),
            nn.ReLU(),
            nn.Unflatten(1, (_CHANNELS, side, side)),
            nn.ConvTranspose2d(_CHANNELS, 1 + spaces.action_dim, 4, 2),
        )
        self.reward_head = mlp(self.encoder.feature_dim, self.settings.hidden, 3)

    def reads_ahead(self, batch: int) -> tuple[int, int]:
        return self.settings.steps, batch

    def control_values(self, latent: Tensor) -> Tensor:
        """[batch, actions, cells, cells] Q values."""
        outputs: Tensor = self.control_head(latent)
        return outputs[:, :1] + outputs[:, 1:] - outputs[:, 1:].mean(1, keepdim=True)

    @torch.no_grad()
    def control_targets(self, batch: Transitions) -> Tensor:
        """The [batch, cells, cells] returns. They bootstrap where the window or the episode ends."""
        s, window = self.settings, batch.window(self.settings.steps)
        newest = torch.cat([batch.observation.pixels[:, -1], window.after.pixels[:, -1]])
        rewards = pixel_changes(torch.unflatten(newest, 0, (s.steps + 1, -1)), s.cells)
        discounts = s.control_discount ** torch.arange(s.steps, device=rewards.device)[:, None] * window.inside
        best = self.control_values(self.encode(last_observations(window)).latent).amax(1)
        return (discounts[..., None, None] * rewards).sum(0) + (s.control_discount ** window.inside.sum(0))[
            :, None, None
        ] * best

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """Pixel control and reward prediction."""
        s, values = self.settings, (self.control_values(code.latent) * batch.action[..., None, None]).sum(1)
        control = batch.mean((values - self.control_targets(batch)).square().sum((1, 2)) / 2)
        assert batch.later_rewards is not None
        reward = balanced_sign_loss(self.reward_head(code.features), batch.later_rewards[0])  # as it was paid
        return s.control_weight * control + s.reward_weight * reward, {"loss/control": control, "loss/reward": reward}
