"""Naming the nodes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from torch import nn

from .common import Scope
from .nodes import Node


def places_of(nodes: Sequence[Node], model: nn.Module) -> dict[Node, tuple[str, Scope]]:
    """A unique path for each node, and the scope that it is drawn in."""
    leaves = {path for path, module in model.named_modules() if not any(module.children())}
    ops: defaultdict[Scope, set[str]] = defaultdict(set)
    readers: dict[Node, Node] = {}
    for node in nodes:
        if node.kind == "operator" and node.op != "raise":
            ops[node.prefix + node.module].add(node.op)
        for source in node.inputs:
            readers.setdefault(source.node, node)

    def place(node: Node) -> tuple[Scope, Scope]:
        scope = node.prefix + node.module
        if node.kind == "weight":
            return (node.op,), place(readers[node])[1] if node in readers else ()
        if node.kind == "gradient":
            makers = [source.node for source in node.inputs if source.node.kind == "operator"]
            return (*scope, node.op, "grad"), place(makers[0])[1] if makers else scope
        # A layer that is one operator, as most of torch.nn is, needs no group around it.
        if node.module and ".".join(node.module) in leaves and ops[scope] == {node.op}:
            return scope, scope[:-1]
        return (*scope, node.op), scope

    places = {}
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    for node in nodes:
        parts, scope = place(node)
        path = name = ".".join(parts)
        while path in taken:
            repeats[name] += 1
            path = f"{name}_{repeats[name]}"
        taken.add(path)
        places[node] = (path, scope)
    return places
