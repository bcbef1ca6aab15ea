"""A plain training loop that a scenario can stop at any step, change, and set going again."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor, nn

from nets import Mixture
from output import Output, Record, State
from recipe import Recipe
from tasks import Batch, Task
from truth import Truth, require, require_learning


class Loop:
    def __init__(self, recipe: Recipe, folder: Path) -> None:
        self.recipe = recipe
        self.task = Task(recipe.net, recipe.seed, recipe.examples, recipe.spare_tokens)
        self.output = Output(recipe, folder)
        self.model = self.task.model(recipe.seed)
        self.new_optimizer()
        self.scaler = torch.GradScaler("cpu", enabled=False)
        self.losses: list[float] = []
        self.records: list[Record] = []
        self.suffixes = [""]
        self.balancing = 0.05
        # The places where a scenario steps in.
        self.boost: Callable[[int], float] = lambda step: 1
        self.on_batch: Callable[[Batch], Batch] = lambda batch: batch
        self.on_output: Callable[[Tensor], Tensor] = lambda output: output
        self.on_save: Callable[[State], State] = lambda state: state

    @property
    def step(self) -> int:
        return len(self.losses)

    def new_optimizer(self) -> None:
        self.optimizer = self.recipe.new_optimizer(self.model.parameters())
        self.scheduler = self.recipe.new_scheduler(self.optimizer)

    def loss_of(self, batch: Batch) -> Tensor:
        x, y = batch
        if x.is_floating_point():
            x = x.to(next(self.model.parameters()).dtype)
        loss = self.task.loss(self.on_output(self.model(x)), y)
        if isinstance(self.model, Mixture):
            return loss + self.balancing * (self.model.imbalance - 1)
        return loss

    def update(self) -> Record:
        recipe, total = self.recipe, 0.0
        self.model.zero_grad()
        for _ in range(recipe.accumulation):
            loss = self.loss_of(self.on_batch(self.task.batch(recipe.batch))) / recipe.accumulation
            self.scaler.scale(loss).backward()
            total += loss.item()
        self.scaler.unscale_(self.optimizer)
        weights = [w for w in self.model.parameters() if w.grad is not None]
        norm = nn.utils.get_total_norm([w.grad for w in weights if w.grad is not None])
        if recipe.clip:
            nn.utils.clip_grads_with_norm_(weights, 1.0, norm)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return {"loss": total, "gradient": norm.item()}

    def train(self, until: int | None = None) -> None:
        recipe = self.recipe
        while self.step < min(recipe.steps, recipe.steps if until is None else until):
            groups = self.optimizer.param_groups
            scheduled = groups[0]["lr"]
            rate = scheduled * self.boost(self.step)
            for group in groups:
                group["lr"] = rate
            record = self.update()
            self.losses.append(record["loss"])
            if self.step % recipe.log_every == 0 or self.step in recipe.saves:
                self.records.append({"step": self.step, "rate": rate, **record})
            for group in groups:
                group["lr"] = scheduled
            if self.scheduler:
                self.scheduler.step()
            if self.step in recipe.saves:
                self.records[-1]["held_out"] = self.held_out_loss()
                self.save()

    def held_out_loss(self) -> float:
        was_training = self.model.training
        self.model.eval()
        with torch.no_grad():
            loss = self.loss_of(self.task.held_out).item()
        self.model.train(was_training)
        return loss

    def state(self) -> State:
        # Some store the loss of the last batch, others the mean since the last save.
        span = 1 if self.recipe.seed % 3 == 0 else self.recipe.saves[0]
        state = {
            "model": self.model.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "step": self.step,
            "loss": fmean(self.losses[-span:]),
        }
        if self.scheduler:
            state["scheduler"] = self.scheduler.state_dict()
        if self.scaler.is_enabled():
            state["scaler"] = self.scaler.state_dict()
        if self.recipe.seed % 5 < 2:
            state["rng"] = torch.get_rng_state()
        return state

    def save(self) -> None:
        if self.step not in self.recipe.kept:
            return
        state = self.on_save(self.state())
        for group in state.get("optimizer", {}).get("param_groups", []):
            group["lr"] *= self.boost(self.step)
        for suffix in self.suffixes:
            self.output.save(self.step, state, suffix)

    def weights(self) -> Tensor:
        return torch.cat([w.detach().flatten().double() for w in self.model.parameters()])

    def dead_share(self) -> float:
        """The largest share of a ReLU layer's units that no example sets off."""
        x, shares = self.task.x[:1024], [0.0]
        if not isinstance(self.model, nn.Sequential) or not x.is_floating_point():
            return 0
        was_training = self.model.training
        with torch.no_grad():
            for layer in self.model.eval():
                x = layer(x)
                if isinstance(layer, nn.ReLU):
                    shares.append((x.transpose(0, 1).flatten(1).amax(1) == 0).float().mean().item())
        self.model.train(was_training)
        return max(shares)

    def finish(self, truth: Truth) -> Truth:
        self.train()
        self.output.write_log(self.records)
        return truth

    def finish_healthy(self) -> Truth:
        truth = self.finish(Truth())
        require_learning(self.losses)
        require(self.dead_share() < 0.4, "units died")
        return truth
