"""Measuring a run on many machines."""

import json
import os
import warnings
from concurrent.futures import Executor
from pathlib import Path

from .engine import output_of
from .reports import Location
from .results import Report


def _scan_part(location: str, part: str, cache: str) -> None:
    output_of(["scan", f"--part={part}", f"--cache={cache}", "--", location])


def scan(
    path: Location, *, executor: Executor, parts: int = 16, cache: Location | None = None
) -> Report:
    """Measure a run in parts on an executor, and judge it here. It raises as `report` does.

    Args:
        executor: Such as Dask's `client.get_executor()`. Its workers need ckptscope and Node, and
            must see the run and the cache under the same paths as this process.
        cache: A folder that all of them share. Without it, the one that serving uses.
    """
    location = os.fspath(path)
    location = location if "://" in location else os.path.abspath(location)
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ckptscope"
    folder = os.path.abspath(usual if cache is None else cache)
    futures = [executor.submit(_scan_part, location, f"{i}/{parts}", folder) for i in range(parts)]
    failures = []
    for future in futures:
        try:
            future.result()
        except Exception as error:
            failures.append(error)
    if failures:
        # The report measures what they left out, and raises if the trouble lasts.
        message = f"{len(failures)} of {parts} parts failed, and are measured here: {failures[0]!r}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return Report.from_json(json.loads(output_of(["report", f"--cache={folder}", "--", location])))
