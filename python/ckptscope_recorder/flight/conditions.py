"""What a call depends on beside its arguments: random state, autocast and the gradient mode."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import torch


class Source(NamedTuple):
    """A source of random numbers."""

    get_state: Callable[[], Any]
    set_state: Callable[[Any], object]


def torch_sources(device: torch.device) -> list[Source]:
    sources = [Source(torch.get_rng_state, torch.set_rng_state)]
    if device.type != "cpu":
        module = torch.get_device_module(device)
        accessors = (module.get_rng_state, module.set_rng_state)
        sources.append(Source(*(partial(accessor, device=device) for accessor in accessors)))
    return sources


def python_sources() -> list[Source]:
    sources = [Source(random.getstate, random.setstate)]
    if numpy := sys.modules.get("numpy.random"):
        sources.append(Source(numpy.get_state, numpy.set_state))
    return sources


class Conditions:
    """As they are when this is made."""

    def __init__(self, device: torch.device, sources: Sequence[Source]) -> None:
        self.states = [(source, source.get_state()) for source in sources]
        self.grad_enabled = torch.is_grad_enabled()
        self.device_type = device.type
        self.autocast_enabled = torch.is_autocast_enabled(device.type)
        self.autocast_dtype = torch.get_autocast_dtype(device.type)

    @contextmanager
    def applied(self, *, with_gradients: bool) -> Iterator[None]:
        """The generators are left where the block takes them."""
        for source, state in self.states:
            source.set_state(state)
        autocast = torch.autocast(
            self.device_type, self.autocast_dtype, self.autocast_enabled, cache_enabled=False
        )
        with torch.set_grad_enabled(with_gradients and self.grad_enabled), autocast:
            yield
