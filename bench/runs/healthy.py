"""Plain loops with no bug, most of which look as if they had one."""

import copy
from pathlib import Path
from random import Random

import torch
from torch import nn
from torch.nn.functional import softplus
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from faults import onset_step, restart_step, show_loss
from loop import Loop
from nets import FEATURES, Mixture, dense
from output import Record, State
from recipe import LOGS, Recipe
from tasks import LANGUAGE_NETS
from truth import Truth, require, smoothed


def ordinary(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    return Loop(recipe, folder).finish_healthy()


def long_warm_up(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.schedule = "none"
    loop, length = Loop(recipe, folder), rng.uniform(0.4, 1) * recipe.steps
    loop.boost = lambda step: min(1, (step + 1) / length)
    return loop.finish_healthy()


def restarts_by_design(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.schedule = rng.choice(["restarts", "restarts", "cyclic"])
    return Loop(recipe, folder).finish_healthy()


def rate_raised(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.schedule, recipe.contents = "none", "full"
    show_loss(rng, recipe)
    loop, at, low = Loop(recipe, folder), restart_step(rng, recipe), rng.uniform(0.05, 0.2)
    loop.boost = lambda step: low if step < at else 1
    return loop.finish_healthy()


def unfreezing(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    loop = Loop(recipe, folder)
    for layer in list(loop.model.children())[:-1]:
        layer.requires_grad_(False)
    loop.train(rng.choice(recipe.saves[: len(recipe.saves) * 2 // 3]))
    loop.model.requires_grad_(True)
    return loop.finish_healthy()


def accumulation(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """The stored step counts batches, so it runs ahead of the optimizer's count."""
    recipe.accumulation, recipe.batch, recipe.log = rng.choice([2, 4]), 8, None
    recipe.saves, recipe.contents = [step // 2 for step in recipe.saves], "full"
    loop = Loop(recipe, folder)
    loop.on_save = lambda state: {**state, "step": state["step"] * recipe.accumulation}
    return loop.finish_healthy()


def skipped_steps(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """Gradients pass through fp16, so the scaler finds its limit again and again."""
    recipe.contents = "full"
    loop = Loop(recipe, folder)
    loop.scaler = torch.GradScaler("cpu", 2.0**24, growth_interval=rng.choice([10, 25, 50]))
    loop.on_output = lambda output: output.half().float()
    return loop.finish_healthy()


def noisy_loss(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.batch, recipe.rate_factor = rng.choice([2, 4]), recipe.rate_factor / 2
    show_loss(rng, recipe)
    return Loop(recipe, folder).finish_healthy()


def bad_batch(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.log, recipe.log_every, recipe.clip = rng.choice(LOGS), 1, True
    loop, at = Loop(recipe, folder), onset_step(rng, recipe)
    loop.on_batch = lambda batch: (batch[0], batch[1].roll(int(loop.step == at), 0))
    return loop.finish_healthy()


def negative_loss(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.net, recipe.clip, recipe.batch = "density", True, 64
    show_loss(rng, recipe)
    loop = Loop(recipe, folder)
    truth = loop.finish_healthy()
    require(smoothed(loop.losses)[-1] < 0, "the loss stayed positive")
    return truth


def memorising(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """The training loss falls towards zero while the held-out loss climbs."""
    recipe.examples = 64
    show_loss(rng, recipe)
    return Loop(recipe, folder).finish_healthy()


def unused_tokens(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.net, recipe.spare_tokens = rng.choice(LANGUAGE_NETS), rng.choice([16, 64, 160])
    return Loop(recipe, folder).finish_healthy()


def averaged_copy(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.contents = "full"
    loop, decay = Loop(recipe, folder), rng.choice([0.9, 0.99, 0.999])
    average = AveragedModel(loop.model, multi_avg_fn=get_ema_multi_avg_fn(decay))
    loop.on_save = lambda state: {**state, "ema": average.module.state_dict()}
    while loop.step < recipe.steps:
        average.update_parameters(loop.model)
        loop.train(loop.step + 1)
    return loop.finish_healthy()


def resumed(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """The job dies between two saves, and logs the lost steps again."""
    loop, at = Loop(recipe, folder), restart_step(rng, recipe)
    loop.train(at)
    state = copy.deepcopy(loop.state())
    loop.train(at + recipe.saves[0] // 2)
    del loop.losses[at:]
    loop.model = loop.task.model(recipe.seed + 1)
    loop.new_optimizer()
    loop.model.load_state_dict(state["model"])
    loop.optimizer.load_state_dict(state["optimizer"])
    if loop.scheduler:
        loop.scheduler.load_state_dict(state["scheduler"])
    return loop.finish_healthy()


def cast_for_saving(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    loop, dtype = Loop(recipe, folder), rng.choice([torch.bfloat16, torch.float16])
    loop.on_save = lambda state: {
        **state,
        "model": copy.deepcopy(loop.model).to(dtype).state_dict(),
    }
    return loop.finish_healthy()


def spaced_saves(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.saves = rng.choice([[2**i for i in range(9)], [1, 2, 5, 10, 20, 50, 100, 200]])
    recipe.keep = len(recipe.saves)
    return Loop(recipe, folder).finish_healthy()


def replicas(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    loop, suffix = Loop(recipe, folder), rng.choice(["_rank{}", "-rank-{}", "_rank_{:02}"])
    loop.suffixes = [suffix.format(rank) for rank in range(rng.choice([2, 4]))]
    return loop.finish_healthy()


def balanced_experts(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.net = "mixture"
    loop = Loop(recipe, folder)
    truth = loop.finish_healthy()
    assert isinstance(loop.model, Mixture)
    loop.model(loop.task.x)
    require(loop.model.load.min() > 0.02, "an expert fell out of use")
    return truth


class AdversarialLoop(Loop):
    """Neither loss falls: each net undoes the other's progress."""

    def __init__(self, recipe: Recipe, folder: Path) -> None:
        super().__init__(recipe, folder)
        rng = Random(recipe.seed)
        self.generator, self.critic = dense(rng, FEATURES, 8), dense(rng, 1)
        self.model = nn.ModuleDict({"generator": self.generator, "discriminator": self.critic})
        self.optimizer, self.critic_optimizer = (
            torch.optim.Adam(net.parameters(), recipe.rate / 4, (0.5, 0.999), fused=True)
            for net in (self.generator, self.critic)
        )

    def update(self) -> Record:
        real, fake = self.task.batch(32)[0], self.generator(torch.randn(32, 8))
        self.critic.zero_grad()
        (softplus(-self.critic(real)) + softplus(self.critic(fake.detach()))).mean().backward()
        self.critic_optimizer.step()
        self.generator.zero_grad()
        loss = softplus(-self.critic(fake)).mean()
        loss.backward()
        self.optimizer.step()
        return {"loss": loss.item()}

    def held_out_loss(self) -> float:
        return softplus(-self.critic(self.task.held_out[0])).mean().item()

    def state(self) -> State:
        return {**super().state(), "optimizer_d": self.critic_optimizer.state_dict()}


def adversarial(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.net, recipe.optimizer, recipe.schedule = "dense", "adam", "none"
    loop = AdversarialLoop(recipe, folder)
    truth = loop.finish(Truth())
    require(max(smoothed(loop.losses)) < 3, "the discriminator won")
    return truth


HEALTHY = (
    *(ordinary, ordinary, ordinary, long_warm_up, restarts_by_design, restarts_by_design),
    *(rate_raised, unfreezing, accumulation, skipped_steps, noisy_loss, bad_batch, negative_loss),
    *(memorising, unused_tokens, averaged_copy, resumed, cast_for_saving, spaced_saves, replicas),
    *(balanced_experts, adversarial),
)
