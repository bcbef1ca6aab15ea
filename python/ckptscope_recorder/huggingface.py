"""The flight recorder as a callback for the Hugging Face Trainer."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from torch import nn
from torch.optim import Optimizer
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from .flight.watching import watch

if TYPE_CHECKING:
    from .flight.watcher import Watcher


class WatchCallback(TrainerCallback):
    """Takes the options of `watch`. `out` is the Trainer's `output_dir` by default."""

    def __init__(self, out: str | os.PathLike[str] | None = None, **options: int) -> None:
        self.out = out
        self.options = options
        self.watcher: Watcher | None = None

    def on_train_begin(
        self,
        args: TrainingArguments,
        state: TrainerState,
        control: TrainerControl,
        *,
        model: nn.Module,
        optimizer: Optimizer,
        **_: object,
    ) -> None:
        out = self.out or args.output_dir
        self.watcher = watch(model, optimizer, out, step=state.global_step, **self.options)

    def on_train_end(self, *_: object, **__: object) -> None:
        if self.watcher:
            self.watcher.close()
