"""Writes checkpoints and logs in one of the many ways that people do."""

import csv
import json
from pathlib import Path
from random import Random
from typing import Any

import torch
from safetensors.torch import save_file
from torch.utils.tensorboard import SummaryWriter

from recipe import Recipe

State = dict[str, Any]
Record = dict[str, float]

ROLES = ("model", "optimizer", "scheduler", "scaler", "rng", "ema", "step", "loss")
KEYS = (
    "model optimizer scheduler scaler rng_state ema step loss",
    "model_state_dict optimizer_state_dict scheduler_state_dict scaler_state_dict "
    "torch_rng_state ema_state_dict global_step loss",
    "state_dict optimizer lr_scheduler grad_scaler rng state_dict_ema iteration train_loss",
    "net opt sched amp_scaler random_state model_ema step loss",
)
STEMS = ("step_{step}", "ckpt-{step:06}", "checkpoint_{step}", "model-{step}", "iter_{step:07}")
EPOCH_STEMS = ("epoch_{epoch}", "model_epoch{epoch:02}")
COLUMNS = ("step", "loss", "rate", "gradient", "held_out")
HEADERS = (
    "step loss lr grad_norm val_loss",
    "step train/loss train/lr train/grad_norm eval/loss",
    "iteration train_loss learning_rate gradient_norm valid_loss",
    "global_step Loss/train LearningRate GradNorm Loss/val",
)


class Output:
    def __init__(self, recipe: Recipe, folder: Path) -> None:
        rng = Random(recipe.seed)
        self.recipe, self.folder = recipe, folder
        self.keys = dict(zip(ROLES, rng.choice(KEYS).split(), strict=True))
        self.headers = dict(zip(COLUMNS, rng.choice(HEADERS).split(), strict=True))
        evenly = recipe.steps == recipe.saves[0] * len(recipe.saves)
        self.by_epoch = evenly and rng.random() < 0.25
        self.stem = rng.choice(EPOCH_STEMS if self.by_epoch else STEMS)
        self.extension = rng.choice([".pt", ".pth", ".ckpt"])
        self.prefix = rng.choice(["", "", "", "module.", "_orig_mod."])
        self.log_name = rng.choice(["metrics", "log", "history"])
        self.columns = ["step", "loss", *(c for c in COLUMNS[2:] if rng.random() < 0.7)]
        self.files: dict[int, list[Path]] = {}
        folder.mkdir(parents=True, exist_ok=True)

    def save(self, step: int, state: State, suffix: str = "") -> None:
        recipe, epoch = self.recipe, step // self.recipe.saves[0]
        path = self.folder / (self.stem.format(step=step, epoch=epoch) + suffix)
        weights = {self.prefix + name: value for name, value in state["model"].items()}
        if recipe.contents == "safetensors":
            path = path.with_suffix(".safetensors")
            save_file(weights, path)
        else:
            path = path.with_suffix(self.extension)
            saved = {self.keys.get(role, role): value for role, value in state.items()}
            saved[self.keys["model"]] = weights
            if not recipe.stores_loss:
                del saved[self.keys["loss"]]
            if self.by_epoch:
                saved["epoch"] = epoch
                if recipe.log is None:
                    del saved[self.keys["step"]]
            torch.save(saved if recipe.contents == "full" else weights, path)
        self.files.setdefault(step, []).append(path)

    def keep_only(self, steps: list[int]) -> None:
        for step in set(self.files) - set(steps):
            for path in self.files.pop(step):
                path.unlink()

    def write_log(self, records: list[Record]) -> None:
        names = {column: self.headers[column] for column in self.columns}
        rows = [{names[c]: value for c, value in r.items() if c in names} for r in records]
        if self.recipe.log == "jsonl":
            lines = "".join(json.dumps(row) + "\n" for row in rows)
            (self.folder / f"{self.log_name}.jsonl").write_text(lines)
        elif self.recipe.log == "csv":
            with (self.folder / f"{self.log_name}.csv").open("w", newline="") as file:
                table = csv.DictWriter(file, list(names.values()))
                table.writeheader()
                table.writerows(rows)
        elif self.recipe.log == "tensorboard":
            with SummaryWriter(self.folder / "logs", max_queue=10_000) as events:
                for row in rows:
                    step = row.pop(names["step"])
                    for tag, value in row.items():
                        events.add_scalar(tag, value, step)
