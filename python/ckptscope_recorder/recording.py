"""The `record` block."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from torch import nn

from .common import log
from .document import write
from .internals import uncompiled
from .recorder import Recorder

DEFAULT_BUDGET_BYTES = 64 * 2**20
DEFAULT_MAX_NODES = 50_000


@contextmanager
def record(
    model: nn.Module,
    path: str | os.PathLike[str],
    *,
    budget_bytes: int = DEFAULT_BUDGET_BYTES,
    step: int | None = None,
    trace: bool = True,
    max_nodes: int = DEFAULT_MAX_NODES,
) -> Iterator[None]:
    """Record the block's forward and backward passes, and write them to `path`.

    Args:
        model: The module whose paths name the nodes.
        path: The file to write. Its folder is created.
        budget_bytes: The most bytes of tensor values to keep, in memory and in the file.
        step: The training step, which orders recordings on the timeline.
        trace: After a failure, whether a copy of the model may run on the meta device to
            find what remained.
        max_nodes: Past this many nodes, the next call of the model starts the graph afresh,
            or ends the recording if it already holds a NaN or a failure.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"record() needs a torch.nn.Module, not {type(model).__name__}")
    if budget_bytes < 0 or (step is not None and step < 0):
        raise ValueError("budget_bytes and step cannot be negative")
    target = Path(path).absolute()
    target.parent.mkdir(parents=True, exist_ok=True)
    # torch.compile wraps the model, and the wrapper is no part of its paths.
    recorder = Recorder(uncompiled(model), int(budget_bytes), max_nodes)
    try:
        with recorder.watching():
            yield
    except BaseException as error:
        with recorder.bookkeeping():
            recorder.fail(error)
        raise
    finally:
        try:
            recorder.add_remaining(trace)
            write(recorder, target, None if step is None else int(step))
        except Exception as error:
            # Raising here would replace the block's own exception, or stop a healthy run.
            log.error("ckptscope could not write %s: %s", target, error)
