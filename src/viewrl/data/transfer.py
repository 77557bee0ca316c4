"""Carry what was read from a replay in host memory to the device that computes."""

import torch
from torch import Tensor


class Transfer:
    """Copies on a CUDA stream of its own, so the host can send the next batch while the GPU works on the last."""

    def __init__(self, source: torch.device, target: torch.device) -> None:
        self.target = target
        self.stream = torch.Stream(target) if (source.type, target.type) == ("cpu", "cuda") else None

    def __call__(self, tensor: Tensor) -> Tensor:
        """Return the tensor on the target device. A copy from the host to a GPU does not block."""
        if self.stream is None or not tensor.numel():
            return tensor.to(self.target)
        with self.stream:
            moved = tensor.pin_memory().to(self.target, non_blocking=True)
        computing = torch.accelerator.current_stream(self.target)
        computing.wait_stream(self.stream)
        moved.record_stream(computing)
        return moved
