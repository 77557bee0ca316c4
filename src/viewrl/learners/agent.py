"""What the training loop asks of an agent."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Spaces, Step, Transitions
from viewrl.data.replay import Replay
from viewrl.learners.compiling import compiled
from viewrl.methods.representation import Metrics, Representation

Policy = Callable[[Observation], Tensor]


class Agent(nn.Module, ABC):
    """A learner with its representation. `state_dict()` is the model; `training_state()` is everything.

    An agent draws from torch's default generators only, which the loop seeds and saves.
    """

    # Methods that `compile_updates` compiles. Each maps tensors of fixed shapes to a loss and perhaps more, reads
    # neither the replay nor a Python value that changes, and has its loss descended before the next is called.
    compilable: tuple[str, ...] = ()

    def __init__(self, settings: Settings, spaces: Spaces, representation: Representation) -> None:
        super().__init__()
        self.representation = representation
        self.replay = Replay(
            spaces.capacity or settings.stored_frames, settings.env.parallel, settings.env.frame_stack, spaces
        )
        self.optimizers: dict[str, torch.optim.Optimizer] = {}

    @abstractmethod
    def act(self, observation: Observation) -> Tensor:
        """Exploring actions for the training environments."""

    @abstractmethod
    def policy(self) -> Policy:
        """Actions without exploration, for one batch of episodes from their start. Must not affect training."""

    @abstractmethod
    def update(self, progress: float) -> Iterator[Metrics]:
        """Take the gradient steps that are due, if any. `progress` is the share of the budget used."""

    @property
    def pretraining(self) -> bool:
        """Whether the loop should call `pretrain` before the next action."""
        return False

    def pretrain(self) -> Metrics:
        """One gradient step without new data. A checkpoint can follow each."""
        raise NotImplementedError

    def compile_updates(self, **options: Any) -> None:
        """`options` are those of `torch.compile`."""
        for name in self.compilable:
            setattr(self, name, compiled(getattr(self, name), **options))

    def start(self, first: Observation) -> None:
        """Take the run's first observations."""
        self.replay.start(first)

    def observe(self, step: Step) -> None:
        """Take what the last actions led to."""
        self.replay.add(step)

    def training_state(self) -> dict[str, Any]:
        """Nested dictionaries of tensors, rings and plain values."""
        optimizers = {
            name: {str(index): state for index, state in optimizer.state_dict()["state"].items()}
            for name, optimizer in self.optimizers.items()
        }
        return {"model": self.state_dict(), "optimizers": optimizers, "replay": self.replay.state()}

    def restore(self, state: dict[str, Any]) -> None:
        """The inverse of `training_state`."""
        self.load_state_dict(state["model"])
        self.replay.restore(state["replay"])
        for name, optimizer in self.optimizers.items():
            moments = {int(index): saved for index, saved in state["optimizers"][name].items()}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})

    def _adam(self, name: str, parameters: Any, **options: Any) -> torch.optim.Optimizer:
        """An optimiser that checkpoints include. Call it once the networks are on their device."""
        fused = self.replay.device.type in ("cpu", "cuda")
        self.optimizers[name] = torch.optim.Adam(parameters, fused=fused, **options)
        return self.optimizers[name]

    def _read(self, numbers: Tensor) -> Transitions:
        """With the window that the auxiliary loss will ask for."""
        return self.replay.transitions(numbers, *self.representation.reads_ahead(len(numbers)))

    def _auxiliary_losses(self, batch: Transitions) -> tuple[Tensor, Metrics]:
        return self.representation.losses(batch)

    def _descend(self, name: str, loss: Tensor, max_norm: float | list[float] | None = None) -> None:
        """One step of that optimiser. No other parameter gets a gradient. A list clips each of its groups apart."""
        optimizer = self.optimizers[name]
        groups = [group["params"] for group in optimizer.param_groups]
        parameters = [parameter for group in groups for parameter in group]
        optimizer.zero_grad()
        torch.autograd.backward(loss, inputs=parameters)
        if isinstance(max_norm, list):
            for group, limit in zip(groups, max_norm, strict=False):
                nn.utils.clip_grad_norm_(group, limit)
        elif max_norm:
            nn.utils.clip_grad_norm_(parameters, max_norm)
        optimizer.step()
