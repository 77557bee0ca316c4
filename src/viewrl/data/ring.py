"""A ring buffer. Rows are only ever appended, so a checkpoint needs to save only the new ones."""

import torch
from torch import Tensor


class Ring:
    """Keeps the latest `capacity` rows. A row's number counts all rows written before it, and never wraps around."""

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
        return self.at(numbers % self.capacity)

    def at(self, places: Tensor) -> Tensor:
        """The rows at these places, which are their numbers modulo the capacity. Several rings can share them."""
        rows = self.data.index_select(0, places.flatten())
        return rows.view(*places.shape, *rows.shape[1:])
