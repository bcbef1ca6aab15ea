"""Taps the training loop's calls of the model, of the loss and of backward, and changes none.

It replaces methods on classes, and puts no hook on the model: a hook would be pickled and copied
with it, and would change what the compiler compiles.
"""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any

import torch
from torch import Tensor, nn
from torch.amp.grad_scaler import GradScaler
from torch.nn.parallel import DistributedDataParallel
from torch.overrides import TorchFunctionMode

from ..calls import name_of, source_of, written_by
from ..common import Arguments, Function, Keywords, replaced
from ..follower import Follower
from ..internals import (
    active_modes,
    compiled_module_class,
    has_foreign_modes,
    hidden,
    is_compiling,
    set_modes,
    storage_of,
    uncompiled,
)
from ..tensors import tensors_in
from .conditions import Conditions, Source, python_sources, torch_sources
from .fuse import Fuse
from .sandbox import ModuleStates
from .tape import Entry, Tape

MAX_ENTRIES = 10_000
MAX_HELD_BYTES = 2**30


@dataclass(eq=False)
class MicroBatch:
    """One backward pass, and what led to it."""

    loss: Tensor | None
    """Times `scale`."""
    scale: Tensor | None
    tape: Tape | None
    backward: Entry


def is_recording() -> bool:
    return any(isinstance(mode, Follower) for mode in active_modes())


def bare(module: nn.Module) -> nn.Module:
    inner = module.module if isinstance(module, DistributedDataParallel) else uncompiled(module)
    return module if inner is module else bare(inner)


class Taps(TorchFunctionMode):
    """As a mode, it is on only from the model's return to the backward pass."""

    def __init__(self, model: nn.Module, fuse: Fuse, done: Callable[[MicroBatch], None]) -> None:
        super().__init__()
        self.model = model
        self.fuse = fuse
        self.done = done
        self.tape: Tape | None = None
        self.scale: Tensor | None = None
        self.inside = False
        """A tapped call is under way, or a replay: what that calls in turn is not tapped."""
        self.listening = ExitStack()
        self.survey()

    def survey(self) -> None:
        """Too slow for every step, and a model's structure seldom changes."""
        self.modules = list(self.model.modules())
        self.device = next(self.model.parameters()).device
        self.torch_sources = torch_sources(self.device)
        self.all_sources = [*self.torch_sources, *python_sources()] + [
            Source(value.get_state, value.set_state)
            for module in self.modules
            for value in vars(module).values()
            if isinstance(value, torch.Generator)
        ]

    def install(self, stack: ExitStack) -> None:
        for owner in (type(self.model), compiled_module_class(), DistributedDataParallel):
            stack.enter_context(replaced(owner, "__call__", self.tap_call(owner.__call__)))
        for module in (Tensor, torch.autograd):
            stack.enter_context(replaced(module, "backward", self.tap_backward(module.backward)))
        stack.enter_context(replaced(GradScaler, "scale", self.tap_scale(GradScaler.scale)))
        stack.callback(self.forget)

    def is_idle(self) -> bool:
        """It rests inside a `record` block, whose graph would show the watcher's own work."""
        return self.inside or self.fuse.blown or is_recording()

    def listen(self) -> None:
        if self.tape and not has_foreign_modes():
            self.listening.enter_context(hidden(self))
            # Other modes may have been entered since, so it cannot simply be popped.
            self.listening.callback(lambda: set_modes([m for m in active_modes() if m is not self]))
            set_modes([*active_modes(), self])

    def forget(self) -> None:
        self.listening.close()
        self.tape = self.scale = None

    def aside(self, function: Callable[[], Any]) -> Any:  # noqa: ANN401
        self.listening.close()
        self.inside = True
        try:
            return function()
        finally:
            self.inside = False

    def tap_call(self, original: Function) -> Function:
        def call(module: nn.Module, /, *args: object, **kwargs: object) -> object:
            if is_compiling() or self.inside or bare(module) is not self.model:
                return original(module, *args, **kwargs)
            return self.call(partial(original, module), self.model, args, kwargs)

        return call

    def call(self, function: Function, again: Function, args: Arguments, kwargs: Keywords) -> Any:  # noqa: ANN401
        """Calls `function`, and tapes it as a call of `again`, which does the same unwrapped."""
        if self.is_idle():
            return function(*args, **kwargs)
        self.listening.close()
        entry = self.fuse(self.begin, again, args, kwargs) if torch.is_grad_enabled() else None
        output = self.aside(lambda: function(*args, **kwargs))
        if entry and self.tape:
            self.fuse(self.tape.add, entry, output)
        self.fuse(self.listen)
        return output

    def begin(self, function: Function, args: Arguments, kwargs: Keywords) -> Entry:
        if next(self.model.parameters()).device != self.device:
            self.survey()
        if self.tape is None or self.is_full(self.tape):
            self.tape = Tape(ModuleStates(self.modules), self.all_sources)
        entry = Entry(function, Conditions(self.device, self.all_sources), is_whole=True)
        self.tape.read(entry, args, kwargs)
        return entry

    @staticmethod
    def is_full(tape: Tape) -> bool:
        """As in a loop that evaluates without `no_grad`."""
        return len(tape.entries) > MAX_ENTRIES or tape.held_bytes > MAX_HELD_BYTES

    def __torch_function__(
        self,
        func: Function,
        types: Sequence[type],
        args: Arguments = (),
        kwargs: Keywords | None = None,
    ) -> object:
        kwargs = kwargs or {}
        if is_compiling() or self.is_idle() or not self.tape or self.is_full(self.tape):
            return func(*args, **kwargs)
        tape = self.tape
        entry = self.fuse(self.begin_operator, tape, func, args, kwargs)
        output = func(*args, **kwargs)
        if entry and (entry.changes or tensors_in(output)):
            if not entry.changes:
                self.fuse(tape.read, entry, args, kwargs)
            self.fuse(tape.add, entry, output)
        return output

    def begin_operator(
        self, tape: Tape, function: Function, args: Arguments, kwargs: Keywords
    ) -> Entry | None:
        """None for a call whose result may as well be kept as it is."""
        given = tensors_in((args, kwargs))
        op = name_of(function)
        matters = torch.is_grad_enabled() or any(tensor in tape.slots for tensor in given)
        if not given or not matters or "generator" in kwargs or op in ("grad", "shape", "dtype"):
            return None
        entry = Entry(function, Conditions(self.device, self.torch_sources))
        entry.source = source_of(traceback.walk_stack(inspect.currentframe()))
        changed = given[:1] if op == "register_hook" else written_by(op, args, kwargs)
        if changed:
            entry.changes = set(map(storage_of, changed))
            tape.read(entry, args, kwargs)
        return entry

    def tap_scale(self, original: Function) -> Function:
        @wraps(original)
        def scale(scaler: GradScaler, outputs: object) -> object:
            if is_compiling() or self.is_idle() or not scaler.is_enabled():
                return original(scaler, outputs)
            scaled = self.aside(lambda: original(scaler, outputs))
            self.fuse(self.leave_out_scale, partial(original, scaler), outputs, scaled)
            return scaled

        return scale

    def leave_out_scale(self, scale: Function, outputs: object, scaled: object) -> None:
        """A replay runs unscaled, so that no overflow hides the real fault."""
        for before, after in zip(tensors_in(outputs), tensors_in(scaled), strict=True):
            self.scale = scale(torch.ones((), device=before.device))
            if self.tape:
                self.tape.slots[after] = self.tape.slot_of(before)
        self.listen()

    def tap_backward(self, original: Function) -> Function:
        @wraps(original)
        def backward(*args: object, **kwargs: object) -> object:
            if self.inside or self.fuse(self.is_idle) is not False:
                return original(*args, **kwargs)
            batch = self.fuse(self.end, original, args, kwargs)
            output = self.aside(lambda: original(*args, **kwargs))
            if batch:
                self.fuse(self.done, batch)
            return output

        return backward

    def end(self, function: Function, args: Arguments, kwargs: Keywords) -> MicroBatch:
        tape, scale = self.tape, self.scale
        self.forget()
        entry = Entry(function, Conditions(self.device, self.torch_sources))
        entry.source = source_of(traceback.walk_stack(inspect.currentframe()))
        if tape:
            tape.read(entry, args, kwargs)
        roots = tensors_in((*args, *kwargs.values())[:1])
        is_scalar = len(roots) == 1 and roots[0].numel() == 1
        # A copy, since a compiled graph may reuse the memory.
        loss = roots[0].detach().clone() if is_scalar else None
        return MicroBatch(loss, scale, tape, entry)
