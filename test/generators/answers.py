"""What the generators of Keras, TensorFlow and Orbax fixtures share."""

import json
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

Answer = dict[str, Any]


def measured(name: str, stored: object) -> Answer:
    array = np.asarray(stored)
    values = (np.abs(array) if np.iscomplexobj(array) else array).astype(np.float64).flatten()
    # Weighing each value by its place shows values in the wrong place, as no statistic does.
    weighted = float(values @ np.cos(np.arange(values.size)))
    answer: Answer = {"name": name, "shape": list(array.shape), "head": values[:8].tolist()}
    if values.size > 0:
        answer |= {"min": values.min(), "max": values.max(), "l2": np.linalg.norm(values)}
    return answer | {"weighted": weighted}


def checkpoint(tensors: Mapping[str, object], **fields: object) -> Answer:
    return {**fields, "tensors": [measured(name, tensor) for name, tensor in tensors.items()]}


def write_cases(cases: Mapping[str, Callable[[Path], Answer]]) -> None:
    """The command's arguments are the folder of fixtures, and the cases to write if not all."""
    folder, *chosen = sys.argv[1:]
    for case in chosen or cases:
        home = Path(folder, case).absolute()
        shutil.rmtree(home, ignore_errors=True)
        (home / "input").mkdir(parents=True)
        answer = cases[case](home / "input")
        weighted = {tensor["name"]: tensor.pop("weighted") for tensor in answer["tensors"]}
        expected = {
            "checkpoints": [answer],
            "absentFindings": ["all-zero", "missing-shard", "non-finite", "truncated"],
        }
        (home / "expected.json").write_text(json.dumps(expected) + "\n")
        (home / "weighted.json").write_text(json.dumps(weighted) + "\n")
