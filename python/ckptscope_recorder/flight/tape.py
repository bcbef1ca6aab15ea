"""The calls from a batch to its backward pass, kept so that they can be made again.

A call of the model is one entry. Each torch call after it, such as those of the loss, is another.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

from ..common import Arguments, Function, Keywords
from ..internals import storage_of
from ..tensors import mapped, tensors_in
from .conditions import Conditions, Source
from .sandbox import ModuleStates


@dataclass(eq=False, slots=True)
class Slot:
    """Stands for a tensor: the result of an entry, or one that came from elsewhere."""

    storage: int
    given: Tensor | None = None
    requires_grad: bool = False


@dataclass(eq=False, slots=True)
class Entry:
    function: Function
    conditions: Conditions
    is_whole: bool = False
    """It calls the model, or a function that does."""
    source: dict[str, str] = field(default_factory=dict)
    arguments: tuple[Arguments, Keywords] = ((), {})
    reads: list[Slot] = field(default_factory=list)
    changes: set[int] = field(default_factory=set)
    """The storages that it writes to, or puts a hook on."""
    results: list[Slot] = field(default_factory=list)


class Tape:
    def __init__(self, states: ModuleStates, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.states = states
        self.entries: list[Entry] = []
        self.slots = WeakIdKeyDictionary()
        self.held_bytes = 0

    def slot_of(self, tensor: Tensor) -> Slot:
        slot: Slot | None = self.slots.get(tensor)
        if slot is None:
            # A loader may fill the same memory with its next batch.
            is_weight = isinstance(tensor, nn.Parameter)
            given = tensor if is_weight else tensor.detach().clone()
            self.held_bytes += 0 if is_weight else tensor.numel() * tensor.element_size()
            slot = self.slots[tensor] = Slot(storage_of(tensor), given, tensor.requires_grad)
        return slot

    def read(self, entry: Entry, args: Arguments, kwargs: Keywords) -> None:
        def take(tensor: Tensor) -> Slot:
            entry.reads.append(self.slot_of(tensor))
            return entry.reads[-1]

        entry.arguments = mapped((args, kwargs), Tensor, take)

    def add(self, entry: Entry, output: object) -> None:
        for tensor in tensors_in(output):
            entry.results.append(Slot(storage_of(tensor)))
            self.slots[tensor] = entry.results[-1]
        self.entries.append(entry)

    def leading_to(self, last: Entry) -> list[Entry]:
        """Without metrics, and without batches that the loop gave up on."""
        kept, slots = [last], set(last.reads)
        storages = {slot.storage for slot in slots}
        for entry in reversed(self.entries):
            if slots.intersection(entry.results) or storages & entry.changes:
                kept.append(entry)
                slots.update(entry.reads)
                storages.update(slot.storage for slot in entry.reads)
        if not any(entry.is_whole for entry in kept):
            # The loss came by a way that no mode sees, such as a compiled function.
            return [*self.entries, last]
        return kept[::-1]


class Player:
    """Makes a tape's calls again, on new tensors."""

    def __init__(self, entries: list[Entry], aliases: dict[int, Tensor]) -> None:
        self.entries = entries
        self.tensors = {
            slot: aliases[id(slot.given)] if id(slot.given) in aliases else fresh(slot, slot.given)
            for entry in entries
            for slot in entry.reads
            if slot.given is not None
        }

    def play(self, *, with_gradients: bool) -> Iterator[Entry]:
        """Gives each entry just before it runs."""
        for entry in self.entries:
            yield entry
            look_up: Callable[[Slot], Tensor] = self.tensors.__getitem__
            args, kwargs = mapped(entry.arguments, Slot, look_up)
            with entry.conditions.applied(with_gradients=with_gradients):
                output = entry.function(*args, **kwargs)
            self.tensors.update(zip(entry.results, tensors_in(output), strict=False))


def fresh(slot: Slot, given: Tensor) -> Tensor:
    return given.detach().clone().requires_grad_(slot.requires_grad)
