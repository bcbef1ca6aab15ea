"""Fine-tunes pretrained models, in full and with LoRA, well and badly.

`python fine_tune.py FOLDER` labels its runs as `generate.py` does. They take about 4 GB.
"""

import argparse
from pathlib import Path
from pydoc_data.topics import topics
from random import Random
from typing import Any

import peft
import torch
import transformers
from torch import Tensor
from torch.nn import functional

from generate import Scenario, make
from recipe import Recipe
from truth import Truth, require_blow
from with_trainer import Job

LANGUAGE_MODEL = "distilbert/distilgpt2"
IMAGE_MODEL = "microsoft/resnet-50"
CLASSES = 4
ONSET = 36


def language_model(lora: bool) -> Any:
    model = transformers.AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL)
    adapter = peft.LoraConfig(r=8, lora_alpha=32, target_modules="all-linear")
    return peft.get_peft_model(model, adapter) if lora else model


def image_model(lora: bool) -> Any:
    model = transformers.AutoModelForImageClassification.from_pretrained(
        IMAGE_MODEL, num_labels=CLASSES, ignore_mismatched_sizes=True
    )
    adapter = peft.LoraConfig(r=4, target_modules=["convolution"], modules_to_save=["classifier"])
    return peft.get_peft_model(model, adapter) if lora else model


def passages() -> dict[str, Tensor]:
    """The start of the language reference that comes with Python."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(LANGUAGE_MODEL)
    tokens = tokenizer(" ".join(topics["assignment"].split()[:600]))["input_ids"]
    text = torch.tensor(tokens[: 24 * 16]).view(24, 16)
    return {"input_ids": text, "labels": text}


def pictures() -> dict[str, Tensor]:
    """One blurred pattern for each class, under noise."""
    torch.manual_seed(0)
    patterns = functional.interpolate(torch.randn(CLASSES, 3, 6, 6), 48, mode="bicubic")
    labels = torch.randint(CLASSES, (256,))
    return {"pixel_values": patterns[labels] + 0.2 * torch.randn(256, 3, 48, 48), "labels": labels}


def misalign_labels(trainer: Any, batch: dict[str, Tensor]) -> None:
    if trainer.state.global_step >= ONSET:
        batch["labels"] = batch["labels"].roll(1, 0)


def scenario_of(language: bool, lora: bool, bug: str | None) -> Scenario:
    def scenario(rng: Random, recipe: Recipe, folder: Path) -> Truth:
        recipe.framework, recipe.optimizer, recipe.log_every = "trainer", "adamw", 2
        recipe.net = LANGUAGE_MODEL if language else IMAGE_MODEL
        recipe.saves, recipe.keep, recipe.schedule = [16, 32, 48, 64], 4 if lora else 3, "linear"
        recipe.batch, recipe.contents = 2 if language else 8, "full" if lora else "safetensors"
        recipe.rate_factor = (0.1 if lora else 0.01) if language else 0.5
        model, data = (language_model, passages) if language else (image_model, pictures)
        job = Job(recipe, folder, lambda: model(lora), **data())
        if bug is None:
            return job.finish(Truth())
        if bug == "optimizer-lost":
            job.restart(32, lambda copy: (copy / "optimizer.pt").unlink())
            return job.finish(Truth("optimizer-reset", 32))
        if bug == "rate-too-high":
            job.raise_rate(ONSET, 500)
        else:
            job.on_step = misalign_labels
        job.train()
        return job.finish(Truth("diverged", ONSET, require_blow(job.losses)))

    return scenario


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    for lora in (True, False):
        for language in (True, False):
            # Batch normalisation lets a ResNet get over almost any rate.
            ruin = "rate-too-high" if language else "labels-misaligned"
            for bug in (None, ruin, *(["optimizer-lost"] if lora else [])):
                model, method = "distilgpt2" if language else "resnet", "lora" if lora else "full"
                folder = root / f"{model}-{method}-{bug or 'healthy'}"
                if not (folder / "label.json").exists():
                    make(scenario_of(language, lora, bug), folder.name, folder, max_draws=3)


if __name__ == "__main__":
    main()
