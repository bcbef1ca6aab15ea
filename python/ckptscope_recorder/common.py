"""Types and small tools that all the modules use."""

from __future__ import annotations

import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

Scope: TypeAlias = tuple[str, ...]
Function: TypeAlias = Callable[..., Any]
Arguments: TypeAlias = tuple[Any, ...]
Keywords: TypeAlias = dict[str, Any]
AutogradNode: TypeAlias = Any
INHERITED = object()

log = logging.getLogger("ckptscope")


def error_text(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error)).strip()


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    original = vars(owner).get(name, INHERITED)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if original is INHERITED:
            delattr(owner, name)
        else:
            setattr(owner, name, original)


def identity_of(error: BaseException) -> tuple[int, str]:
    """Holding the exception itself would keep every tensor of its frames alive."""
    return id(error), error_text(error)
