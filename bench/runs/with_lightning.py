"""Runs of PyTorch Lightning, which keeps the best few checkpoints or all of them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import pytorch_lightning as lightning
from torch import Tensor
from torch.utils.data import DataLoader, TensorDataset

from faults import restart_step
from recipe import Recipe
from tasks import Batch, Task
from truth import Truth, require_blow, require_learning


class Module(lightning.LightningModule):
    def __init__(self, rng: Random, recipe: Recipe, folder: Path) -> None:
        super().__init__()
        recipe.framework, recipe.contents = "lightning", "full"
        recipe.log = rng.choice(["csv", "tensorboard"])
        recipe.saves = list(range(25, 25 * rng.randint(6, 9) + 1, 25))
        recipe.keep = rng.choice([3, len(recipe.saves)])
        self.recipe, self.folder = recipe, folder
        self.task = Task(recipe.net, recipe.seed)
        self.net = self.task.model(recipe.seed)
        self.separator = rng.choice("_/")
        self.losses: list[float] = []
        self.on_batch: Callable[[Batch], Batch] = lambda batch: batch

    def training_step(self, batch: Batch) -> Tensor:
        x, y = self.on_batch(batch)
        loss = self.task.loss(self.net(x), y)
        self.log(f"train{self.separator}loss", loss)
        self.losses.append(loss.item())
        return loss

    def validation_step(self, batch: Batch) -> None:
        loss = self.task.loss(self.net(batch[0]), batch[1])
        self.log(f"val{self.separator}loss", loss, batch_size=len(batch[0]))

    def configure_optimizers(self) -> dict[str, Any]:
        optimizer = self.recipe.new_optimizer(self.parameters())
        scheduler = self.recipe.new_scheduler(optimizer)
        stepped = {"lr_scheduler": {"scheduler": scheduler, "interval": "step"}}
        return {"optimizer": optimizer, **(stepped if scheduler else {})}

    def fit(self) -> None:
        recipe, loggers = self.recipe, lightning.loggers
        saver = lightning.callbacks.ModelCheckpoint(
            monitor=f"val{self.separator}loss",
            save_top_k=recipe.keep,
            save_last=recipe.seed % 2 == 0,
        )
        logger = loggers.CSVLogger if recipe.log == "csv" else loggers.TensorBoardLogger
        trainer = lightning.Trainer(
            accelerator="cpu",
            max_epochs=len(recipe.saves),
            logger=logger(self.folder),
            log_every_n_steps=recipe.log_every,
            callbacks=[saver, lightning.callbacks.LearningRateMonitor()],
            num_sanity_val_steps=0,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        held_out = DataLoader(TensorDataset(*self.task.held_out), batch_size=64)
        trainer.fit(self, Batches(self.task, recipe), held_out)


class Batches:
    """An epoch of fresh batches."""

    def __init__(self, task: Task, recipe: Recipe) -> None:
        self.task, self.recipe = task, recipe

    def __len__(self) -> int:
        return self.recipe.saves[0]

    def __iter__(self) -> Iterator[Batch]:
        return (self.task.batch(self.recipe.batch) for _ in range(len(self)))


def lightning_collapses(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """Where only the best checkpoints are kept, the log alone may show it."""
    recipe.schedule, recipe.optimizer = "none", rng.choice(["adam", "adamw"])
    module = Module(rng, recipe, folder)
    at, rate = rng.randint(80, recipe.steps - 40), recipe.rate * 10 ** rng.uniform(2, 3)

    def raise_rate(batch: Batch) -> Batch:
        if module.global_step == at:
            for group in module.trainer.optimizers[0].param_groups:
                group["lr"] = rate
        return batch

    module.on_batch = raise_rate
    module.fit()
    return Truth("diverged", at, require_blow(module.losses))


def lightning_labels_misaligned(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    module = Module(rng, recipe, folder)
    at = rng.randint(80, recipe.steps - 40)
    module.on_batch = lambda batch: (batch[0], batch[1].roll(int(module.global_step >= at), 0))
    module.fit()
    return Truth("diverged", at, require_blow(module.losses))


def lightning_optimizer_lost(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.optimizer = rng.choice(["adam", "adamw"])
    module = Module(rng, recipe, folder)
    recipe.keep = len(recipe.saves)
    at = restart_step(rng, recipe)

    def forget(batch: Batch) -> Batch:
        if module.global_step == at:
            module.trainer.optimizers[0].state.clear()
        return batch

    module.on_batch = forget
    module.fit()
    return Truth("optimizer-reset", at)


def lightning_ordinary(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    module = Module(rng, recipe, folder)
    module.fit()
    require_learning(module.losses)
    return Truth()


FAULTS = (
    *(lightning_collapses, lightning_collapses),
    *(lightning_labels_misaligned, lightning_optimizer_lost),
)
HEALTHY = (lightning_ordinary,) * 4
