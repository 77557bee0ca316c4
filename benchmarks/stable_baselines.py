"""Stable-Baselines3's learners with a viewrl run's environment, network and settings."""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import Tensor, nn

from viewrl.core.settings import Settings
from viewrl.envs.env import Env
from viewrl.envs.vector import Purpose, episode_seed, make_envs
from viewrl.runs.spec import RunSpec


def flat(env: Env) -> Any:
    """All frames on the channels, or else the true state."""
    pixels = env.observation.pixels
    return pixels.reshape(-1, *pixels.shape[-2:]) if pixels.size else env.observation.extra


class AsGymnasium(gymnasium.Env[Any, Any]):
    """One of the run's environments."""

    def __init__(self, env: Env, seeds: Callable[[], int]) -> None:
        self.env, self.seeds, self.discrete = env, seeds, env.simulator.discrete
        env.reset(0)
        low, high = (0, 255) if env.observation.pixels.size else (-np.inf, np.inf)
        self.observation_space = gymnasium.spaces.Box(low, high, flat(env).shape, flat(env).dtype)
        box = gymnasium.spaces.Box(-1, 1, (env.action_dim,))
        self.action_space = gymnasium.spaces.Discrete(env.action_dim) if self.discrete else box

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self.env.reset(self.seeds())
        return flat(self.env), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward = self.env.step(np.eye(self.env.action_dim, dtype=np.float32)[action] if self.discrete else action)
        episode = self.env.episode
        return flat(self.env), reward, episode.terminated, episode.done and not episode.terminated, {}


class Features(BaseFeaturesExtractor):  # type: ignore[misc]
    """The run's encoder, written as Stable-Baselines3's guide writes one."""

    def __init__(self, space: Any, settings: Settings) -> None:
        s, channels = settings.encoder, space.shape[0]
        super().__init__(space, s.dim)
        layers: list[nn.Module] = []
        for out, kernel, stride, padding in s.layers:
            layers += [nn.Conv2d(channels, out, kernel, stride, padding), nn.ReLU()]
            channels = out
        linear = nn.Linear(channels * settings.feature_size**2, s.dim)
        last = [nn.ReLU()] if s.output == "relu" else [nn.LayerNorm(s.dim), nn.Tanh()]
        self.net = nn.Sequential(*(layers if s.last_relu else layers[:-1]), nn.Flatten(), linear, *last)

    def forward(self, images: Tensor) -> Tensor:
        """Encode."""
        features: Tensor = self.net(images)
        return features


def peer(run: RunSpec) -> Any:
    """Ready for `learn`."""
    s, numbers = run.settings, count()
    envs = [
        partial(AsGymnasium, env, lambda: episode_seed(run.seed, Purpose.TRAINING, next(numbers)))
        for env in make_envs(run, s.env.parallel)
    ]
    encoder = {"features_extractor_class": Features, "features_extractor_kwargs": {"settings": s}} if s.sees else {}
    common = {"policy": "CnnPolicy" if s.sees else "MlpPolicy", "env": DummyVecEnv(envs), "gamma": s.discount}
    model = {"ppo": _ppo, "sac": _sac, "rainbow": _dqn}[s.learner](
        s, common | {"seed": run.seed, "device": "cpu"}, encoder
    )
    model.set_logger(Logger(None, []))
    return model


def _ppo(settings: Settings, common: dict[str, Any], encoder: dict[str, Any]) -> Any:
    s = settings.ppo
    return PPO(
        **common,
        policy_kwargs=encoder | {"net_arch": list(s.hidden), "log_std_init": s.log_std},
        learning_rate=s.lr,
        n_steps=s.rollout,
        batch_size=s.minibatch,
        n_epochs=s.epochs,
        gae_lambda=s.gae_lambda,
        clip_range=s.clip,
        ent_coef=s.entropy_weight,
        vf_coef=s.value_weight,
        max_grad_norm=s.max_grad_norm,
    )


def _sac(settings: Settings, common: dict[str, Any], encoder: dict[str, Any]) -> Any:
    s = settings.sac
    return SAC(
        **common,
        policy_kwargs=encoder | {"net_arch": [s.hidden] * 2, "share_features_extractor": True},
        learning_rate=s.lr,
        buffer_size=s.capacity,
        learning_starts=s.random_steps,
        batch_size=s.batch,
        tau=s.critic_tau,
        target_update_interval=s.target_period,
        ent_coef=f"auto_{s.temperature}",
        gradient_steps=-1,
    )


def _dqn(settings: Settings, common: dict[str, Any], encoder: dict[str, Any]) -> Any:
    s = settings.rainbow
    return DQN(
        **common,
        policy_kwargs=encoder | {"net_arch": []},
        learning_rate=s.lr,
        buffer_size=s.capacity,
        learning_starts=s.random_steps,
        batch_size=s.batch,
        train_freq=1,
        target_update_interval=s.target_period,
        exploration_initial_eps=s.epsilon,
        exploration_final_eps=s.epsilon,
        max_grad_norm=s.max_grad_norm,
        optimize_memory_usage=True,  # its SAC cannot, since there a time limit must bootstrap
        replay_buffer_kwargs={"handle_timeout_termination": False},
    )
