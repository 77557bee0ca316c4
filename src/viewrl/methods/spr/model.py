"""SPR, from "Data-Efficient Reinforcement Learning with Self-Predictive Representations"."""

from torch import Tensor

from viewrl.core.settings import Settings
from viewrl.data.batch import Spaces, Transitions
from viewrl.methods.predictive import Predictive, unroll
from viewrl.methods.representation import Metrics, cosine_distance
from viewrl.nets.encoder import Code


class SPR(Predictive):
    """Predicts the target encoder's projections of the next few observations."""

    def __init__(self, settings: Settings, spaces: Spaces) -> None:
        super().__init__(settings, spaces, settings.spr)
        self.predictor = self.new_predictor()

    def auxiliary(self, batch: Transitions, code: Code, next_target: Code | None = None) -> tuple[Tensor, Metrics]:
        """The prediction loss, summed over the steps that lie inside the episode."""
        window, observed = self.future(batch, next_target)
        distances = self.distance(unroll(self.dynamics, code.latent, window.actions), observed)
        prediction = batch.mean((distances * window.inside).sum(0))
        return self.prediction.prediction_weight * prediction, {"loss/prediction": prediction}

    def distance(self, latent: Tensor, target: Tensor) -> Tensor:
        """The squared distance between unit vectors, 2 - 2 cos, from predicted latent states to target projections."""
        return 2 * cosine_distance(self.predictor(self.projector(latent)), target)
