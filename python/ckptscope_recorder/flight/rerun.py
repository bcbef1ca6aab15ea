"""Runs a step again under the recorder."""

from __future__ import annotations

import math
from collections.abc import Sequence

from torch import Tensor, nn

from ..common import Scope
from ..follower import Follower
from ..internals import eager
from ..nodes import Health, Node, health_of, worst
from ..paths import places_of
from ..recorder import Recorder
from ..recording import DEFAULT_MAX_NODES
from .events import Event
from .sandbox import sandbox
from .tape import Entry, Player
from .taps import MicroBatch

STANDS_OUT = 4
"""Batches of one run seldom differ by this factor in the root mean square of a result."""
SAME_LOSS = 0.05
"""Compiled and eager code round differently."""
NOT_SEEN = (
    "its call of the model was not seen. If that is inside a compiled function, or is not "
    "`model(...)`, wrap the function that computes the loss in the watcher's `follow`"
)


class Rerun(Recorder):
    """It runs inside the optimizer's step, so its own callers say nothing about a node."""

    entry: Entry | None = None

    def place(self) -> tuple[Scope, Scope]:
        return Follower.place(self)

    def add(self, node: Node, outputs: Sequence[Tensor] = ()) -> None:
        if self.entry and not self.entry.is_whole:
            node.attributes |= self.entry.source
        super().add(node, outputs)


def rerun(model: nn.Module, batch: MicroBatch, budget_bytes: int) -> Rerun:
    if batch.tape is None:
        raise LookupError(NOT_SEEN)
    with sandbox(model, batch.tape.states, batch.tape.sources) as aliases:
        player = Player(batch.tape.leading_to(batch.backward), aliases)
        recorder = Rerun(model, budget_bytes, DEFAULT_MAX_NODES)
        with recorder.watching():
            for entry in player.play(with_gradients=True):
                recorder.entry = entry
                loss = player.tensors[entry.reads[0]] if entry is batch.backward else None
                # Of a custom autograd function, a mode sees only the forward pass.
                if loss is not None and not loss.requires_grad:
                    recorder.loss = loss.item()
                    break
    return recorder


def overflowed_by_scale(model: nn.Module, batches: Sequence[MicroBatch]) -> bool:
    """Whether the gradients are finite without the loss scale."""
    for batch in batches:
        if batch.tape is None:
            continue
        with sandbox(model, batch.tape.states, batch.tape.sources) as aliases, eager():
            player = Player(batch.tape.leading_to(batch.backward), aliases)
            for _ in player.play(with_gradients=True):
                pass
            if any(health_of(alias.grad) for alias in aliases.values() if alias.grad is not None):
                return False
    return True


def rerun_fault(
    model: nn.Module, suspects: Sequence[MicroBatch], event: Event, budget_bytes: int
) -> Rerun:
    """The first of these that gives a non-finite loss or gradient again, or else the last."""
    if not suspects:
        raise LookupError(NOT_SEEN)
    for batch in suspects:
        recorder = rerun(model, batch, budget_bytes)
        gradients = (node for node in recorder.graph.nodes if node.kind == "gradient")
        event.reproduced = not math.isfinite(recorder.loss or 0) or any(
            worst(node.results) > Health.FINITE for node in gradients
        )
        if event.reproduced:
            break
    return recorder


def rerun_spike(
    model: nn.Module,
    batch: MicroBatch,
    loss: float,
    earlier: tuple[MicroBatch, float] | None,
    event: Event,
    budget_bytes: int,
) -> Rerun:
    """Also runs an earlier batch under today's weights, to tell which of the two is at fault."""
    recorder = rerun(model, batch, budget_bytes)
    event.reproduced = math.isclose(recorder.loss or 0, loss, rel_tol=SAME_LOSS)
    if not earlier or not earlier[0].tape or not event.reproduced:
        return recorder
    control, sizes = rerun(model, earlier[0], 0), sizes_of(recorder)
    if not sizes or control.loss is None:
        return recorder
    nodes, usual_sizes = recorder.graph.nodes, sizes_of(control)
    if not control.loss < (loss + earlier[1]) / 2:
        event.cause = "weights"
        inner = [each for each in sizes.values() if nodes[each[0]].results[0].shape]
        event.node = max(inner or sizes.values(), key=lambda each: each[1])[0]
        return recorder
    event.cause = "batch"
    growths = {
        index: size / usual_sizes[path][1]
        for path, (index, size) in sizes.items()
        if path in usual_sizes and usual_sizes[path][1] > 0
    }
    # Where nothing stands out, as with wrong labels, it is the operator that gives the loss.
    scalars = [index for index in growths if not nodes[index].results[0].shape]
    greatest = max(scalars, key=lambda index: round(growths[index], 3), default=None)
    event.node = next((index for index in growths if growths[index] >= STANDS_OUT), greatest)
    event.growth = None if event.node is None else growths[event.node]
    return recorder


def sizes_of(recorder: Recorder) -> dict[str, tuple[int, float]]:
    """By path, the index and the root mean square of each real result of the forward pass."""
    nodes = recorder.graph.nodes
    places = places_of(nodes, recorder.model)
    sizes = {}
    for index, node in enumerate(nodes):
        if node.op == "backward":
            break
        result = node.results[0] if node.kind in ("input", "operator") and node.results else None
        found = result and "F" in (result.dtype or "") and result.statistics
        if result and found and found.l2 is not None and not (node.mask or result.holds_lowest):
            sizes[places[node][0]] = index, found.l2 / math.sqrt(math.prod(result.shape))
    return sizes
