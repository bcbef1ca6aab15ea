"""Finding tensors, and getting at their values."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from dataclasses import is_dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor

Leaf = TypeVar("Leaf")

DTYPE_NAMES = {
    "bool": "Bool",
    "uint8": "U8",
    "uint16": "U16",
    "uint32": "U32",
    "uint64": "U64",
    "int8": "I8",
    "int16": "I16",
    "int32": "I32",
    "int64": "I64",
    "float8_e4m3fn": "F8E4M3",
    "float8_e5m2": "F8E5M2",
    "float16": "F16",
    "bfloat16": "BF16",
    "float32": "F32",
    "float64": "F64",
    "complex64": "C64",
    "complex128": "C128",
}


def dtype_name(dtype: torch.dtype) -> str | None:
    return DTYPE_NAMES.get(str(dtype).removeprefix("torch."))


def plain_values(tensor: Tensor) -> Tensor:
    """The tensor's values as a dense tensor of a type that the file can hold."""
    values = tensor.detach()
    if values.is_nested:
        return torch.cat([part.reshape(-1) for part in values.unbind()])
    if values.is_quantized:
        return values.dequantize()
    if values.layout != torch.strided:
        return (values.coalesce() if values.is_sparse else values).values()
    if dtype_name(values.dtype) is None:
        return values.to(torch.complex64 if values.is_complex() else torch.float32)
    return values


def bytes_of(values: Tensor) -> bytearray:
    data = bytearray(values.numel() * values.element_size())
    if data:
        torch.frombuffer(data, dtype=values.dtype).view(values.shape).copy_(values)
    return data


def named_tensors(value: object, name: str = "", depth: int = 6) -> Iterator[tuple[str, Tensor]]:
    """The tensors in nested lists, mappings and dataclasses, under dotted names."""
    items: Iterable[tuple[object, object]] = ()
    if isinstance(value, Tensor):
        yield name, value
    elif isinstance(value, Mapping):
        items = value.items()
    elif isinstance(value, (list, tuple)):
        items = enumerate(value)
    elif is_dataclass(value):
        items = ((key, getattr(value, key, None)) for key in value.__dataclass_fields__)
    for key, item in items if depth else ():
        yield from named_tensors(item, f"{name}.{key}" if name else str(key), depth - 1)


def tensors_in(value: object) -> list[Tensor]:
    return [tensor for _, tensor in named_tensors(value)]


def mapped(value: Any, kind: type[Leaf], change: Callable[[Leaf], object]) -> Any:  # noqa: ANN401
    """A copy of nested lists, mappings and dataclasses, with each leaf of that kind changed."""
    if isinstance(value, kind):
        return change(value)
    if isinstance(value, (list, tuple)):
        items = [mapped(item, kind, change) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    if isinstance(value, MutableMapping):
        twin = copy.copy(value)
        for key, item in value.items():
            twin[key] = mapped(item, kind, change)
        return twin
    if is_dataclass(value) and not isinstance(value, type):
        record = copy.copy(value)
        for key in value.__dataclass_fields__:
            object.__setattr__(record, key, mapped(getattr(value, key, None), kind, change))
        return record
    return value
