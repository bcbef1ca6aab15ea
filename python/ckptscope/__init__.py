"""Find where a NaN began, which tensors moved and whether a checkpoint is whole."""

from .cluster import scan
from .engine import CkptscopeError, NodeNotFoundError
from .notebook import show
from .reports import diff, report
from .results import Diff, Report

__all__ = [
    "CkptscopeError",
    "Diff",
    "NodeNotFoundError",
    "Report",
    "diff",
    "report",
    "scan",
    "show",
]
