"""Rainbow, in the data-efficient form that DER, OTRainbow, DrQ, SPR and BBF share."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Spaces, Step, Transitions
from viewrl.data.priorities import Priorities
from viewrl.learners.agent import Agent, Policy
from viewrl.learners.rainbow.card import RainbowSettings
from viewrl.learners.rainbow.q_head import QHead
from viewrl.learners.rainbow.resets import Schedule, reset_weights
from viewrl.methods.representation import Layers, Metrics, Representation, latent_spread
from viewrl.nets.encoder import Code
from viewrl.nets.layers import frozen_copy, move_towards, share_weights, trainable

Horizon = tuple[int, float | Tensor]  # the rewards that are summed, and the discount


def project(probabilities: Tensor, reward: Tensor, discount: Tensor, support: Tensor) -> Tensor:
    """C51: move [batch, atoms] probabilities to reward + discount x support, and split each between two atoms."""
    moved = (reward[:, None] + discount[:, None] * support).clamp(support[0], support[-1])
    shares = (1 - (moved[:, :, None] - support).abs() / (support[1] - support[0])).clamp(min=0)
    return (probabilities[:, None] @ shares)[:, 0]


def of_action(logits: Tensor, action: Tensor) -> Tensor:
    """Pick the [batch, atoms] logits of one-hot actions from [batch, actions, atoms]."""
    return (logits * action[..., None]).sum(1)


class Rainbow(Agent):
    """One optimiser steps on the Q loss and the auxiliary loss together."""

    compilable = ("_losses",)
    whole_steps = True

    def __init__(self, settings: Settings, spaces: Spaces, representation: Representation) -> None:
        super().__init__(settings, spaces, representation)
        self.settings: RainbowSettings = settings.rainbow
        s = self.settings
        self.actions = spaces.action_dim
        representation.keep_target()
        self.head = QHead(settings, representation.encoder.state_dim, self.actions)
        self.target_head = frozen_copy(self.head)
        representation.borrow(self.head.project, self.target_head.project)
        self.to(self.replay.device)
        if s.target_period == s.target_tau == 1 and not s.reset_period:  # the target head always equals the online one
            share_weights(self.target_head, self.head)
        self.priorities = Priorities(self.replay, s.priority_exponent) if s.prioritized else None
        groups = [trainable(representation.encoder, self.head), representation.own_parameters()]
        self.optimizer = self.make_adam(
            "all", [{"params": group} for group in groups if group], lr=s.lr, eps=s.adam_eps
        )
        self.schedule = Schedule(s, settings.agent_steps * s.updates)
        self._built_from = settings, spaces

    @property
    def epsilon(self) -> float:
        """The present share of random actions."""
        s = self.settings
        if (trained := self.replay.valid.stop - s.random_steps) < 0:
            return 1.0
        decay_left = max(0.0, 1 - trained / s.epsilon_steps) if s.epsilon_steps else 0.0
        return s.epsilon + (1 - s.epsilon) * decay_left

    def act(self, observation: Observation) -> Tensor:
        return self._choose(observation, self.epsilon, noisy=True)

    def policy(self) -> Policy:
        return partial(self._choose, epsilon=self.settings.evaluation_epsilon, noisy=False)

    def value(self, observation: Observation) -> Tensor:
        """The estimated value, in the units of the rewards that it learns from."""
        return self._values(observation, noisy=False).amax(-1)

    def observe(self, step: Step) -> None:
        super().observe(step)
        if self.priorities:
            self.priorities.admit(1.0 if self.settings.new_priority == "one" else None)

    def update(self, progress: float) -> Iterator[Metrics]:
        s, steps = self.settings, self.replay.valid.stop
        if steps < s.random_steps:
            return
        for count in range((steps - self.replay.envs) * s.updates, steps * s.updates):
            if count and self.schedule.last_reset(count) == count:
                self.reset()
            if self.priorities:
                importance = s.importance_exponent + (1 - s.importance_exponent) * progress
                numbers, weight = self.priorities.sample(s.batch, s.n_step, importance)
            else:
                numbers, weight = self.replay.sample(s.batch, s.n_step), None
            n_step, discount = self.schedule.horizon(count)
            horizon = n_step, torch.full((), discount, device=self.replay.home)
            metrics = self.run_step(self.train_step, numbers, weight, horizon, count % s.target_period == 0)
            self.representation.stepped(progress)
            yield metrics

    def train_step(self, numbers: Tensor, weight: Tensor | None, horizon: Horizon, move_targets: bool) -> Metrics:
        """One update on these stored transitions, from new noise to their new priorities."""
        s = self.settings
        self.head.resample()
        self.target_head.resample()
        loss, metrics, errors = self.losses(numbers, weight, horizon)
        self.descend("all", loss, [s.max_grad_norm] * 2 if s.max_grad_norm else None)
        self._decay_weights()
        if self.priorities:
            self.priorities.update(numbers, errors)
        if move_targets:
            move_towards(self.target_head, self.head, s.target_tau)
            self.representation.move_targets(s.target_tau)
        return metrics

    def reset(self) -> None:
        """Draw new weights, and start Adam afresh. The replay and its priorities stay."""
        (settings, spaces), state_dim = self._built_from, self.representation.encoder.state_dim
        fresh = [type(self.representation)(settings, spaces) for _ in range(2)]
        fresh[1].keep_target()
        reset_weights(self.representation, fresh[0], fresh[1], self.settings.reset_keeps)
        for head in (self.head, self.target_head):
            head.load_state_dict(QHead(settings, state_dim, self.actions).state_dict())
        for state in self.optimizer.state.values():  # in place, since a graph holds these tensors
            torch._foreach_zero_(list(state.values()))

    @torch.no_grad()
    def _decay_weights(self) -> None:
        """As AdamW does. Its parameter groups would be split by bias and weight, and here they are clipped whole."""
        if decay := self.settings.weight_decay:
            torch._foreach_mul_([p for p in trainable(self) if p.dim() > 1], 1 - self.settings.lr * decay)

    def losses(
        self, numbers: Tensor, weight: Tensor | None = None, horizon: Horizon | None = None
    ) -> tuple[Tensor, Metrics, Tensor]:
        """The whole loss on these stored transitions, its terms, and each transition's error.

        `horizon` replaces the settings `n_step` and `discount`.
        """
        n_step, gamma = horizon or (self.settings.n_step, self.settings.discount)
        reward, discount, last = self.replay.n_step(numbers, n_step, gamma)
        return self._losses(
            self.read_transitions(numbers)._replace(weight=weight), reward, discount, self.replay.after(last)
        )

    def _losses(
        self, batch: Transitions, reward: Tensor, discount: Tensor, after: Observation
    ) -> tuple[Tensor, Metrics, Tensor]:
        """`reward` is the n-step return, and `discount` weighs the value of the observation `after` it."""
        s, head = self.settings, self.head.with_noise()
        with torch.no_grad():
            next_code = self.representation.encode_target(after)
            next_logits = self._next_logits(head, next_code, after)
        code = self.representation.encode(batch.observation, augment=True)
        state = torch.lerp(code.state.detach(), code.state, s.encoder_gradient)  # the same value, a scaled gradient
        logits = of_action(head(state), batch.action)
        if s.distributional:
            target = project(next_logits.softmax(-1), reward, discount, self.head.support)
            target_value = target @ self.head.support
            errors = losses = -(target * logits.log_softmax(-1)).sum(-1)
            if s.priority_error == "kl":  # the cross-entropy less the target's entropy
                errors = losses + torch.xlogy(target, target).sum(-1)
        else:
            target_value = reward + discount * next_logits[:, 0]
            losses = F.huber_loss(logits[:, 0], target_value, reduction="none")
            errors = (logits[:, 0] - target_value).abs()
        auxiliary, terms = self.representation.losses(batch, code, next_code if s.n_step == 1 else None)
        q_loss = batch.mean(losses)
        metrics = {"loss/q": q_loss, "value/target": target_value.mean(), "latent/spread": latent_spread(code.latent)}
        return q_loss + auxiliary, terms | metrics, errors

    def _next_logits(self, head: Layers, next_code: Code, after: Observation) -> Tensor:
        """The target network's output for the greedy next action. In double Q-learning the online `head` picks it."""
        s = self.settings
        target_logits: Tensor = self.target_head(next_code.state)
        if not s.double:
            choosing_logits = target_logits
        elif s.double_own_view:
            choosing_logits = head(self.representation.encode(after, augment=True).state)
        elif s.target_period == s.target_tau == 1:  # the two encoders are equal, so the target's pass serves both
            choosing_logits = head(next_code.state)
        else:
            choosing_logits = head(self.representation.encoder(next_code.images, after).state)
        greedy = self.head.values(choosing_logits).argmax(-1)
        return target_logits.gather(1, greedy[:, None, None].expand(-1, 1, self.head.atoms))[:, 0]

    def training_state(self) -> dict[str, Any]:
        priorities = dict(self.priorities.named_buffers()) if self.priorities else {}
        return super().training_state() | {"priorities": priorities}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        if self.priorities:
            for name, buffer in self.priorities.named_buffers():
                buffer.copy_(state["priorities"][name])

    @torch.no_grad()
    def _values(self, observation: Observation, *, noisy: bool) -> Tensor:
        model, by_target = self.representation, self.settings.target_acts
        code = model.encode_target(observation, augment=False) if by_target else model.encode(observation)
        return self.head.values((self.target_head if by_target else self.head)(code.state, noisy=noisy))

    def _choose(self, observation: Observation, epsilon: float, *, noisy: bool) -> Tensor:
        count, device = len(observation.extra), self.replay.device
        choice = torch.randint(self.actions, (count,), device=device)
        if epsilon < 1:
            greedy = self._values(observation, noisy=noisy).argmax(-1)
            choice = torch.where(torch.rand(count, device=device) < epsilon, choice, greedy)
        return F.one_hot(choice, self.actions).float()
