"""Writes the fixtures in test/fixtures that need a recent PyTorch, with PyTorch's own answers.

Run: python test/generators/torch_fixtures.py test/fixtures [CASE...]
"""

import json
import os
import pickle
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.checkpoint.state_dict import get_state_dict
from torch.distributed.checkpoint.state_dict_saver import save
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, Shard, distribute_tensor
from torch.multiprocessing.spawn import spawn

Answer = dict[str, Any]
RANKS = 3


def measured(name: str, stored: object) -> Answer:
    tensor = torch.as_tensor(stored).detach()
    values = (tensor.abs() if tensor.is_complex() else tensor).double().flatten()
    answer: Answer = {"name": name, "shape": list(tensor.shape), "head": values[:8].tolist()}
    if values.numel() > 0:
        answer |= {"min": values.min().item(), "max": values.max().item()}
        answer |= {"l2": values.norm().item()}
    return answer


def checkpoint(tensors: Mapping[str, object], **fields: float) -> Answer:
    return {**fields, "tensors": [measured(name, tensor) for name, tensor in tensors.items()]}


class Net(nn.Module):
    """Has a tied weight, a buffer that is not state, and a branch."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(7, 4)
        self.blocks = nn.Sequential(nn.Linear(4, 5), nn.ReLU(), nn.Linear(5, 4))
        self.head = nn.Linear(4, 7, bias=False)
        self.head.weight = self.embed.weight
        self.scale = nn.Buffer(torch.rand(4), persistent=False)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        hidden = self.blocks(self.embed(tokens)) * self.scale
        hidden = torch.cond(hidden.sum() > 0, torch.sin, torch.cos, (hidden,))
        logits: torch.Tensor = self.head(hidden)
        return logits


def exported(folder: Path) -> Answer:
    model = Net()
    batch = {0: torch.export.Dim("batch")}
    program = torch.export.export(model, (torch.arange(3),), dynamic_shapes=(batch,))
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            node.meta.pop("stack_trace", None)
    torch.export.save(program, folder / "model.pt2")
    return checkpoint({**model.state_dict(), "scale": model.scale})


def sparse(folder: Path) -> Answer:
    dense = torch.rand(4, 6) * (torch.rand(4, 6) > 0.6)
    batch = torch.stack([dense, dense.flip(0)])
    tensors = {
        "coo": dense.to_sparse(),
        "csr": dense.to_sparse_csr(),
        "csc": dense.to_sparse_csc(),
        "bsr": dense.to_sparse_bsr((2, 3)),
        "bsc": dense.to_sparse_bsc((2, 3)),
        "batched": batch.to_sparse_csr(),
        "hybrid": batch.to_sparse(2),
        "uncoalesced": torch.sparse_coo_tensor(
            torch.tensor([[2, 0, 2]]), torch.tensor([1.0, 2.0, 4.0]), (4,)
        ),
    }
    indices, values = torch.tensor([[5], [7]]), torch.tensor([1.5])
    giant = torch.sparse_coo_tensor(indices, values, (10**6, 10**6))
    torch.save(tensors | {"giant": giant}, folder / "sparse.pt")
    wholes = {name: tensor.to_dense() for name, tensor in tensors.items()}
    return checkpoint(wholes | {"giant/indices": indices, "giant/values": values})


def view_bits(folder: Path) -> Answer:
    spectrum = torch.randn(3, 4, dtype=torch.complex64)
    views = {
        "plain": spectrum,
        "conjugate": spectrum.conj(),
    }
    views["negative"] = spectrum.clone().conj().imag
    torch.save(views, folder / "views.pt")
    return checkpoint(views)


def float8(folder: Path) -> Answer:
    values = torch.rand(3, 5) * 8 + 0.01
    kinds = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"]
    tensors = {kind: values.to(getattr(torch, kind)) for kind in kinds}
    torch.save(tensors, folder / "float8.pt")
    return checkpoint(tensors)


def big_endian(folder: Path) -> Answer:
    """As a big-endian machine writes it. The answers are what PyTorch loads from the result."""
    with tempfile.TemporaryFile() as little:
        torch.save({"weight": torch.randn(3, 4).t(), "loss": torch.tensor(0.25)}, little)
        with zipfile.ZipFile(little) as source, zipfile.ZipFile(folder / "s390x.pt", "w") as target:
            for name in source.namelist():
                data = source.read(name)
                if "/data/" in name:
                    data = np.frombuffer(data, "<f4").astype(">f4").tobytes()
                if not name.endswith(".format_version"):
                    target.writestr(name, b"big" if name.endswith("byteorder") else data)
    return checkpoint(torch.load(folder / "s390x.pt"), loss=0.25)


def masked(folder: Path) -> Answer:
    """What the mask hides is no part of the array: a NaN, an infinity and a fill value."""
    data = np.array([[1, np.nan, 0], [np.inf, -2, 1e20]], order="F")
    array = np.ma.masked_array(data, ~(np.abs(data) < 9))
    (folder / "masked.pkl").write_bytes(pickle.dumps({"scores": array}))
    figures = {name: float(getattr(array, name)()) for name in ("min", "max", "mean", "std")}
    counts = {"nan": 0, "posInf": 0, "zeros": 1}
    return {"tensors": [{"name": "scores", "shape": [2, 3], **counts, **figures}]}


def numpy_pickles(folder: Path) -> list[Answer]:
    cube = np.random.default_rng(0).normal(size=(2, 3, 4)).astype("f4")
    arrays = {"c": cube, "fortran": np.asfortranarray(cube), "permuted": cube.transpose(1, 0, 2)}
    for protocol in (0, 2, 4, 5):
        content = {**arrays, "step": np.int64(protocol), "loss": np.float32(0.5)}
        (folder / f"protocol{protocol}.pkl").write_bytes(pickle.dumps(content, protocol))
    np.save(folder / "object.npy", np.array({**arrays, "step": 6, "loss": 0.5}))
    return [checkpoint(arrays, step=step, loss=0.5) for step in (0, 2, 4, 5, 6)]


def pickle_dump(folder: Path) -> list[Answer]:
    tensors = {"weight": torch.randn(30, 4).t(), "counts": torch.arange(9)[2:]}
    for protocol in (2, 4):
        (folder / f"protocol{protocol}.pkl").write_bytes(pickle.dumps(tensors, protocol))
    return [checkpoint(tensors)] * 2


def frozen_script(folder: Path) -> Answer:
    layer = nn.Linear(3, 2).eval()
    frozen = torch.jit.freeze(torch.jit.script(layer))
    with tempfile.TemporaryFile() as whole:
        torch.jit.save(frozen, whole)
        with zipfile.ZipFile(whole) as source, zipfile.ZipFile(folder / "frozen.pt", "w") as target:
            # The debug records hold the paths of the machine that wrote them.
            for name in source.namelist():
                if not name.endswith(".debug_pkl"):
                    target.writestr(name, source.read(name))
    return checkpoint({"constants/0": layer.weight, "constants/1": layer.bias})


def rebuilt_modules(folder: Path) -> list[Answer]:
    model = nn.Sequential(nn.Linear(3, 2), nn.BatchNorm1d(2))
    compiled = cast(nn.Module, torch.compile(model, backend="eager"))
    modules = {"compiled": compiled, "traced": torch.fx.symbolic_trace(model)}
    for name, module in modules.items():
        torch.save(module, folder / f"{name}.pt")
    return [checkpoint(module.state_dict()) for module in modules.values()]


def save_as_rank(rank: int, scratch: str, folder: Path) -> None:
    # The metadata keeps the path that it is given.
    os.chdir(folder)
    dist.init_process_group("gloo", f"file://{scratch}/store", rank=rank, world_size=RANKS)
    torch.manual_seed(0)
    mesh = init_device_mesh("cpu", (RANKS,))
    # Two rows over three ranks leave one of them an empty chunk.
    model = nn.Sequential(nn.Linear(4, 7), nn.Linear(7, 2))
    fully_shard(model, mesh=mesh)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    model(torch.randn(3, 4)).sum().backward()
    optimizer.step()
    weights, state = cast(tuple[dict[str, Any], dict[str, Any]], get_state_dict(model, optimizer))
    columns = distribute_tensor(torch.randn(3, 8), mesh, [Shard(1)])
    tensors = {"columns": columns, "transposed": torch.randn(3, 5).t()}
    save({"model": weights, "optim": state, "step": 40, **tensors}, checkpoint_id="saved")
    tensors |= {f"model.{name}": tensor for name, tensor in weights.items()}
    for name, slots in state["state"].items():
        tensors[f"optim.state.{name}.momentum_buffer"] = slots["momentum_buffer"]
    whole = {k: t.full_tensor() if isinstance(t, DTensor) else t for k, t in tensors.items()}
    if rank == 0:
        torch.save(whole, f"{scratch}/whole.pt")
    dist.destroy_process_group()


def fsdp(folder: Path) -> Answer:
    with tempfile.TemporaryDirectory() as scratch:
        spawn(save_as_rank, (scratch, folder.resolve()), nprocs=RANKS)
        return checkpoint(torch.load(f"{scratch}/whole.pt"), step=40, devices=RANKS)


CASES: dict[str, Callable[[Path], Answer | list[Answer]]] = {
    "torch-export-raw-weights": exported,
    "torchscript-frozen": frozen_script,
    "torch-rebuilt-modules": rebuilt_modules,
    "torch-pickle-dump": pickle_dump,
    "torch-sparse-layouts": sparse,
    "torch-view-bits": view_bits,
    "torch-float8": float8,
    "torch-big-endian": big_endian,
    "numpy-pickles": numpy_pickles,
    "numpy-masked": masked,
    "dcp-fsdp": fsdp,
}

if __name__ == "__main__":
    for case in sys.argv[2:] or CASES:
        torch.manual_seed(0)
        home = Path(sys.argv[1], case)
        shutil.rmtree(home, ignore_errors=True)
        (home / "input").mkdir(parents=True)
        answers = CASES[case](home / "input")
        expected = {
            "checkpoints": answers if isinstance(answers, list) else [answers],
            "absentFindings": ["all-zero", "missing-shard", "non-finite", "truncated"],
        }
        (home / "expected.json").write_text(json.dumps(expected) + "\n")
