"""CPC, from "Representation Learning with Contrastive Predictive Coding"."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces, Transitions
from viewrl.methods.cpc.card import CPCSettings
from viewrl.methods.representation import Metrics, Representation
from viewrl.nets.encoder import Code
from viewrl.nets.linear import Linear


def contrastive_loss(predictions: Tensor, codes: Tensor, present: Tensor, nearest: int) -> Tensor:
    """InfoNCE of each prediction against all [time, batch, width] codes that are `present`.

    `predictions[k, t]` is made at time t for the time t + `nearest` + k.
    """
    candidates, batch, total, count = codes.flatten(0, 1), codes.shape[1], [], []
    for offset, predicted in enumerate(predictions, nearest):
        scores = (predicted[:-offset].flatten(0, 1) @ candidates.T).masked_fill(~present.flatten(), -1e9)
        own, counted = scores.log_softmax(-1).diagonal(offset * batch), present[offset:].flatten()
        total.append(-torch.where(counted, own, 0).sum())
        count.append(counted.sum())
    return torch.stack(total).sum() / torch.stack(count).sum().clamp(min=1)


class CPC(Representation):
    """There is no target network: the gradient reaches the encoder through the context and through the codes."""

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        self.settings: CPCSettings = settings.cpc
        s, self.nearest = self.settings, self.settings.nearest or settings.env.frame_stack
        self.compressor = Linear(self.encoder.feature_dim, s.width)
        self.lstm = nn.LSTMCell(s.width + spaces.action_dim + 1, s.width)
        self.predictors = Linear(s.width, (s.steps - self.nearest + 1) * s.width, bias=False)

    def reads_ahead(self, batch: int) -> tuple[int, int]:
        return self.settings.steps, min(batch, self.settings.sequences)

    def contexts(self, codes: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        """The LSTM's state at each code. It also reads the action and the reward that led there."""
        before = F.pad(torch.cat([actions, rewards[..., None]], dim=-1), (0, 0, 0, 0, 1, 0))
        state, contexts = None, []
        for inputs in torch.cat([codes, before], dim=-1):
            state = self.lstm(inputs, state)
            contexts.append(state[0])
        return torch.stack(contexts)

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """The batch's first samples each begin a sequence."""
        window = batch.window(*self.reads_ahead(len(batch.reward)))
        assert batch.later_rewards is not None
        features = torch.cat([code.features[: window.inside.shape[1]], self.encode_augmented(window.after).features])
        present = F.pad(window.inside, (0, 0, 1, 0), value=True)
        codes = self.compressor(features).unflatten(0, present.shape)
        predictions = self.predictors(self.contexts(codes, window.actions, batch.later_rewards))
        by_offset = predictions.unflatten(-1, (-1, self.settings.width)).movedim(2, 0)
        loss = contrastive_loss(by_offset, codes, present, self.nearest)
        return self.settings.weight * loss, {"loss/contrastive": loss}
