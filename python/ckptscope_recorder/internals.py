"""All use of PyTorch's private parts. Look here first when a new release breaks the recorder."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import _disable_current_modes

from .common import Arguments, Function, Keywords, replaced

# Tensors


def storage_of(tensor: Tensor) -> int:
    """The address that all views of the tensor share, or 0 where it has none."""
    if type(tensor).__torch_dispatch__ is Tensor.__torch_dispatch__:
        with suppress(RuntimeError):
            return tensor.untyped_storage().data_ptr()
    return 0


def version_of(tensor: Tensor) -> tuple[int, int]:
    """Changes when the tensor is written to, or is given other data."""
    return storage_of(tensor), 0 if tensor.is_inference() else tensor._version


# Modules


def tables_of(module: nn.Module) -> tuple[dict[str, Any], ...]:
    """Where a module keeps its own parameters, its buffers and its other attributes."""
    return module._parameters, module._buffers, vars(module)


def forward_hooks_of(module: nn.Module) -> tuple[Mapping[int, Function], ...]:
    return module._forward_hooks, module._forward_pre_hooks


def uncompiled(module: nn.Module) -> nn.Module:
    """The module inside the wrapper that `torch.compile` gives."""
    return getattr(module, "_orig_mod", module)


def around_modules(
    call: Callable[[nn.Module, Function, Arguments, Keywords], object],
) -> AbstractContextManager[None]:
    """Hands each call of a module to `call`, with a function that carries it out."""
    original = nn.Module._call_impl

    def call_impl(module: nn.Module, /, *args: object, **kwargs: object) -> object:
        return call(module, partial(original, module, *args, **kwargs), args, kwargs)

    return replaced(nn.Module, "_call_impl", call_impl)


# Modes


def active_modes() -> list[TorchFunctionMode]:
    modes: list[TorchFunctionMode] = torch.overrides._get_current_function_mode_stack()
    return modes


def hidden(mode: TorchFunctionMode) -> AbstractContextManager[None]:
    """Keeps torch.nn from noticing the mode, which would make it leave its fused paths."""
    has_torch_function = torch.overrides.has_torch_function

    def has_other_torch_function(args: Iterable[object]) -> bool:
        if torch.overrides._get_current_function_mode() is not mode:
            return has_torch_function(args)
        with torch.overrides._pop_mode_temporarily():
            return has_torch_function(args)

    return replaced(torch.overrides, "has_torch_function", has_other_torch_function)


@contextmanager
def unseen() -> Iterator[None]:
    """No mode sees the calls made inside."""
    has_modes = torch._C._len_torch_dispatch_stack() > 0
    with torch._C.DisableTorchFunction(), _disable_current_modes() if has_modes else nullcontext():
        yield


# The compiler


@contextmanager
def eager() -> Iterator[None]:
    """Compiled code runs as it was written."""
    compiles = "torch._dynamo" in sys.modules and hasattr(torch.compiler, "set_stance")
    with torch.compiler.set_stance("force_eager") if compiles else nullcontext():
        yield
