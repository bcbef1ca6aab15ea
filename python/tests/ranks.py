"""One of two gloo ranks on this computer: ranks.py RANK FOLDER

It trains with and without the watcher, and fails unless both give the same bits.
"""

import sys
from functools import partial
from pathlib import Path

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from training import train

rank, folder = int(sys.argv[1]), Path(sys.argv[2])
distributed.init_process_group("gloo", f"file://{folder}/store", world_size=2, rank=rank)


def talking(model):
    """Its forward pass has a collective, as one with SyncBatchNorm has."""
    model.head.register_forward_hook(lambda *_: distributed.all_reduce(torch.ones(1)))
    return DistributedDataParallel(model)


def compiled(model: nn.Module):
    return torch.compile(DistributedDataParallel(model), backend="aot_eager")


WRAPS = {
    "plain": DistributedDataParallel,
    "unused": partial(DistributedDataParallel, find_unused_parameters=True),
    "talking": talking,
    "compiled": compiled,
}
for name in sys.argv[3:]:
    faults = {(4, 1): "gradient"} if rank == 1 else {}
    loop = partial(train, faults=faults, micro_batches=2, wrap=WRAPS[name], seed=rank, every=2)
    assert loop(folder / name) == loop(None), name
distributed.destroy_process_group()
