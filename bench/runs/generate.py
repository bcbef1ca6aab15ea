"""Trains small runs, half of them with a bug: `python generate.py FOLDER --seed 1 --count 300`.

Each run is a folder with `run/`, as its training left it, and `label.json`, which says what
happened. Runs that are already there are kept, so the command can be stopped and started again.
"""

import argparse
import json
import logging
import shutil
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from random import Random

import torch

import faults
import healthy
import with_lightning
import with_trainer
from recipe import Recipe
from truth import RedrawError, Truth

Scenario = Callable[[Random, Recipe, Path], Truth]

FAULTS: tuple[Scenario, ...] = (*faults.FAULTS, *with_trainer.FAULTS, *with_lightning.FAULTS)
HEALTHY: tuple[Scenario, ...] = (*healthy.HEALTHY, *with_trainer.HEALTHY, *with_lightning.HEALTHY)


def make(scenario: Scenario, seed: str, folder: Path, max_draws: int = 60) -> None:
    reasons = []
    for draw in range(max_draws):
        shutil.rmtree(folder, ignore_errors=True)
        rng = Random(f"{seed}/{draw}")
        recipe = Recipe.draw(rng)
        try:
            truth = scenario(rng, recipe, folder / "run")
        except RedrawError as reason:
            reasons.append(str(reason))
            continue
        label = {**asdict(truth), "recipe": asdict(recipe), "redrawn": reasons}
        (folder / "label.json").write_text(json.dumps(label))
        return
    raise RuntimeError(f"{scenario.__name__} never took effect: {set(reasons)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--count", type=int, default=300)
    options = parser.parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for index in range(options.count):
        scenarios = HEALTHY if index % 2 else FAULTS
        scenario = scenarios[index // 2 % len(scenarios)]
        folder = options.folder / f"{index:04}-{scenario.__name__.replace('_', '-')}"
        if not (folder / "label.json").exists():
            start = time.process_time()
            make(scenario, f"{options.seed}/{index}", folder)
            print(f"{folder.name}: {time.process_time() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main()
