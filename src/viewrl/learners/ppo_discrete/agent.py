"""PPO with a categorical policy."""

from viewrl.learners.ppo.agent import PPO
from viewrl.learners.ppo.heads import CategoricalHeads


class DiscretePPO(PPO):
    """Only the policy's distribution differs."""

    heads_type = CategoricalHeads
