"""The settings of a sound run, drawn at random. A scenario then changes what it needs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

from torch import Tensor, optim
from torch.optim import lr_scheduler

from tasks import COMMON_NETS, LANGUAGE_NETS

COUNTING_OPTIMIZERS = ("adam", "adamw", "rmsprop", "adafactor")
RATES = {"adam": 4e-3, "adamw": 4e-3, "rmsprop": 2e-3, "adafactor": 2e-2, "sgd": 4e-2}
SCHEDULES = ("none", "constant", "cosine", "linear", "step", "one-cycle")
LOGS = ("csv", "jsonl", "tensorboard")


@dataclass
class Recipe:
    seed: int
    net: str
    optimizer: str
    rate_factor: float
    weight_decay: float
    schedule: str
    batch: int
    clip: bool
    # The steps at which a checkpoint is written. The last one ends the run.
    saves: list[int]
    keep: int
    # "full" holds the training state; "weights" and "safetensors" the model alone.
    contents: str
    stores_loss: bool
    log: str | None
    log_every: int
    framework: str = "loop"
    accumulation: int = 1
    examples: int = 4096
    spare_tokens: int = 0

    @staticmethod
    def draw(rng: Random) -> "Recipe":
        count = rng.choice([3, 4, 5, 6, 8, 8, 10, 12, 16, 20, 30])
        interval = 5 * max(2, round(rng.uniform(180, 300) / count / 5))
        return Recipe(
            seed=rng.getrandbits(31),
            net=rng.choice([*COMMON_NETS, *COMMON_NETS, "dense"]),
            optimizer=rng.choice(["adam", "adamw", "adamw", "adamw", "sgd", "sgd", *RATES]),
            rate_factor=2 ** rng.uniform(-1, 1),
            weight_decay=rng.choice([0, 0.01, 0.1]),
            schedule=rng.choice(SCHEDULES),
            batch=rng.choice([16, 32]),
            clip=rng.random() < 0.4,
            saves=[interval * (i + 1) for i in range(count)],
            keep=min(count, rng.choice([3, 5, 30, 30, 30])),
            contents=rng.choice(["full", "full", "full", "weights", "safetensors"]),
            stores_loss=rng.random() < 0.6,
            log=rng.choice([None, *LOGS]),
            log_every=rng.choice([1, 2, 5, 10]),
        )

    @property
    def steps(self) -> int:
        return self.saves[-1]

    @property
    def kept(self) -> list[int]:
        return self.saves[-self.keep :]

    @property
    def shows_loss(self) -> bool:
        return self.log is not None or (self.contents == "full" and self.stores_loss)

    @property
    def rate(self) -> float:
        slow = self.optimizer == "sgd" and self.net in LANGUAGE_NETS
        return RATES[self.optimizer] * self.rate_factor * (5 if slow else 1)

    def new_optimizer(self, parameters: Iterable[Tensor]) -> optim.Optimizer:
        weights, rate, decay = list(parameters), self.rate, self.weight_decay
        match self.optimizer:
            case "adamw":
                groups: list[dict[str, object]] = [
                    {"params": [w for w in weights if w.ndim > 1]},
                    {"params": [w for w in weights if w.ndim <= 1], "weight_decay": 0.0},
                ]
                grouped = groups if self.seed % 2 else weights
                return optim.AdamW(grouped, rate, weight_decay=decay, fused=True)
            case "adam":
                return optim.Adam(weights, rate, fused=True)
            case "rmsprop":
                return optim.RMSprop(weights, rate)
            case "adafactor":
                return optim.Adafactor(weights, rate)
        return optim.SGD(weights, rate, momentum=0.9, weight_decay=decay / 200)

    def new_scheduler(self, optimizer: optim.Optimizer) -> lr_scheduler.LRScheduler | None:
        steps, warm_up = self.steps, self.steps // (4 + self.seed % 9)
        match self.schedule:
            case "none":
                return None
            case "step":
                return lr_scheduler.StepLR(optimizer, steps // 3 + 1, 0.2)
            case "one-cycle":
                peak = 2 * self.rate
                return lr_scheduler.OneCycleLR(optimizer, peak, steps + 1, cycle_momentum=False)
            case "restarts":
                period = steps // (3 + self.seed % 3)
                return lr_scheduler.CosineAnnealingWarmRestarts(optimizer, period, 1 + steps % 2)
            case "cyclic":
                low, high = self.rate / 20, self.rate
                return lr_scheduler.CyclicLR(optimizer, low, high, steps // 7, cycle_momentum=False)

        def share(step: int) -> float:
            done = max(0, step - warm_up) / (steps - warm_up)
            decay = {"cosine": (1 + math.cos(math.pi * done)) / 2, "linear": 1 - done}
            return min(1, (step + 1) / warm_up) * decay.get(self.schedule, 1)

        return lr_scheduler.LambdaLR(optimizer, share)
