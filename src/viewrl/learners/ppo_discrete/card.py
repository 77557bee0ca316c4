"""PPO for discrete actions. Its settings, checks and cost are those of PPO."""

from viewrl.core.settings import Settings
from viewrl.learners.ppo import card


class DiscretePPOCard(card.PPOCard):
    """An on-policy learner for discrete actions."""

    label = "discrete PPO"
    code = "agent:DiscretePPO"
    actions = "discrete"
    offers = ("auxiliary loss", "recurrent memory", "discrete actions")
    replaces = "rainbow"
    probe_task = "probe/intercept"

    def ignores(self, settings: Settings) -> list[str]:
        return [*super().ignores(settings), "log_std"]
