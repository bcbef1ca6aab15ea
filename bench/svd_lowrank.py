"""The other side of spectra.bench.ts: `write FILE KIND` and `time FILE ERROR`."""

import json
import sys
import time
from pathlib import Path

import torch

SIDE = 4096
COPIES = 4


def write(path: str, kind: str) -> None:
    """Saves copies of one matrix, and beside them its exact spectral norm."""
    torch.manual_seed(0)
    matrix = torch.randn(SIDE, SIDE) * 0.02
    if kind == "trained":
        # A few directions stand out of the noise, each less than the one before.
        left, right = torch.randn(2, SIDE, 64) / SIDE**0.5
        matrix += left * (4 * torch.arange(1, 65) ** -0.25) @ right.T
    exact = torch.linalg.eigvalsh(matrix.T @ matrix)[-1].sqrt().item()
    Path(path).mkdir()
    torch.save({f"{at}.weight": matrix.clone() for at in range(COPIES)}, f"{path}/model.pt")
    Path(path, "exact").write_text(str(exact))


def seconds_to(path: str, error: float) -> dict[str, float]:
    """The faster of two widths, with rounds enough to come as near to the exact value."""
    exact = float(Path(path, "exact").read_text())
    matrix = torch.load(f"{path}/model.pt", mmap=True)["0.weight"]
    torch.manual_seed(0)
    timings = []
    for rank in (12, 32):
        rounds = 2
        while 1 - torch.svd_lowrank(matrix, rank, rounds)[1][0] / exact > error and rounds < 200:
            rounds += 1 + rounds // 3
        start = time.perf_counter()
        for each in torch.load(f"{path}/model.pt", mmap=True).values():
            torch.svd_lowrank(each, rank, rounds)
        timings.append({"seconds": time.perf_counter() - start, "q": rank, "niter": rounds})
    return min(timings, key=lambda it: it["seconds"])


if __name__ == "__main__":
    command, path, argument = sys.argv[1:]
    if command == "write":
        write(path, argument)
    else:
        print(json.dumps(seconds_to(path, float(argument))))
