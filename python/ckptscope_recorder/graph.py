"""The growing graph, and which result each live tensor holds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

from .budget import Budget, Rank
from .internals import storage_of, tables_of, version_of
from .nodes import Health, Node, Result, is_mask, result_of, worst
from .tensors import plain_values


@dataclass(slots=True)
class Binding:
    """The result that a live tensor holds, as of a version and a length of the graph."""

    result: Result
    version: tuple[int, int]
    moment: int


SPREAD_NODES = 4
"""How many nodes after the first NaN still get room, to show it spreading."""


class Graph:
    def __init__(self, model: nn.Module, budget_bytes: int) -> None:
        self.nodes: list[Node] = []
        self.budget = Budget(budget_bytes)
        self.health = Health.FINITE
        self.spread = 0
        self.bindings = WeakIdKeyDictionary()
        self.writes: dict[int, Binding] = {}
        """The last in-place write to each storage."""
        self.weights: dict[str, Tensor] = {}
        for path, module in model.named_modules():
            for table in tables_of(module):
                for name, value in table.items():
                    if isinstance(value, Tensor):
                        self.weights[f"{path}.{name}" if path else name] = value
        self.weight_names = {id(value): name for name, value in reversed(self.weights.items())}

    def add(self, node: Node, tensors: Sequence[Tensor] = ()) -> Node:
        node.results = [result_of(node, tensor) for tensor in tensors]
        node.learned |= any(source.node.learned for source in node.inputs)
        node.mask = is_mask(node)
        return self.add_measured(node)

    def add_measured(self, node: Node) -> Node:
        self.nodes.append(node)
        rank = {"weight": Rank.WEIGHT, "input": Rank.NEEDED}.get(node.kind, Rank.RESULT)
        health = worst(node.results)
        if node.kind not in ("weight", "input") and health > self.health:
            self.health = health
            self.budget.rolling = health < Health.NAN
            rank = Rank.NAN if health == Health.NAN else Rank.FAULT
            self.keep(node.inputs, Rank.NAN_INPUT if health == Health.NAN else Rank.FAULT)
        elif node.kind == "operator" and health == Health.NAN and worst(node.inputs) < health:
            rank = Rank.FAULT  # The first NaN may have been cleaned away, and this one matter.
            self.keep(node.inputs, rank)
        elif health == Health.NAN and self.spread < SPREAD_NODES:
            self.spread += 1
            rank = Rank.NEEDED
        self.keep(sorted(node.results, key=lambda result: -result.health), rank)
        return node

    def keep(self, results: Sequence[Result], rank: Rank) -> None:
        """Store these values, from the live tensors where the budget has let them go."""
        for result in results:
            self.budget.promote(result, rank)
        for result in results:
            tensor = result.tensor() if result.tensor and result.data is None else None
            if tensor is not None and version_of(tensor) == result.version:
                self.budget.offer(result, plain_values(tensor), rank)

    def bind(self, tensor: Tensor, result: Result) -> Result:
        self.bindings[tensor] = Binding(result, version_of(tensor), len(self.nodes))
        return result

    def written_since(self, tensor: Tensor, binding: Binding) -> list[Result]:
        write = self.writes.get(storage_of(tensor))
        return [write.result] if write and write.moment > binding.moment else []
