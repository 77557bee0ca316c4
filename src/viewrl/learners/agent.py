"""What the training loop asks of an agent."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from viewrl.core.settings import Settings
from viewrl.data.batch import Observation, Spaces, Step, Transitions
from viewrl.data.replay import Replay
from viewrl.learners.compiling import compiled
from viewrl.learners.fast_path import FastPath
from viewrl.methods.representation import Metrics, Representation

Policy = Callable[[Observation], Tensor]
Results = TypeVar("Results")


def clip_gradient(parameters: list[Tensor], limit: float | Tensor) -> None:
    """Scale the gradient of these parameters down to a norm of `limit`, if it is larger.

    Torch's `clip_grad_norm_` would read a limit that is a tensor into Python, which a recorded step may not do.
    """
    if gradients := [parameter.grad for parameter in parameters if parameter.grad is not None]:
        norm = nn.utils.get_total_norm(gradients)
        torch._foreach_mul_(gradients, (limit / (norm + 1e-6)).clamp(max=1))


class Agent(nn.Module, ABC):
    """A learner with its representation. `state_dict()` is the model; `training_state()` is everything.

    An agent draws from torch's default generators only, which the loop seeds and saves.
    """

    # The methods that `compile_updates` compiles. Each maps tensors of fixed shapes to a tuple that starts with a loss,
    # and reads neither the replay nor a Python value that changes. On a GPU it becomes a CUDA graph, so the gradient
    # step on its loss must be taken before the next of them is called.
    compilable: tuple[str, ...] = ()
    # Whether a GPU records each whole step as one graph instead, which suits a step of many small kernels.
    whole_steps: bool = False

    def __init__(self, settings: Settings, spaces: Spaces, representation: Representation) -> None:
        super().__init__()
        self.representation = representation
        self.replay = Replay(
            spaces.capacity or settings.stored_frames, settings.env.parallel, settings.env.frame_stack, spaces
        )
        self.optimizers: dict[str, torch.optim.Optimizer] = {}
        self.fast_path: FastPath | None = None

    @abstractmethod
    def act(self, observation: Observation) -> Tensor:
        """Choose exploring actions for the training environments."""

    @abstractmethod
    def policy(self) -> Policy:
        """Return the greedy policy for one batch of evaluation episodes. Using it must not affect training."""

    @abstractmethod
    def update(self, progress: float) -> Iterator[Metrics]:
        """Take the gradient steps that are due, if any. `progress` is the share of the budget used."""

    @property
    def pretraining(self) -> bool:
        """Whether the loop should call `pretrain` before the next action."""
        return False

    def pretrain(self) -> Metrics:
        """Take one gradient step without new data. A checkpoint can follow each."""
        raise NotImplementedError

    def compile_updates(self, **options: Any) -> None:
        """Replace each method in `compilable` by its compiled form. `options` are those of `torch.compile`."""
        for name in self.compilable:
            setattr(self, name, compiled(getattr(self, name), **options))

    def start(self, first: Observation) -> None:
        """Store the run's first observations."""
        self.replay.start(first)

    def observe(self, step: Step) -> None:
        """Store the transitions that the last actions led to."""
        self.replay.add(step)

    def learned_rewards(self, reward: Tensor) -> Tensor:
        """Raw rewards in the units in which the auxiliary losses get them."""
        return reward

    def training_state(self) -> dict[str, Any]:
        """Return all that a checkpoint needs, as nested dictionaries of tensors, rings and plain values."""
        optimizers = {}
        for name, optimizer in self.optimizers.items():
            keys = self._parameter_names(optimizer)
            optimizers[name] = {keys[index]: state for index, state in optimizer.state_dict()["state"].items()}
        return {"model": self.state_dict(), "optimizers": optimizers, "replay": self.replay.state()}

    def restore(self, state: dict[str, Any]) -> None:
        """Load what `training_state` returned."""
        self.load_state_dict(state["model"])
        self.replay.restore(state["replay"])
        if self.fast_path:  # its graphs hold the tensors of Adam that are now replaced
            self.fast_path.kinds.clear()
        for name, optimizer in self.optimizers.items():
            positions = {key: index for index, key in enumerate(self._parameter_names(optimizer))}
            moments = {
                int(key) if key.isdigit() else positions[key]: saved  # early checkpoints have positions only
                for key, saved in state["optimizers"][name].items()
            }
            optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})

    # What a learner builds on

    def make_adam(self, name: str, parameters: Any, **options: Any) -> torch.optim.Optimizer:
        """Make an Adam optimiser that checkpoints include. Call it once the networks are on their device."""
        fused = self.replay.device.type in ("cpu", "cuda")
        self.optimizers[name] = torch.optim.Adam(parameters, fused=fused, **options)
        return self.optimizers[name]

    def run_step(self, step: Callable[..., Results], *arguments: Any) -> Results:
        """Call a method that works on tensors alone: eagerly, or on the run's fast path, which then checks itself.

        `update` decides what is due and draws the samples. Whatever changes between calls must reach `step` as a
        tensor, since a graph freezes Python values. Each new value of any other argument gets a graph of its own.
        """
        results: Results = self.fast_path.run(step, *arguments) if self.fast_path else step(*arguments)
        return results

    def scalar(self, value: float) -> Tensor:
        """A changing number as a tensor on the device that computes, for `run_step`."""
        return torch.full((), value, dtype=torch.float32, device=self.replay.device)

    def set_rates(self, name: str, rates: Iterable[float]) -> None:
        """Change the learning rates of the named optimiser's groups, in a way that a graph sees."""
        for group, rate in zip(self.optimizers[name].param_groups, rates, strict=True):
            if isinstance(group["lr"], Tensor):
                group["lr"].fill_(rate)
            else:
                group["lr"] = self.scalar(rate) if group["fused"] else rate

    def read_transitions(self, numbers: Tensor) -> Transitions:
        """Read a batch from the replay, with the window of later steps that the auxiliary loss will ask for."""
        return self.replay.transitions(numbers, *self.representation.reads_ahead(len(numbers)))

    def descend(self, name: str, loss: Tensor, max_norm: float | Sequence[float | Tensor] | None = None) -> None:
        """Take one gradient step with the named optimiser. No other parameter gets a gradient.

        `max_norm` clips the gradient of all its parameters together; a list clips each parameter group by itself.
        """
        optimizer = self.optimizers[name]
        groups = [group["params"] for group in optimizer.param_groups]
        parameters = [parameter for group in groups for parameter in group]
        optimizer.zero_grad()
        torch.autograd.backward(loss, inputs=parameters)
        if isinstance(max_norm, Sequence):
            for group, limit in zip(groups, max_norm, strict=False):
                clip_gradient(group, limit)
        elif max_norm:
            clip_gradient(parameters, max_norm)
        optimizer.step()

    def _auxiliary_losses(self, batch: Transitions) -> tuple[Tensor, Metrics]:
        return self.representation.losses(batch)

    def _parameter_names(self, optimizer: torch.optim.Optimizer) -> list[str]:
        """Name an optimiser's parameters, in its order. One that is not part of the agent is named by its position."""
        names = {id(parameter): name for name, parameter in self.named_parameters()}
        parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
        return [names.get(id(parameter), str(index)) for index, parameter in enumerate(parameters)]
