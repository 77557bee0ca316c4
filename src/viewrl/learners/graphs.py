"""Record a step once, and replay it without its Python: on a GPU, as one CUDA graph."""

import gc
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import torch
from torch import Tensor

from viewrl.learners.results import each_tensor, tensors_in

Step = Callable[..., Any]
Optimizers = Iterable[torch.optim.Optimizer]


class Recorder(Protocol):
    """Records on one kind of device."""

    def record(self, step: Callable[[], Any], optimizers: Optimizers) -> tuple[Any, Callable[[], Any]]:
        """Take the step once. Return its results, and a function that takes it again on the same memory."""


class Graph:
    """One step with fixed shapes. Only tensors can change between its calls, since a graph freezes all else."""

    def __init__(self, step: Step, optimizers: Optimizers, recorder: Recorder) -> None:
        self.step, self.optimizers, self.recorder = step, optimizers, recorder
        self.inputs: list[Tensor] = []
        self.replay: Callable[[], Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        """Take the step. The first call records it."""
        if self.replay is None:
            own = each_tensor(arguments, torch.clone)
            self.inputs = tensors_in(own)
            results, self.replay = self.recorder.record(lambda: self.step(*own), self.optimizers)
            return results
        for own, given in zip(self.inputs, tensors_in(arguments), strict=True):
            own.copy_(given)
        return self.replay()


class CudaRecorder:
    """Follows torch's recipe for capturing a whole training step, on a stream of its own."""

    def __init__(self, device: torch.device) -> None:
        self.stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]

    def _warm_up(self, step: Callable[[], Any]) -> Any:
        """Take the step on the stream that will record, so that its workspaces exist by then.

        Waiting for the GPU is an error here. In a capture it would be one too, but with a far less clear message.
        """
        torch.cuda.synchronize()
        torch.cuda.set_sync_debug_mode("error")
        try:
            with torch.cuda.stream(self.stream):
                return step()
        finally:
            torch.cuda.set_sync_debug_mode("default")
            torch.cuda.synchronize()

    def record(self, step: Callable[[], Any], optimizers: Optimizers) -> tuple[Any, Callable[[], Any]]:
        """A capture computes nothing, so the warm-up is the step that is taken."""
        results = self._warm_up(step)
        graph, groups = torch.cuda.CUDAGraph(), [group for each in optimizers for group in each.param_groups]
        generator = torch.cuda.default_generators[self.stream.device_index]
        spare_state = generator.clone_state()
        for group in groups:  # fused Adam runs the same kernels either way, but must be told, and warns if told early
            group["capturable"] = True
        gc.collect()
        gc.disable()  # freeing an older graph would invalidate this capture
        try:
            # A capture that fails leaves its stream current and the generator capturing, so both are put back.
            with torch.cuda.stream(self.stream), torch.cuda.graph(graph, stream=self.stream):
                outputs = step()
        except Exception:
            generator.graphsafe_set_state(spare_state)
            raise
        finally:
            gc.enable()
            for group in groups:
                group["capturable"] = False

        def replay() -> Any:
            graph.replay()
            return each_tensor(outputs, torch.clone)  # the next replay overwrites them

        return each_tensor(results, torch.clone), replay
