"""Score a policy on environments and seeds that training never uses."""

from collections.abc import Sequence

import torch

from viewrl.envs.vector import AnyEnv, Purpose, episode_seed, stack_observations
from viewrl.learners.agent import Agent
from viewrl.training.bridge import to_actions, to_observation


@torch.no_grad()
def evaluate(agent: Agent, envs: Sequence[AnyEnv], seed: int, episodes: int) -> dict[str, list[float]]:
    """Each episode's return, and its success if the suite has that. Evaluations all start from the same states."""
    device = agent.replay.device
    figures: dict[str, list[float]] = {}
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        for start in range(0, episodes, len(envs)):
            batch, policy = envs[: episodes - start], agent.policy()
            for number, env in enumerate(batch, start):
                env.reset(episode_seed(seed, Purpose.EVALUATION, number), number)
            while not all(done := [env.episode.done for env in batch]):
                actions = to_actions(policy(to_observation(stack_observations(batch), device)))
                for env, action, ended in zip(batch, actions, done, strict=True):
                    if not ended:
                        env.step(action)
            for env in batch:
                for name, value in env.episode.summary().items():
                    figures.setdefault(name, []).append(value)
    return figures
