"""Which values a recording keeps."""

from __future__ import annotations

from collections import OrderedDict
from enum import IntEnum

from torch import Tensor

from .nodes import Result
from .tensors import bytes_of


class Rank(IntEnum):
    """Values of a higher rank push those of a lower one out of the budget."""

    WEIGHT = 0
    RESULT = 1
    NEEDED = 2
    FAULT = 3
    NAN_INPUT = 4
    NAN = 5


class Budget:
    def __init__(self, size_bytes: int) -> None:
        self.size_bytes = size_bytes
        self.rolling = True
        """Until the first NaN, newer values replace older ones of their rank."""
        self.held: dict[Rank, OrderedDict[Result, int]] = {rank: OrderedDict() for rank in Rank}
        self.used = dict.fromkeys(Rank, 0)

    def offer(self, result: Result, values: Tensor, rank: Rank) -> None:
        size = values.numel() * values.element_size()
        rolls = self.rolling and rank in (Rank.RESULT, Rank.NEEDED)
        weaker = [other for other in Rank if other < rank or (rolls and other == rank)]
        lacking = sum(self.used.values()) + size - self.size_bytes
        if lacking > sum(self.used[other] for other in weaker):
            return
        for other in weaker:
            while lacking > 0 and self.held[other]:
                dropped, freed = self.held[other].popitem(last=False)
                dropped.data = None
                self.used[other] -= freed
                lacking -= freed
        result.data = bytes_of(values)
        self.hold(result, size, rank)

    def promote(self, result: Result, rank: Rank) -> None:
        for other in Rank:
            if other < rank and result in self.held[other]:
                size = self.held[other].pop(result)
                self.used[other] -= size
                self.hold(result, size, rank)

    def hold(self, result: Result, size: int, rank: Rank) -> None:
        self.held[rank][result] = size
        self.used[rank] += size
