"""Find where a NaN began, which tensors moved and whether a checkpoint is whole."""

from .engine import CkptscopeError, NodeNotFoundError
from .reports import report
from .results import Report

__all__ = ["CkptscopeError", "NodeNotFoundError", "Report", "report"]
