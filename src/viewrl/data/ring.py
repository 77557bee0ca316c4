"""A tensor that is only ever appended to, so that a checkpoint need save only its new rows."""

import torch
from torch import Tensor


class Ring:
    """Rows are numbered from 0 for ever; the latest `capacity` of them are kept."""

    def __init__(self, capacity: int, shape: tuple[int, ...], dtype: torch.dtype, device: torch.device) -> None:
        self.data = torch.empty((capacity, *shape), dtype=dtype, device=device)
        self.capacity = capacity
        self.written = 0

    @property
    def oldest(self) -> int:
        """The number of the oldest row that is kept."""
        return max(0, self.written - self.capacity)

    def extend(self, rows: Tensor) -> None:
        """Append at most `capacity` rows."""
        start = self.written % self.capacity
        fit = min(len(rows), self.capacity - start)
        self.data[start : start + fit] = rows[:fit]
        if fit < len(rows):
            self.data[: len(rows) - fit] = rows[fit:]
        self.written += len(rows)

    def __getitem__(self, numbers: Tensor) -> Tensor:
        rows = self.data.index_select(0, numbers.flatten() % self.capacity)
        return rows.view(*numbers.shape, *rows.shape[1:])
