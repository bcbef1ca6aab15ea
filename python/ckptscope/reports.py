"""Asking the engine about files."""

import json
import os
from typing import TypeAlias

from .engine import output_of
from .results import Report

Location: TypeAlias = str | os.PathLike[str]


def report(path: Location, *more: Location) -> Report:
    """Measure and judge checkpoints: files, folders or URLs.

    Raises:
        CkptscopeError: There is nothing to read at a path.
        NodeNotFoundError: Node is not installed.
    """
    paths = [os.fspath(each) for each in (path, *more)]
    return Report.from_json(json.loads(output_of(["report", "--", *paths])))
