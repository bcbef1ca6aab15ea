"""Asking the engine about files."""

import json
import os
from collections.abc import Mapping
from typing import TypeAlias

from .engine import output_of
from .results import Diff, Report

Location: TypeAlias = str | os.PathLike[str]


def report(path: Location, *more: Location) -> Report:
    """Measure and judge checkpoints: files, folders or URLs.

    Raises:
        CkptscopeError: There is nothing to read at a path.
        NodeNotFoundError: Node is not installed.
    """
    paths = [os.fspath(each) for each in (path, *more)]
    return Report.from_json(json.loads(output_of(["report", "--", *paths])))


def diff(
    a: Location,
    b: Location,
    *,
    tolerance: float | None = None,
    rename: Mapping[str, str] | None = None,
) -> Diff:
    """Compare two checkpoints or two runs. It raises as `report` does.

    Args:
        tolerance: A relative change that counts as rounding, such as 0.004.
        rename: Parts of names in `a`, each with what it is called in `b`.
    """
    options = [f"--rename={old}={new}" for old, new in (rename or {}).items()]
    options += [] if tolerance is None else [f"--tolerance={tolerance}"]
    paths = [os.fspath(a), os.fspath(b)]
    return Diff.from_json(json.loads(output_of(["diff", "--json", *options, "--", *paths])))
