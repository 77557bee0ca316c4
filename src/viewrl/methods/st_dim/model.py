"""ST-DIM, from "Unsupervised State Representation Learning in Atari"."""

import math

from torch import Tensor

from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces, Transitions
from viewrl.methods.representation import Metrics, Representation, picking_own
from viewrl.methods.sequences import last_observations
from viewrl.methods.st_dim.card import STDIMSettings
from viewrl.nets.encoder import Code
from viewrl.nets.layers import masked_mean
from viewrl.nets.linear import Linear


class STDIM(Representation):
    """The local codes are the last feature map's positions. The negatives are other samples at the same position."""

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces)
        self.settings: STDIMSettings = settings.st_dim
        self.offset, channels = self.settings.offset or settings.env.frame_stack, settings.encoder.channels[-1]
        self.map_shape = settings.feature_size**2, channels
        self.compressor = Linear(self.encoder.feature_dim, self.settings.width)
        self.global_head, self.local_head = Linear(self.settings.width, channels), Linear(channels, channels)

    def reads_ahead(self, batch: int) -> tuple[int, int]:
        return self.offset, batch

    def local_codes(self, code: Code) -> Tensor:
        """[positions, batch, channels], without any non-image input."""
        return code.features[:, : math.prod(self.map_shape)].reshape(-1, *self.map_shape).transpose(0, 1)

    def losses(
        self, batch: Transitions, code: Code | None = None, next_target: Code | None = None
    ) -> tuple[Tensor, Metrics]:
        """On plain images, whatever the learner's augmentation, since a shift would move the positions apart."""
        return self.auxiliary(batch, self.encode(batch.observation))

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """Both sides of a pair get a gradient. A pair that an episode's end cuts short is left out."""
        window = batch.window(self.offset)
        later, earlier = self.encode(last_observations(window)), self.local_codes(code).mT
        queries = self.global_head(self.compressor(later.features)), self.local_head(self.local_codes(later))
        whole, part = (masked_mean(picking_own(query @ earlier).mean(0), window.inside[-1]) for query in queries)
        return self.settings.weight * (whole + part), {"loss/global_local": whole, "loss/local_local": part}
