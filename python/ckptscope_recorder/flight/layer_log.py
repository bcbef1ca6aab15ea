"""The log of the layers: a line of JSON for each sampled step."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from pathlib import Path

FORMAT = "ckptscope-layers/1"
THINNING_BYTES = 4 * 2**20


class LayerLog:
    """It samples half as often after each few megabytes, so a run of any length stays small."""

    def __init__(self, every: int) -> None:
        self.every = every
        self.written_bytes = 0

    def is_due(self, step: int) -> bool:
        interval = self.every << (self.written_bytes // THINNING_BYTES)
        return interval > 0 and (step == 1 or step % interval == 0)

    def write(self, path: Path, step: int, values: Mapping[str, float]) -> None:
        rounded = {name: spelled(value) for name, value in values.items()}
        line = json.dumps({"format": FORMAT, "step": step} | rounded, separators=(",", ":"))
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            self.written_bytes += file.write(f"{line}\n")


def spelled(value: float) -> float | str:
    """JSON has no NaN or infinity."""
    return float(f"{value:.5g}") if math.isfinite(value) else json.dumps(value)
