"""Runs of Hugging Face's Trainer on tiny language models, with and without a bug."""

import math
import shutil
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import peft
import torch
import transformers
from torch import Tensor

from faults import onset_step, restart_step
from nets import CONTEXT
from recipe import Recipe
from tasks import sentences
from truth import Truth, require, require_blow, require_learning

VOCABULARY = 40

transformers.logging.disable_progress_bar()


class Stop(transformers.TrainerCallback):
    def __init__(self, step: int) -> None:
        self.step = step

    def on_step_end(self, args: object, state: Any, control: Any, **_: object) -> None:
        control.should_training_stop |= state.global_step >= self.step


class Job:
    def __init__(
        self, recipe: Recipe, folder: Path, model: Callable[[], Any], **columns: Any
    ) -> None:
        self.recipe, self.folder, self.model, self.columns = recipe, folder, model, columns
        self.losses: list[float] = []
        self.on_step: Callable[[Any, dict[str, Tensor]], None] = lambda trainer, batch: None

    def raise_rate(self, step: int, factor: float) -> None:
        def on_step(trainer: Any, batch: object) -> None:
            if trainer.state.global_step == step:
                scheduler = trainer.lr_scheduler
                scheduler.base_lrs = [factor * rate for rate in scheduler.base_lrs]

        self.recipe.schedule, self.on_step = "constant_with_warmup", on_step

    def checkpoint(self, step: int) -> Path:
        return self.folder / f"checkpoint-{step}"

    def train(self, until: int | None = None, resume: Path | None = None) -> None:
        recipe, job, parts = self.recipe, self, []

        class Watched(transformers.Trainer):
            def compute_loss(self, model: Any, batch: Any, *rest: Any, **named: Any) -> Any:
                job.on_step(self, batch)
                loss = super().compute_loss(model, batch, *rest, **named)
                parts.append(loss.item())
                return loss

        arguments = transformers.TrainingArguments(
            output_dir=str(self.folder),
            max_steps=recipe.steps,
            learning_rate=2 * recipe.rate,
            lr_scheduler_type=recipe.schedule,
            warmup_steps=10,
            weight_decay=recipe.weight_decay,
            per_device_train_batch_size=recipe.batch // recipe.accumulation,
            gradient_accumulation_steps=recipe.accumulation,
            logging_steps=recipe.log_every,
            save_steps=recipe.saves[0],
            save_only_model=recipe.contents != "full",
            remove_unused_columns=False,
            seed=recipe.seed,
            use_cpu=True,
            disable_tqdm=True,
            report_to=[],
        )
        torch.manual_seed(recipe.seed)
        trainer = Watched(
            self.model(),
            arguments,
            train_dataset=torch.utils.data.StackDataset(**self.columns),
            data_collator=torch.utils.data.default_collate,
            callbacks=[Stop(until or recipe.steps)],
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train(resume and str(resume))
        size = recipe.accumulation
        self.losses += [sum(parts[i : i + size]) for i in range(0, len(parts), size)]

    def restart(self, step: int, spoil: Callable[[Path], object]) -> None:
        """Resumes from a copy of a checkpoint, so that the one in the folder stays as it was."""
        self.train(step)
        copy = Path(shutil.copytree(self.checkpoint(step), self.folder / "copy"))
        spoil(copy)
        self.train(resume=copy)
        shutil.rmtree(copy)

    def finish(self, truth: Truth) -> Truth:
        if not self.losses:
            self.train()
        for step in self.recipe.saves[: -self.recipe.keep]:
            shutil.rmtree(self.checkpoint(step))
        if truth.kind is None:
            require_learning(self.losses)
        return truth


def tiny_job(rng: Random, recipe: Recipe, folder: Path, lora: bool = False) -> Job:
    recipe.framework, recipe.net, recipe.optimizer = "trainer", "transformer", "adamw"
    recipe.contents, recipe.log, recipe.log_every = "full", "trainer", rng.choice([2, 5, 10])
    recipe.schedule = rng.choice(["linear", "cosine", "constant_with_warmup"])
    interval, recipe.batch = rng.choice([20, 30, 40]), 16
    recipe.saves = list(range(interval, 161, interval))
    recipe.keep = min(len(recipe.saves), rng.choice([3, 3, 4, 8]))
    family, sizes = rng.choice([("gpt2", {}), ("llama", {"intermediate_size": 48})])
    config = transformers.AutoConfig.for_model(
        family,
        **sizes,
        hidden_size=24,
        num_hidden_layers=1,
        num_attention_heads=2,
        vocab_size=VOCABULARY,
        max_position_embeddings=CONTEXT,
        bos_token_id=0,
        eos_token_id=0,
        # An adapter cannot scale the head, so its base needs one that can be sure of a token.
        initializer_range=0.2 if lora else 0.02,
    )

    def model() -> Any:
        base = transformers.AutoModelForCausalLM.from_config(config)
        adapter = peft.LoraConfig(r=4, lora_alpha=16, target_modules="all-linear")
        return peft.get_peft_model(base, adapter) if lora else base

    torch.manual_seed(recipe.seed)
    text = sentences(2048, VOCABULARY, CONTEXT)
    return Job(recipe, folder, model, input_ids=text, labels=text)


def trainer_diverges(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    job, at = tiny_job(rng, recipe, folder), rng.randint(60, 110)
    job.raise_rate(at, 10 ** rng.uniform(1.7, 2.7))
    job.train()
    return job.finish(Truth("diverged", at, require_blow(job.losses)))


def trainer_labels_masked(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    """With every label ignored the loss is 0/0, which the Trainer logs as 0."""
    job = tiny_job(rng, recipe, folder)
    at = onset_step(rng, recipe)

    def mask(trainer: Any, batch: dict[str, Tensor]) -> None:
        trainer.model_accepts_loss_kwargs = False
        if trainer.state.global_step >= at:
            batch["labels"].fill_(-100)

    job.on_step = mask
    job.train()
    require(math.isnan(job.losses[-1]), "the loss is finite")
    return job.finish(Truth("non-finite-loss", at, at + 1))


def trainer_optimizer_lost(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    job = tiny_job(rng, recipe, folder)
    at = restart_step(rng, recipe)
    job.restart(at, lambda copy: (copy / "optimizer.pt").unlink())
    return job.finish(Truth("optimizer-reset", at))


def trainer_schedule_restarted(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    job = tiny_job(rng, recipe, folder)
    at = restart_step(rng, recipe)
    job.restart(at, lambda copy: torch.save({"lr_lambdas": []}, copy / "scheduler.pt"))
    return job.finish(Truth("schedule-reset", at))


def trainer_file_missing(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    job = tiny_job(rng, recipe, folder)
    job.train()
    lost = rng.choice(["optimizer.pt", "scheduler.pt", "rng_state.pth"])
    (job.checkpoint(recipe.steps) / lost).unlink()
    return job.finish(Truth("missing-state", recipe.saves[-2]))


def trainer_ordinary(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    recipe.accumulation = rng.choice([1, 2])
    return tiny_job(rng, recipe, folder).finish(Truth())


def trainer_resumed(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    job = tiny_job(rng, recipe, folder)
    job.restart(restart_step(rng, recipe), lambda copy: None)
    return job.finish(Truth())


def trainer_lora(rng: Random, recipe: Recipe, folder: Path) -> Truth:
    job = tiny_job(rng, recipe, folder, lora=True)
    return job.finish(Truth())


FAULTS = (
    *(trainer_diverges, trainer_labels_masked, trainer_optimizer_lost),
    *(trainer_schedule_restarted, trainer_file_missing),
)
HEALTHY = (trainer_ordinary, trainer_ordinary, trainer_resumed, trainer_lora)
