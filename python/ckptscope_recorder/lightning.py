"""The flight recorder as a callback for Lightning."""

from __future__ import annotations

import os
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

from .common import replaced
from .flight.watching import watch

# Lightning comes as two packages, and each refuses the other's classes.
if "lightning" not in sys.modules and (
    "pytorch_lightning" in sys.modules or not find_spec("lightning")
):
    from pytorch_lightning import Callback, LightningModule, Trainer
else:
    from lightning.pytorch import Callback, LightningModule, Trainer

if TYPE_CHECKING:
    from .flight.watcher import Watcher


class WatchCallback(Callback):
    """Takes the options of `watch`, and watches the first optimizer.

    By default `out` is the folder that holds the Trainer's checkpoints and logs.
    """

    def __init__(self, out: str | os.PathLike[str] | None = None, **options: int) -> None:
        self.out = out
        self.options = options
        self.watcher: Watcher | None = None

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        out = self.out or trainer.log_dir or trainer.default_root_dir
        watcher = self.watcher = watch(module, trainer.optimizers[0], out, **self.options)
        if not module.automatic_optimization:  # Its training step would update the weights again.
            return

        def again(*args: object, **kwargs: object) -> object:
            unlogged = replaced(module, "log", lambda *_, **__: None)
            with unlogged, trainer.precision_plugin.train_step_context():
                return module.training_step(*args, **kwargs)

        # The strategy's method lies outside autocast, DDP and the compiler.
        original = trainer.strategy.training_step

        def training_step(*args: object, **kwargs: object) -> object:
            return watcher.taps.call(original, again, args, kwargs)

        watcher.installed.enter_context(replaced(trainer.strategy, "training_step", training_step))

    def on_train_batch_start(self, trainer: Trainer, *_: object) -> None:
        if self.watcher:
            self.watcher.step = trainer.global_step

    def on_train_end(self, *_: object) -> None:
        if self.watcher:
            self.watcher.close()
        self.watcher = None  # The callback is pickled for spawned ranks.

    on_exception = on_train_end
