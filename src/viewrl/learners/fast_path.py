"""Take an agent's steps compiled or as recorded graphs, for as long as they agree with the eager ones.

At a check, a step is taken twice from the same state and with the same random numbers: first on the fast path, and
then eagerly. The run goes on from the eager result. Every step of the warm-up is checked. Later checks come ever more
rarely, and see a graph that has frozen a bound or a schedule.
"""

import logging
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from viewrl.learners.graphs import Graph, Recorder, Step
from viewrl.learners.results import each_tensor, tensors_in

if TYPE_CHECKING:
    from viewrl.learners.agent import Agent

# The calls of a step that are all checked. Torch replays a compiled loss as a CUDA graph only after several calls.
WARM_UP, _TAPE_WARM_UP = 8, 3
# As a share of a step's result, or of its change to a network or an optimiser. A CPU's tape must be exact. A CUDA graph
# runs the eager kernels, some of which add in any order. Compiled kernels round differently.
_GRAPH_TOLERANCE, _COMPILED_TOLERANCE = 1e-3, 0.05
# That rounding can tip a sample over PPO's clip or a tie between actions, so one difference proves no fault there.
_COMPILED_DIFFERENCES = 3
_SMALLEST_RESULT = 0.1  # a smaller one is held to the tolerance of this
_log = logging.getLogger(__name__)


@dataclass
class _Kind:
    """The calls of one step with the same shapes and the same plain arguments."""

    fast: Step
    calls: int = 0
    next_check: int = 2


class FastPath:
    """With a `recorder`, each step becomes one graph. Otherwise the agent's losses must have been compiled."""

    def __init__(self, agent: "Agent", recorder: Recorder | None = None) -> None:
        self.agent, self.recorder = agent, recorder
        self.tolerance, self.warm_up = _GRAPH_TOLERANCE if recorder else _COMPILED_TOLERANCE, WARM_UP
        if recorder and agent.replay.device.type == "cpu":
            self.tolerance, self.warm_up = 0.0, _TAPE_WARM_UP
        self.kinds: dict[Hashable, _Kind] = {}
        self.checks = 0  # that agreed
        self.largest_difference = 0.0  # among those
        self.differences = 0  # the checks that did not
        self.given_up: str | None = None  # the reason

    def run(self, step: Step, *arguments: Any) -> Any:
        """Take the step, and return its results without their gradients."""

        def plain(*arguments: Any) -> Any:
            return each_tensor(step(*arguments), torch.detach)

        if self.given_up:
            return plain(*arguments)
        key = step, repr(each_tensor(arguments, torch.Tensor.size))
        if not (kind := self.kinds.get(key)):
            fast = Graph(plain, self.agent.optimizers.values(), self.recorder) if self.recorder else plain
            kind = self.kinds[key] = _Kind(fast)
        kind.calls += 1
        if kind.calls == 1:  # this makes Adam's state, and an error here is not the fast path's
            return self._eagerly(plain, arguments)
        if kind.calls < kind.next_check:
            return kind.fast(*arguments)
        before = _State(self.agent)
        try:
            results = kind.fast(*arguments)
        except Exception as error:  # of a compiler, a driver or a user's code
            first_line = str(error).strip().partition("\n")[0]
            self._give_up(f"`{step.__name__}` failed with {type(error).__name__}: {first_line}")
            before.put_back()
            return plain(*arguments)
        return self._check(kind, step, plain, arguments, before, results)

    def describe(self) -> str:
        """What ran, and what its checks found."""
        kind = "recorded steps" if self.recorder else "compiled losses"
        if self.given_up:
            return f"{kind}, given up: {self.given_up}"
        found = f"within {self.largest_difference:.1e} of" if self.largest_difference else "equal to"
        notes = [f"{self.differences} other checks differed"] if self.differences else []
        notes += [f"torch left out {skipped} CUDA graphs"] if (skipped := self.skipped_graphs) else []
        return "; ".join([f"{kind}, {found} the eager ones at {self.checks} checks", *notes])

    @property
    def skipped_graphs(self) -> int:
        """How many compiled losses torch could not make a CUDA graph of. They are right, but slower."""
        return 0 if self.recorder else int(torch._dynamo.utils.counters["inductor"]["cudagraph_skips"])

    def _check(self, kind: _Kind, step: Step, plain: Step, arguments: Any, before: "_State", results: Any) -> Any:
        fast = _State(self.agent, results)  # every fast path gives results of their own, which no later step changes
        before.put_back()
        results = self._eagerly(plain, arguments)
        size, what = max(_differences(before, fast, _State(self.agent, results, copy=False), exact=not self.tolerance))
        agrees = size <= self.tolerance
        kind.next_check = kind.calls * 8 if agrees and kind.calls >= self.warm_up else kind.calls + 1
        if agrees:
            self.checks, self.largest_difference = self.checks + 1, max(self.largest_difference, size)
        else:
            self.differences += 1
            if self.recorder or self.differences == _COMPILED_DIFFERENCES:
                self._give_up(
                    f"at call {kind.calls} of `{step.__name__}`, {what} differed by {100 * min(size, 9.99):.3g}%"
                )
        return results

    def _eagerly(self, step: Step, arguments: Any) -> Any:
        with nullcontext() if self.recorder else torch.compiler.set_stance("force_eager"):
            return step(*arguments)

    def _give_up(self, reason: str) -> None:
        self.given_up = reason
        self.kinds.clear()
        for name in self.agent.compilable:
            vars(self.agent).pop(name, None)  # what `compile_updates` put there
        _log.warning("The fast path is given up, and the run goes on eagerly, which is slower: %s", reason)


class _State:
    """A copy of all that a step may change, with the step's results. No step writes to the replay's rings."""

    def __init__(self, agent: "Agent", results: Any = None, *, copy: bool = True) -> None:
        self.device, self.results = agent.replay.device, results
        self.live = dict(_by_path(agent.training_state()))
        self.copies = {path: tensor.clone() for path, tensor in self.live.items()} if copy else self.live
        self.generators = [torch.get_rng_state()]
        if self.device.type == "cuda":
            self.generators.append(torch.cuda.get_rng_state(self.device))

    def put_back(self) -> None:
        """In place, since graphs hold the tensors' addresses."""
        for path, tensor in self.live.items():
            tensor.detach().copy_(self.copies[path])
        torch.set_rng_state(self.generators[0])
        if self.device.type == "cuda":
            torch.cuda.set_rng_state(self.generators[1], self.device)


def _by_path(tree: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Tensor]]:
    if isinstance(tree, Tensor):
        yield path, tree
    elif isinstance(tree, dict):
        for name, branch in tree.items():
            yield from _by_path(branch, (*path, str(name)))


def _differences(before: _State, fast: _State, eager: _State, *, exact: bool) -> Iterator[tuple[float, str]]:
    """How far the fast step is from the eager one in each respect, as a share of what the eager one did."""
    yield float(not all(map(torch.equal, fast.generators, eager.generators))), "the random draws"
    for ours, theirs in zip(tensors_in(fast.results), tensors_in(eager.results), strict=True):
        if not torch.equal(ours, theirs):
            yield _share(_length(_finite(ours) - _finite(theirs)), max(_length(theirs), _SMALLEST_RESULT)), "a result"
    errors, changes = defaultdict[str, float](float), defaultdict[str, float](float)
    for path, start in before.copies.items():
        if exact and torch.equal(fast.copies[path], eager.copies[path]):
            continue
        end = _finite(eager.copies[path])
        errors[_part(path)] += _length(_finite(fast.copies[path]) - end) ** 2
        changes[_part(path)] += _length(end - _finite(start)) ** 2
    for part, error in errors.items():
        yield _share(error**0.5, changes[part] ** 0.5), part


def _part(path: tuple[str, ...]) -> str:
    """The network, or the running average of an optimiser, that a tensor of the training state belongs to."""
    if path[0] == "model":
        return "the weights of " + ".".join(path[1].split(".")[: 2 if path[1].startswith("representation.") else 1])
    return f"{path[-1]} of the optimiser '{path[1]}'" if path[0] == "optimizers" else ".".join(path)


def _finite(tensor: Tensor) -> Tensor:
    """A run that diverges on both paths alike is no fault of the fast one."""
    return tensor.double().nan_to_num(nan=1e30, posinf=1e30, neginf=-1e30)


def _length(tensor: Tensor) -> float:
    return float(_finite(tensor).norm())


def _share(error: float, size: float) -> float:
    return error / max(size, 1e-12)
