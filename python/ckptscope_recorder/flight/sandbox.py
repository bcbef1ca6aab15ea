"""Lets the model run again as it was at some moment, and leave no trace of that."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn

from ..common import Arguments, Function, Keywords
from ..internals import (
    DispatchMode,
    alias_of,
    buffers_of,
    effects_of,
    parameters_of,
    storage_of,
    unseen,
)
from ..tensors import tensors_in
from .conditions import Source

SMALL_BUFFER_VALUES = 2**16
"""Running statistics are under this. Copying every mask and table at each step would cost."""


class ModuleStates:
    """The attributes and small buffers of each module, as they are when this is made."""

    def __init__(self, modules: Sequence[nn.Module]) -> None:
        self.attributes = [(module, vars(module).copy()) for module in modules]
        self.buffers = [
            (module, name, copy_if_small(buffer))
            for module in modules
            for name, buffer in buffers_of(module).items()
            if buffer is not None
        ]

    @contextmanager
    def applied(self, aliases: dict[int, Tensor]) -> Iterator[None]:
        """Each parameter gives way to its alias, which has the same values and no gradient."""
        with ExitStack() as stack:
            for module, attributes in self.attributes:
                stack.callback(set_attributes, module, vars(module).copy())
                set_attributes(module, {name: loose(value) for name, value in attributes.items()})
                for name, value in list(parameters_of(module).items()):
                    stack.callback(parameters_of(module).__setitem__, name, value)
                    parameters_of(module)[name] = aliases.get(id(value), value)
            for module, name, buffer in self.buffers:
                stack.callback(buffers_of(module).__setitem__, name, buffers_of(module)[name])
                buffers_of(module)[name] = copy_if_small(buffer)
            yield


def copy_if_small(buffer: Tensor) -> Tensor:
    is_small = not nn.parameter.is_lazy(buffer) and buffer.numel() <= SMALL_BUFFER_VALUES
    return buffer.detach().clone() if is_small else buffer


def set_attributes(module: nn.Module, attributes: dict[str, object]) -> None:
    vars(module).clear()
    vars(module).update(attributes)


def loose(value: object) -> object:
    return copy.copy(value) if isinstance(value, (list, dict, set, deque)) else value


class UndoLog(DispatchMode):
    """Saves what an operator is about to overwrite, unless that was made under this mode."""

    def __init__(self, undo: ExitStack) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.undo = undo
        self.expendable: set[int] = set()

    def __torch_dispatch__(
        self, func: Function, types: object, args: Arguments = (), kwargs: Keywords | None = None
    ) -> object:
        kwargs = kwargs or {}
        effects = effects_of(func, args, kwargs)
        if effects.communicates:
            # The other ranks are not running the step again, and would take this for their next.
            raise RuntimeError("a step that talks to other ranks cannot be run again by one")
        for generator in (*args, *kwargs.values()):
            if isinstance(generator, torch.Generator):
                self.undo.callback(generator.set_state, generator.get_state())
        for tensor in tensors_in(effects.written):
            if (address := storage_of(tensor)) and address not in self.expendable:
                self.expendable.add(address)
                storage = tensor.untyped_storage()
                self.undo.callback(restore, storage, storage.clone())
        output = func(*args, **kwargs)
        given = {storage_of(tensor) for tensor in tensors_in((args, kwargs))}
        self.expendable |= {storage_of(tensor) for tensor in tensors_in(output)} - given
        return output


def restore(storage: torch.UntypedStorage, saved: torch.UntypedStorage) -> None:
    with unseen():
        storage[: len(saved)].copy_(saved)


@contextmanager
def sandbox(
    model: nn.Module, states: ModuleStates, sources: Sequence[Source]
) -> Iterator[dict[int, Tensor]]:
    """Gives the alias of each parameter, by the parameter's id.

    A backward pass through aliases reaches neither the real gradients nor DDP's reducer.
    """
    with ExitStack() as undo:
        for source in sources:
            undo.callback(source.set_state, source.get_state())
        aliases = {}
        for parameter in model.parameters():
            aliases[id(parameter)] = alias_of(parameter)
            # A closure may still hold the parameter itself.
            undo.callback(setattr, parameter, "grad", parameter.grad)
            parameter.grad = None
        undo.enter_context(states.applied(aliases))
        with UndoLog(undo):
            yield aliases
