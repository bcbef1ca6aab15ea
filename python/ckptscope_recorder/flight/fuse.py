"""Keeps the watcher's own failures away from the run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from ..common import error_text, log
from ..internals import never_compiled

Value = TypeVar("Value")


class Fuse:
    """Calls functions until one raises. It then logs that once, and calls no more."""

    def __init__(self, consequence: str) -> None:
        self.consequence = consequence
        self.blown = False
        self.run = never_compiled(lambda function, *args: function(*args))

    def __call__(self, function: Callable[..., Value], *args: Any) -> Value | None:  # noqa: ANN401
        if self.blown:
            return None
        try:
            value: Value = self.run(function, *args)
        except Exception as error:
            self.blown = True
            log.error("ckptscope %s: %s", self.consequence, error_text(error))
            log.debug("The failure's traceback:", exc_info=True)
            return None
        return value
