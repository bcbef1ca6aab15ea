"""All use of PyTorch's private parts. Look here first when a new release breaks the recorder."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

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


def has_accumulation_hooks(tensor: Tensor) -> bool:
    return bool(getattr(tensor, "_post_accumulate_grad_hooks", None))


def alias_of(parameter: nn.Parameter) -> Tensor:
    """Another leaf on the same memory, with the same attributes and gradient hooks."""
    alias: Tensor = Tensor._make_subclass(type(parameter), parameter.data, parameter.requires_grad)
    vars(alias).update(vars(parameter))
    for hook in (parameter._backward_hooks or {}).values():
        alias.register_hook(hook)
    return alias


def norms_of(tensors: list[Tensor]) -> Tensor:
    """The sum of their norms, in one kernel where the device has that."""
    norms = torch._foreach_norm(tensors)
    if len({norm.device for norm in norms}) > 1:
        norms = tuple(norm.to(norms[0].device) for norm in norms)
    return torch.stack(norms).sum()


# Modules


def parameters_of(module: nn.Module) -> dict[str, Any]:
    return module._parameters


def buffers_of(module: nn.Module) -> dict[str, Any]:
    return module._buffers


def is_sharded(model: nn.Module) -> bool:
    """By FSDP, by tensor parallelism or by DeepSpeed's third stage."""
    return any(
        type(weight).__name__ == "DTensor" or {"_fsdp_flattened", "ds_id"} & vars(weight).keys()
        for weight in model.parameters()
    )


def tables_of(module: nn.Module) -> tuple[dict[str, Any], ...]:
    """Where a module keeps its own parameters, its buffers and its other attributes."""
    return parameters_of(module), buffers_of(module), vars(module)


def forward_hooks_of(module: nn.Module) -> tuple[Mapping[int, Function], ...]:
    return module._forward_hooks, module._forward_pre_hooks


def uncompiled(module: nn.Module) -> nn.Module:
    """The module inside the wrapper that `torch.compile` gives."""
    return getattr(module, "_orig_mod", module)


def around_modules(
    call: Callable[[nn.Module, Function, Arguments, Keywords], object],
) -> AbstractContextManager[None]:
    """Hands each call of a module to `call`, with a function that carries it out."""
    original: Function = nn.Module._call_impl

    def call_impl(module: nn.Module, /, *args: object, **kwargs: object) -> object:
        if is_compiling():
            return original(module, *args, **kwargs)
        return call(module, partial(original, module, *args, **kwargs), args, kwargs)

    # In PyTorch 2.0, calling a module does not look this method up by its name.
    return replaced(
        nn.Module, "__call__" if nn.Module.__call__ is original else "_call_impl", call_impl
    )


# Modes


def active_modes() -> list[TorchFunctionMode]:
    modes: list[TorchFunctionMode] = torch.overrides._get_current_function_mode_stack()
    return modes


def has_foreign_modes() -> bool:
    """A default device is a mode too, but one that keeps itself at the bottom of the stack."""
    return any(type(mode).__name__ != "DeviceContext" for mode in active_modes())


def set_modes(modes: Iterable[TorchFunctionMode]) -> None:
    while active_modes():
        torch.overrides._pop_mode()
    for mode in modes:
        torch.overrides._push_mode(mode)


@contextmanager
def without(mode: TorchFunctionMode) -> Iterator[None]:
    """Takes a mode off the stack for a while, wherever in it the mode is."""
    modes = active_modes()
    set_modes(other for other in modes if other is not mode)
    try:
        yield
    finally:
        set_modes(modes)


def hidden(mode: TorchFunctionMode) -> AbstractContextManager[None]:
    """Keeps torch.nn from noticing the mode, which would make it leave its fused paths."""
    has_torch_function = torch.overrides.has_torch_function

    def has_other_torch_function(args: Iterable[object]) -> bool:
        if is_compiling() or torch.overrides._get_current_function_mode() is not mode:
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


class DispatchMode(TorchDispatchMode):
    supports_higher_order_operators = True


class Effects(NamedTuple):
    written: list[object]
    communicates: bool


def effects_of(operator: Any, args: Arguments, kwargs: Keywords) -> Effects:  # noqa: ANN401
    """Of an operator that a dispatch mode is handed."""
    formal = operator._schema.arguments if isinstance(operator, torch._ops.OpOverload) else ()
    written = [
        args[place] if place < len(args) else kwargs.get(argument.name)
        for place, argument in enumerate(formal)
        if argument.alias_info and argument.alias_info.is_write
    ]
    return Effects(written, "c10d" in operator.namespace)


# The compiler

SELF_COMPILING = ("torch._higher_order_ops.", "torch.nn.attention.flex_attention")


def compiled_module_class() -> type[nn.Module]:
    from torch._dynamo import OptimizedModule

    return OptimizedModule


def never_compiled(function: Function) -> Function:
    disabled: Function = torch.compiler.disable(function)
    return disabled


def has_compiler(name: str) -> bool:
    return hasattr(getattr(torch, "compiler", None), name)


is_compiling: Callable[[], bool] = (
    torch.compiler.is_dynamo_compiling
    if has_compiler("is_dynamo_compiling")
    else torch._utils.is_compiling
    if hasattr(torch._utils, "is_compiling")
    else bool
)
"""True only while the compiler traces the code that asks."""


@contextmanager
def eager(
    around: Callable[[str, Function, Arguments, Keywords], object] | None = None,
) -> Iterator[None]:
    """The user's compiled code runs as it was written.

    Operators such as `torch.cond` compile their own functions, to learn which tensors those
    close over. Without that their gradients are wrong, so they still may. Each such call
    goes to `around`, under the operator's name.
    """
    if "torch._dynamo" not in sys.modules or not has_compiler("set_stance"):
        yield
        return
    compile_function: Function = torch.compile

    def compile_for_caller(*args: object, **kwargs: object) -> object:
        compiled = compile_function(*args, **kwargs)
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if not caller.startswith(SELF_COMPILING):
            return compiled

        def run(*args: object, **kwargs: object) -> object:
            with torch.compiler.set_stance("default"):
                return compiled(*args, **kwargs)

        name = re.sub("^_|_op_wrapper$|_hop_wrapper$", "", getattr(compiled, "__name__", "call"))
        return (lambda *args, **kwargs: around(name, run, args, kwargs)) if around else run

    with torch.compiler.set_stance("force_eager"), replaced(torch, "compile", compile_for_caller):
        yield
