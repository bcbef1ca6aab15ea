"""The nodes of a recording, their results, and which of those are faulty."""

from __future__ import annotations

import math
import re
import weakref
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

import torch
from torch import Tensor

from .common import Scope
from .internals import storage_of, version_of
from .statistics import Statistics, measure
from .tensors import dtype_name, plain_values

MOVES = frozenset(
    "getitem setitem updated narrow select split chunk unbind index_put_ index_copy_ index_fill_ "
    "masked_fill_ masked_scatter_ scatter_ fill_diagonal_".split()
)
"""These pick values or put them in place, and compute none."""


class Health(IntEnum):
    FINITE = 0
    INFINITE = 1
    NAN = 2


@dataclass(eq=False)
class Node:
    kind: Literal["input", "weight", "operator", "gradient", "output"]
    op: str
    """For an input, a weight or a weight's gradient, its name."""
    module: Scope = ()
    prefix: Scope = ()
    """The pass that it belongs to: empty for the model's first call."""
    inputs: list[Result] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    state: Literal["completed", "failed", "remaining"] = "completed"
    error: str | None = None
    mask: bool = False
    learned: bool = False
    """It is a parameter, or depends on one."""
    allocates: bool = False
    """It gives memory that nothing has written to."""
    scales_loss: bool = False
    """It is a GradScaler's product of its first input and the scale."""


@dataclass(eq=False, slots=True)
class Result:
    """One tensor that a node gave. It has no dtype if the node has not run."""

    node: Node
    shape: tuple[int, ...] = ()
    dtype: str | None = None
    statistics: Statistics | None = None
    data: bytearray | None = None
    tensor: weakref.ref[Tensor] | None = None
    version: tuple[int, int] = (0, 0)
    uninitialised: bool = False
    """Some of it may be what the memory held before, so it has no statistics."""
    holds_lowest: bool = False
    """It holds its type's most negative number, which masks use in place of -Inf."""

    @property
    def health(self) -> Health:
        found = self.statistics
        if found is None or self.node.mask:
            return Health.FINITE
        if found.nan:
            return Health.NAN
        return Health.INFINITE if found.pos_inf or found.neg_inf else Health.FINITE


def result_of(node: Node, tensor: Tensor) -> Result:
    result = Result(node, dtype=dtype_name(tensor.dtype) or "F32")
    # Meta tensors, tensors under vmap and some subclasses have no values to read.
    with suppress(RuntimeError, TypeError):
        if not tensor.is_nested:
            result.shape = tuple(map(int, tensor.shape))
        values = plain_values(tensor)
        if storage_of(values) or values.numel() == 0:
            result.shape, result.dtype = tuple(values.shape), dtype_name(values.dtype)
            result.uninitialised = node.allocates or shows_leftovers(node, values)
            if not result.uninitialised:
                result.statistics = measure(values)
                result.tensor, result.version = weakref.ref(tensor), version_of(tensor)
                result.holds_lowest = (
                    values.is_floating_point()
                    and result.statistics.min == torch.finfo(values.dtype).min
                )
    return result


def health_of(tensor: Tensor) -> Health:
    with suppress(RuntimeError, TypeError):
        values = plain_values(tensor)
        if not values.isfinite().all():
            return Health.NAN if values.isnan().any() else Health.INFINITE
    return Health.FINITE


def shows_leftovers(node: Node, values: Tensor) -> bool:
    """Whether a NaN or Inf can only be in the unwritten part of memory that is being filled."""
    return (
        node.op in MOVES
        and any(source.uninitialised for source in node.inputs)
        and worst(node.inputs) == Health.FINITE
        and not any(re.search(r"\b(nan|inf)$", text) for text in node.attributes.values())
        and not values.isfinite().all()
    )


def worst(results: Iterable[Result]) -> Health:
    return max((result.health for result in results), default=Health.FINITE)


def is_mask(node: Node) -> bool:
    """Whether the node's only non-finite values are -Inf that were put there on purpose."""
    measured = [(result, result.statistics) for result in node.results if result.statistics]
    if node.kind == "gradient" or (node.kind == "weight" and node.learned):
        return False
    if any(s.nan or s.pos_inf for _, s in measured) or not any(s.neg_inf for _, s in measured):
        return False
    if node.kind == "weight" or (node.kind == "input" and re.search("mask|bias", node.op)):
        return True
    two_valued = all(s.zeros and s.zeros + s.neg_inf == math.prod(r.shape) for r, s in measured)
    return (
        (two_valued and not node.learned)  # The log of a saturated softmax is two-valued too.
        or any(re.search(r"-inf\b", text) for text in node.attributes.values())
        or any(source.node.mask for source in node.inputs)
        or (node.op in ("add", "add_") and any(source.holds_lowest for source in node.inputs))
    )
