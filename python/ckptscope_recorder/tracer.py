"""Finding what remained after a failure, on a copy of the model that has no values."""

from __future__ import annotations

import copy
import random
import warnings
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from .calls import QUESTIONS, Call, attributes_of, name_of
from .common import Arguments, Function, Keywords
from .follower import Follower
from .internals import forward_hooks_of
from .nodes import Node
from .passes import Pass, Step
from .tensors import tensors_in


def on_meta(value: Any) -> Any:  # noqa: ANN401
    if isinstance(value, Tensor) and not value.is_meta:
        return torch.empty(value.shape, dtype=value.dtype, device="meta")
    if type(value) in (list, tuple):
        return type(value)(map(on_meta, value))
    return value


class Tracer(Follower):
    """Follows a copy of the model on the meta device, which has shapes and no values."""

    def __init__(self, model: nn.Module, failed_pass: Pass, failed: Node) -> None:
        super().__init__(model, 0)
        self.answers = failed_pass.answers
        self.check = failed_pass.last_test if failed.op == "raise" else None
        """The test that led the model to raise. The trace takes its other branch."""
        self.steps: list[Step] = []

    def begin(self, args: Arguments, kwargs: Keywords) -> None:
        super().begin(args, kwargs)
        if self.current:
            self.steps = self.current.steps

    def run(self, call: Call) -> object:
        kwargs = {name: on_meta(value) for name, value in call.kwargs.items()}
        if "device" in kwargs:
            kwargs["device"] = "meta"
        if "generator" in kwargs:
            kwargs["generator"] = None
        try:
            return call.function(*on_meta(call.args), **kwargs)
        except Exception:
            given = tensors_in((call.args, call.kwargs))
            if call.function in QUESTIONS:
                return self.answer(call.op)
            if not given or call.op in ("tolist", "numpy"):
                raise
            # The shape error itself, or its consequence. Only the structure matters from here.
            return torch.empty_like(on_meta(given[0]))

    def answer(self, op: str) -> object:
        label = self.current.label(self.modules[-1], op) if self.current else ""
        if self.check and attributes_of().get("source") == self.check[0]:
            return not self.check[1]
        return self.answers[label]


class MetaCopies(TorchFunctionMode):
    """Makes `copy.deepcopy` give meta tensors, so that a copied model takes no memory."""

    def __torch_function__(
        self,
        func: Function,
        types: Sequence[type],
        args: Arguments = (),
        kwargs: Keywords | None = None,
    ) -> object:
        if name_of(func) in ("deepcopy", "clone"):
            return on_meta(args[0])
        return func(*args, **(kwargs or {}))


def trace_steps(model: nn.Module, failed_pass: Pass, failed: Node) -> list[Step]:
    """The steps of the failed call, as far as they can be followed without values."""
    tracer = None
    without_hooks: dict[int, object] = {
        id(hooks): OrderedDict() for module in model.modules() for hooks in forward_hooks_of(module)
    }
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(torch.set_rng_state, torch.get_rng_state())
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        # Ctrl+C too only ends the trace, so that the recording is still written.
        stack.enter_context(suppress(BaseException))
        with MetaCopies():
            twin, (args, kwargs) = copy.deepcopy((model, failed_pass.arguments), without_hooks)
        tracer = Tracer(twin, failed_pass, failed)
        with torch.no_grad(), torch.device("meta"), tracer.watching():
            twin(*args, **kwargs)
    return tracer.steps if tracer else []
