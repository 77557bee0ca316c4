"""PI-SAC's loss, from "Predictive Information Accelerates Learning in RL": a conditional entropy bottleneck."""

import torch
from torch import Tensor, nn

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Spaces, Transitions
from viewrl.methods.pi_sac.card import PISACSettings
from viewrl.methods.representation import Metrics, Representation
from viewrl.nets.encoder import Code
from viewrl.nets.layers import frozen_copy, initialize, masked_mean, mlp, move_towards


def log_density(z: Tensor, mean: Tensor) -> Tensor:
    """The log density of z under a Gaussian of unit variance, without the constant."""
    return -0.5 * (z - mean).square().sum(-1)


def contrast(z: Tensor, means: Tensor, candidates: Tensor) -> Tensor:
    """The cross-entropy of finding each z's own mean among the batch's `candidates`, by its density."""
    logits = z @ means.T - 0.5 * means.square().sum(-1)  # each row's constant cancels
    allowed = candidates | torch.eye(len(z), dtype=torch.bool, device=z.device)
    return logits.masked_fill(~allowed, -torch.inf).logsumexp(-1) - logits.diagonal()


class PredictiveInformation(Representation):
    """The forward encoder e reads the present and the coming actions; the backward one b, the future and rewards."""

    settings: PISACSettings

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        s = self.settings = settings.pi_sac

        def head(given: int) -> nn.Module:
            layers = mlp(self.encoder.latent_dim + s.steps * given, s.hidden, s.hidden, s.dim)
            *_, last_weight, _ = initialize(layers, settings.encoder.init).parameters()
            nn.init.normal_(last_weight, std=0.01 / s.hidden**0.5)  # so that the means start small
            return nn.Sequential(layers, nn.BatchNorm1d(s.dim, eps=1e-3, track_running_stats=False))

        self.forward_head, self.backward_head = head(spaces.action_dim), head(1)
        self.backward_encoder = frozen_copy(self.encoder)

    def reads_ahead(self, batch: int) -> tuple[int, int]:
        return self.settings.steps + 1, batch

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """The bottleneck's compression and contrastive terms. Windows that run past an episode's end are masked."""
        s, count = self.settings, len(batch.action)
        window, rewards = batch.window(s.steps + 1), batch.later_rewards
        assert rewards is not None
        last_two = Observation(window.after.pixels[-2 * count :], window.after.extra[-2 * count :])
        future, later = self.encode_augmented_target(last_two, self.backward_encoder).latent.chunk(2)

        e = self.forward_head(torch.cat([code.latent, *window.actions[:-1]], dim=-1))
        b = self.backward_head(torch.cat([future, rewards[:-1].T], dim=-1))
        b_later = self.backward_head(torch.cat([later, rewards[1:].T], dim=-1))
        z = e + torch.randn_like(e)

        whole = window.inside[-1]
        residual, smoothing = (masked_mean(log_density(z, e) - log_density(z, mean), whole) for mean in (b, b_later))
        contrastive = masked_mean(contrast(z, b, whole), whole)
        total = s.beta * (residual + s.smoothing * smoothing) + contrastive
        return total, {"loss/residual": residual, "loss/smoothing": smoothing, "loss/contrastive": contrastive}

    def stepped(self, progress: float) -> None:
        move_towards(self.backward_encoder, self.encoder, self.settings.momentum)
