"""The `watch` function."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from torch import nn
from torch.optim import Optimizer

from ..internals import has_compiler
from ..recording import DEFAULT_BUDGET_BYTES

if TYPE_CHECKING:
    from .watcher import Watcher

active: list[Watcher] = []


def leave_to_parent() -> None:
    """A forked data loader inherits the watcher, and must not write its files."""
    for watcher in active:
        watcher.fuse.blown = watcher.logging.blown = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=leave_to_parent)


def watch(
    model: nn.Module,
    optimizer: Optimizer,
    out: str | os.PathLike[str],
    *,
    step: int | None = None,
    every: int = 100,
    max_recordings: int = 3,
    budget_bytes: int = DEFAULT_BUDGET_BYTES,
) -> Watcher:
    """Watch a training loop from now on, and record the step at which it goes wrong.

    When the loss or a gradient is not finite, or the loss spikes, that step is run again under the
    recorder before the optimizer takes it. A process has one watcher: a new one closes the last.

    Args:
        model: The model, compiled and wrapped in DDP or not.
        optimizer: Its optimizer.
        out: The run's folder. Files go into `ckptscope` inside it.
        step: How many steps the run has taken. By default the optimizer's own count, or 0.
        every: The layers are logged on every so many steps, and never if this is 0.
        max_recordings: The most recordings of non-finite steps, and as many of spikes.
        budget_bytes: The most bytes of tensor values in a recording.
    """
    if not has_compiler("set_stance"):
        raise RuntimeError("watch() needs PyTorch 2.6 or later")
    if not isinstance(model, nn.Module) or not isinstance(optimizer, Optimizer):
        raise TypeError("watch() needs a torch.nn.Module and a torch.optim.Optimizer")
    if min(every, max_recordings, budget_bytes, step or 0) < 0:
        raise ValueError("step, every, max_recordings and budget_bytes cannot be negative")
    # Imported late, as `record` also works with releases of PyTorch in which these fail to load.
    from .taps import bare
    from .watcher import Watcher, innermost

    while active:
        active.pop().close()
    watcher = Watcher(
        bare(model),
        innermost(optimizer),
        Path(out).absolute() / "ckptscope",
        step=step,
        every=every,
        max_recordings=max_recordings,
        budget_bytes=budget_bytes,
    )
    active.append(watcher)
    return watcher
