"""What a torch call is named, what it changes and where it was made."""

from __future__ import annotations

import inspect
import os
import re
import traceback
import types
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field

import torch
from torch import Tensor

from .common import Arguments, Function, Keywords
from .nodes import Result
from .tensors import tensors_in

REARRANGEMENTS = frozenset(
    "view view_as reshape reshape_as flatten unflatten ravel squeeze unsqueeze transpose permute "
    "movedim swapaxes swapdims t T mT expand expand_as broadcast_to contiguous clone detach data "
    "deepcopy".split()
)
CASTS = frozenset("to type type_as cpu cuda pin_memory float double half bfloat16".split())
OVERWRITES = frozenset(
    "copy_ fill_ zero_ uniform_ normal_ kaiming_uniform_ constant_ random_ exponential_ cauchy_ "
    "geometric_ log_normal_".split()
)
ALLOCATIONS = frozenset(
    "empty empty_like empty_strided empty_permuted new_empty new_empty_strided resize_ "
    "resize_as_".split()
)
FLAG_SETTERS = frozenset("requires_grad_ detach_ share_memory_".split())
QUESTIONS = (
    *(getattr(Tensor, name) for name in "__bool__ __int__ __float__ __index__ item".split()),
    *(getattr(owner, name) for owner in (torch, Tensor) for name in ("equal", "allclose")),
)
AUGMENTED = re.compile(r"i(add|sub|mul|div|truediv|floordiv|mod|pow|and|or|xor|[lr]shift)")
BACKWARD_CALLS = (Tensor.backward, torch.autograd.backward, torch.autograd.grad)
PACKAGE = os.path.dirname(__file__) + os.sep
OWN_FILES = (os.path.dirname(torch.__file__) + os.sep, PACKAGE, inspect.getfile(ExitStack))


@dataclass(slots=True)
class Call:
    op: str
    function: Function
    args: Arguments
    kwargs: Keywords
    written: list[Tensor] = field(default_factory=list)
    inputs: list[Result] | None = None
    """Looked up beforehand, for a call that works in place."""


def name_of(function: Function) -> str:
    name: str = getattr(function, "__name__", type(function).__name__)
    if name == "__get__":
        name = getattr(getattr(function, "__self__", None), "__name__", "attribute")
    name = name.strip("_") if name.startswith("__") else name.lstrip("_")
    return f"{name[1:]}_" if AUGMENTED.fullmatch(name) else name


def is_backward(function: Function) -> bool:
    """A watcher wraps these functions."""
    return function in BACKWARD_CALLS or getattr(function, "__wrapped__", None) in BACKWARD_CALLS


def written_by(op: str, args: Arguments, kwargs: Keywords) -> list[Tensor]:
    """The tensors that a call changes in place."""
    if (op.endswith("_") and op not in FLAG_SETTERS) or op == "setitem" or kwargs.get("inplace"):
        return tensors_in((*args, *kwargs.values())[:1])
    return tensors_in(kwargs.get("out"))


def allocates(op: str, args: Arguments) -> bool:
    """Whether a call gives memory that nothing has written to."""
    if op == "new":  # Given a list or a tensor, it copies that.
        return all(isinstance(size, (int, torch.Size)) for size in args[1:])
    return op in ALLOCATIONS


def text_of(value: object) -> str:
    if isinstance(value, Tensor):
        return "tensor"
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(text_of, value[:8]))}{', ...' if len(value) > 8 else ''}]"
    if isinstance(value, slice):
        parts = (value.start, value.stop, value.step)
        return ":".join("" if part is None else text_of(part) for part in parts).removesuffix(":")
    if isinstance(value, (int, float, complex, str, torch.dtype, torch.device, type(None))):
        return str(value)[:80]
    return "..." if value is ... else type(value).__name__


def source_of(frames: Iterable[tuple[types.FrameType, int]]) -> dict[str, str]:
    """The first of these lines that is the user's, without its folder."""
    for frame, line in frames:
        if not frame.f_code.co_filename.startswith(OWN_FILES):
            return {"source": f"{os.path.basename(frame.f_code.co_filename)}:{line}"}
    return {}


def callers() -> list[types.FrameType]:
    """Torch's frames of the present call, and the user's first."""
    frames = []
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        # A frame that held itself would keep its tensors.
        if not frame.f_code.co_filename.startswith(PACKAGE):
            frames.append(frame)
        if not frame.f_code.co_filename.startswith(OWN_FILES):
            break
    return frames


def attributes_of(args: Arguments = (), kwargs: Keywords | None = None) -> dict[str, str]:
    named = {f"arg{index}": value for index, value in enumerate(args)} | (kwargs or {})
    return {
        name: text_of(value)
        for name, value in named.items()
        if value is not None and not name.startswith("_") and not tensors_in(value)
    } | source_of(traceback.walk_stack(inspect.currentframe()))


def opened(function: Function) -> Function:
    """A copy of a torch.nn.functional function that shows its steps to the active mode."""
    names = function.__globals__ | {"has_torch_function": lambda _: False}
    clone = types.FunctionType(function.__code__, names, argdefs=function.__defaults__)
    clone.__kwdefaults__ = function.__kwdefaults__
    return clone
