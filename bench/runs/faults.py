"""Plain loops with a bug. Each gives the finding that it deserves, or asks to be drawn again."""

import copy
import math
from itertools import pairwise
from pathlib import Path
from random import Random

import torch
from torch import Tensor, nn

from loop import Loop
from nets import Mixture
from recipe import COUNTING_OPTIMIZERS, LOGS, SCHEDULES, Recipe
from truth import Truth, blow_step, require, require_blow, require_learning


def restart_step(rng: Random, recipe: Recipe) -> int:
    """A kept checkpoint in the later part of the run, and not the last."""
    return rng.choice([step for step in recipe.kept[:-1] if step > 0.4 * recipe.steps])


def onset_step(rng: Random, recipe: Recipe) -> int:
    """Any step late enough for something to have been learnt, with a kept checkpoint before it."""
    first = max(recipe.kept[0], int(0.35 * recipe.steps))
    return rng.randint(first, max(first, recipe.steps - 40))


def show_loss(rng: Random, recipe: Recipe) -> None:
    if not recipe.shows_loss:
        recipe.log = rng.choice(LOGS)


def linear_layers(model: nn.Module) -> list[nn.Linear]:
    return [layer for layer in model.modules() if isinstance(layer, nn.Linear)]


def raise_rate(rng: Random, recipe: Recipe, folder: Path) -> tuple[Loop, Truth]:
    recipe.schedule = rng.choice(["none", "constant"])
    recipe.optimizer = rng.choice(["adam", "adamw", "rmsprop", "sgd"])
    loop, at = Loop(recipe, folder), onset_step(rng, recipe)
    factor, ramp = 10 ** rng.uniform(1.8, 3), rng.choice([1, 1, 30])
    loop.train(at)
    before = loop.weights()
    loop.boost = lambda step: factor ** min(1, (step + 1 - at) / ramp)
    loop.train(min(step for step in recipe.saves if step >= min(at + 40, recipe.steps)))
    moved = (loop.weights() - before).norm() / before.norm()
    require(recipe.shows_loss or moved > 10, "nothing in the files could show it")
    return loop, Truth("diverged", at)


def rate_too_high(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    loop, truth = raise_rate(rng, recipe, folder)
    loop.finish(truth).blow_step = require_blow(loop.losses)
    return truth


def diverged_then_nan(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    loop, truth = raise_rate(rng, recipe, folder)
    require(loop.step < recipe.steps, "no checkpoint is left for the NaN")
    loop.train(recipe.steps - 5)
    truth.blow_step = require_blow(loop.losses)
    loop.on_output = lambda output: output / 0
    return loop.finish(truth)


def labels_misaligned(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    show_loss(rng, recipe)
    loop, at = Loop(recipe, folder), onset_step(rng, recipe)
    loop.train(at)
    loop.on_batch = lambda batch: (batch[0], batch[1].roll(1, 0))
    loop.finish(Truth())
    return Truth("diverged", at, require_blow(loop.losses))


def before_the_blow(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """A warm-up towards too high a rate, as its folder stood before the loss showed it."""
    recipe.net, recipe.schedule, recipe.clip = "transformer", "none", False
    recipe.optimizer, recipe.batch = rng.choice(["adam", "adamw"]), 16
    recipe.weight_decay = min(recipe.weight_decay, 0.01)
    interval = rng.choice([20, 25, 30, 40])
    recipe.saves, recipe.keep = list(range(interval, 600, interval)), 30
    loop, power, span = Loop(recipe, folder), rng.choice([1, 2, 2]), rng.uniform(300, 500)
    loop.boost = lambda step: 0.5 + 100 * (step / span) ** power
    norms: list[Tensor] = []
    while loop.step < recipe.steps and (not loop.losses or blow_step(loop.losses) is None):
        loop.train(loop.step + interval)
        norms.append(torch.stack([layer.weight.norm() for layer in linear_layers(loop.model)]))
    blow = require_blow(loop.losses)
    best = min(sum(loop.losses[step - 10 : step]) for step in recipe.saves[: len(norms)])
    well = [s for s in recipe.saves if s < blow and sum(loop.losses[s - 10 : s]) < 1.25 * best]
    recipe.saves = [step for step in recipe.saves if step <= max(well, default=0)]
    require(len(recipe.saves) >= 4, "the loss suffered too soon")
    norms = norms[: len(recipe.saves)]
    first, second, third = (after - before for before, after in pairwise(norms[-4:]))
    growing = (first < second) & (second < third) & (norms[-1] > 2 * norms[0])
    require(growing.any(), "no weight grew faster and faster")
    loop.output.keep_only(recipe.saves)
    loop.output.write_log([record for record in loop.records if record["step"] <= recipe.steps])
    return Truth("growth", None, blow)


def nan_loss(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    show_loss(rng, recipe)
    loop, at = Loop(recipe, folder), onset_step(rng, recipe)
    loop.train(at)
    loop.on_output = lambda output: output.log()
    loop.finish(Truth())
    require(math.isnan(loop.losses[-1]), "the loss is finite")
    return Truth("non-finite-loss", at, at + 1)


def optimizer_not_loaded(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.contents, recipe.optimizer = "full", rng.choice(COUNTING_OPTIMIZERS)
    loop, at = Loop(recipe, folder), restart_step(rng, recipe)
    loop.train(at)
    loop.optimizer.state.clear()
    return loop.finish(Truth("optimizer-reset", at))


def scheduler_not_loaded(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.contents, recipe.schedule = "full", rng.choice(SCHEDULES[1:])
    loop, at = Loop(recipe, folder), restart_step(rng, recipe)
    loop.train(at)
    moments = loop.optimizer.state
    loop.new_optimizer()
    loop.optimizer.state = moments
    return loop.finish(Truth("schedule-reset", at))


def weights_not_loaded(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    loop, at = Loop(recipe, folder), restart_step(rng, recipe)
    same_seed = recipe.keep == len(recipe.saves) and rng.random() < 0.5
    loop.train(at)
    require_learning(loop.losses)
    loop.model.load_state_dict(loop.task.model(recipe.seed + (not same_seed)).state_dict())
    return loop.finish(Truth("weights-reset", at))


def old_weights_loaded(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """The job resumes from the checkpoint that sorts last as text, and keeps its step count."""
    recipe.keep = len(recipe.saves)
    require(recipe.keep >= 6, "too few checkpoints to go back over")
    loop, at = Loop(recipe, folder), rng.choice(recipe.saves[recipe.keep * 2 // 3 : -1])
    loop.train(rng.choice(recipe.saves[: recipe.keep // 4]))
    old, batches = copy.deepcopy(loop.model.state_dict()), torch.get_rng_state()
    loop.train(at)
    loop.model.load_state_dict(old)
    if rng.random() < 0.5:
        torch.set_rng_state(batches)
    return loop.finish(Truth("weights-reset", at))


def state_left_out(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.contents = "full"
    loop, at = Loop(recipe, folder), restart_step(rng, recipe)
    loop.train(at)
    lost = rng.choice([role for role in ("optimizer", "scheduler", "rng") if role in loop.state()])
    loop.on_save = lambda state: {role: part for role, part in state.items() if role != lost}
    return loop.finish(Truth("missing-state", at))


def left_in_eval(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.net = "convolutional"
    loop, at = Loop(recipe, folder), restart_step(rng, recipe)
    require(at > recipe.kept[0], "no kept checkpoint shows the statistics moving")
    loop.train(at)
    loop.model.eval()
    return loop.finish(Truth("stalled", at))


def scale_collapses(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """The square root of zero has no finite gradient, so the scaler skips every step."""
    recipe.schedule = rng.choice(["none", "constant", "step"])
    loop, at = Loop(recipe, folder), restart_step(rng, recipe) - rng.randrange(8)
    loop.scaler = torch.GradScaler("cpu")
    loop.train(at)
    loop.on_output = lambda output: output + (output - output).sqrt()
    loop.finish(Truth())
    require(loop.weights().isfinite().all(), "the weights are not finite")
    return Truth("stalled", at)


def stale_snapshot(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    loop, at = Loop(recipe, folder), rng.choice([0, restart_step(rng, recipe)])
    loop.train(at)
    snapshot = copy.deepcopy(loop.model.state_dict())
    loop.on_save = lambda state: {**state, "model": snapshot}
    return loop.finish(Truth("stalled", at))


def gradient_cut(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """Rounding has a gradient of zero, so the layers before it learn nothing."""
    recipe.optimizer = "adamw" if recipe.contents != "full" else rng.choice(["adam", "adamw"])
    recipe.weight_decay = rng.choice([0.01, 0.1])
    loop = Loop(recipe, folder)
    layer = next(loop.model.children())
    layer.register_forward_hook(lambda module, inputs, output: (output * 16).round() / 16)
    return loop.finish(Truth("no-gradient", 0))


def head_replaced_late(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """The optimizer holds the parameters of the head that was thrown away."""
    recipe.contents = "full"
    loop = Loop(recipe, folder)
    name, head = list(loop.model.named_children())[-1]
    loop.model.add_module(name, copy.deepcopy(head))
    return loop.finish(Truth("frozen", 0))


def trained_in_bf16(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.net = rng.choice(["dense", "convolutional", "transformer"])
    recipe.optimizer, recipe.rate_factor = "adamw", 10 ** rng.uniform(-2.7, -2)
    loop = Loop(recipe, folder)
    loop.model.bfloat16()
    loop.train(recipe.steps // 3)
    before = loop.weights()
    loop.train(loop.step + 1)
    require((loop.weights() == before).float().mean() > 0.8, "most updates survive")
    return loop.finish(Truth("lost-updates", 0))


def units_die(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """A burst of a high rate drives ReLU units below zero for every input."""
    recipe.net, recipe.schedule = rng.choice(["dense", "convolutional"]), "none"
    recipe.optimizer = rng.choice(["adam", "adamw", "rmsprop"])
    recipe.saves = [2 * step for step in recipe.saves]
    loop, at = Loop(recipe, folder), rng.randint(30, recipe.steps // 3)
    factor = rng.uniform(30, 120)
    loop.boost = lambda step: factor if at <= step < at + 20 else 1
    for step in (at + 40, recipe.steps):
        loop.train(step)
        require(loop.dead_share() > 0.55, "most units live")
    return loop.finish(Truth("dead-units", at))


def router_collapses(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """The balancing loss has the wrong sign."""
    recipe.net, recipe.optimizer = "mixture", rng.choice(["adam", "adamw"])
    recipe.schedule, recipe.rate_factor = rng.choice(["none", "constant"]), rng.uniform(3, 6)
    recipe.saves = [step * 3 // 2 for step in recipe.saves]
    loop = Loop(recipe, folder)
    assert isinstance(loop.model, Mixture)
    loop.balancing = -rng.uniform(0.3, 1)
    loop.train(recipe.steps // 2)
    load = torch.zeros_like(loop.model.load)
    while loop.step < recipe.steps:
        loop.train(loop.step + 1)
        load += loop.model.load
    require((load == 0).float().mean() >= 0.25, "the experts are all in use")
    return loop.finish(Truth("dead-units", 0))


def gradients_not_shared(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """Each rank calls the module inside its wrapper, and so learns from its own batches alone."""
    recipe.saves = [step // 2 for step in recipe.saves]
    suffix = rng.choice(["_rank{}", "-rank-{}", "_rank_{:02}"])
    for rank in range(2):
        loop = Loop(recipe, folder)
        loop.suffixes = [suffix.format(rank)]
        torch.manual_seed(recipe.seed + rank)
        loop.train()
    return loop.finish(Truth("replica-mismatch", 0))


FAULTS = (
    *(rate_too_high, rate_too_high, diverged_then_nan, labels_misaligned, nan_loss),
    *(before_the_blow, before_the_blow, optimizer_not_loaded, scheduler_not_loaded),
    *(weights_not_loaded, old_weights_loaded, state_left_out, left_in_eval, scale_collapses),
    *(stale_snapshot, gradient_cut, head_replaced_late, trained_in_bf16, units_die),
    *(router_collapses, gradients_not_shared),
)
