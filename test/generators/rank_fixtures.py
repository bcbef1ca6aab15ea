"""Writes the fixtures that several ranks save, with PyTorch's own answers.

Run: python test/generators/rank_fixtures.py test/fixtures [CASE...]
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import torch
import torch.distributed as dist
from answers import Answer, checkpoint, write_cases
from torch.distributed.checkpoint.filesystem import FileSystemWriter, SerializationFormat
from torch.distributed.checkpoint.state_dict_saver import save
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import (
    DTensor,
    Partial,
    Placement,
    Replicate,
    Shard,
    distribute_tensor,
)
from torch.multiprocessing.spawn import spawn

RANKS = 4
PLACED: dict[str, tuple[tuple[int, ...], list[Placement]]] = {
    "rows.weight": ((5, 3), [Replicate(), Shard(0)]),
    "columns.weight": ((3, 7), [Shard(1), Replicate()]),
    "blocks.weight": ((5, 7), [Shard(0), Shard(1)]),
    "twice.weight": ((7, 2), [Shard(0), Shard(0)]),
    "short.bias": ((1,), [Shard(0), Shard(0)]),
    "copied.bias": ((3,), [Replicate(), Replicate()]),
}


def whole_tensors() -> dict[str, torch.Tensor]:
    torch.manual_seed(0)
    return {name: torch.randn(shape) for name, (shape, _) in PLACED.items()}


def write_rank(rank: int, kind: str, folder: Path, store: str) -> None:
    dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=RANKS)
    mesh = init_device_mesh("cpu", (2, 2))
    state: dict[str, object] = {
        name: distribute_tensor(tensor, mesh, PLACED[name][1])
        for name, tensor in whole_tensors().items()
    }
    os.chdir(folder)
    if kind == "dtensors":
        state["summed"] = DTensor.from_local(torch.ones(2), mesh, [Partial(), Replicate()])
        torch.save(state, f"model_world_size_{RANKS}_rank_{rank}.pt")
    else:
        writer = FileSystemWriter("saved", serialization_format=SerializationFormat.SAFETENSORS)
        save({**state, "step": 7}, storage_writer=writer)
    dist.destroy_process_group()


def saved_as(kind: str) -> Callable[[Path], Answer]:
    def write(folder: Path) -> Answer:
        with tempfile.TemporaryDirectory() as scratch:
            spawn(write_rank, (kind, folder, f"{scratch}/store"), RANKS)
        return checkpoint(whole_tensors(), devices=RANKS, partial=True)

    return write


def llama(folder: Path) -> Answer:
    """Written to the layout of Llama 3, with more parts than key-value heads."""
    torch.manual_seed(0)
    axes = {
        "tok_embeddings": 0,
        "layers.0.attention.wq": 0,
        "layers.0.attention.wo": 1,
        "output": 0,
    }
    whole = {f"{name}.weight": torch.randn(8, 8) for name in axes}
    keys, norm = torch.randn(4, 8), torch.rand(8)
    for part in range(RANKS):
        state = {
            f"{name}.weight": whole[f"{name}.weight"].chunk(RANKS, axis)[part].clone()
            for name, axis in axes.items()
        }
        state |= {
            "layers.0.attention.wk.weight": keys.chunk(2)[part // 2].clone(),
            "norm.weight": norm,
        }
        torch.save(state, folder / f"consolidated.{part:02}.pth")
    (folder / "params.json").write_text('{"dim": 8, "n_heads": 4, "n_kv_heads": 2}\n')
    return checkpoint(
        {**whole, "layers.0.attention.wk.weight": keys, "norm.weight": norm}, devices=RANKS
    )


if __name__ == "__main__":
    write_cases(
        {
            "ranks-two-axes": saved_as("dtensors"),
            "dcp-safetensors": saved_as("safetensors"),
            "ranks-llama-repeated-heads": llama,
        }
    )
