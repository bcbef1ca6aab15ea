"""A small training loop with a choice of faults, and ways to read what watching it wrote."""

import contextlib
import json
import random

import msgpack
import torch
from torch import nn
from torch.nn import functional

from ckptscope_recorder import watch
from scenarios import bits_of


class Net(nn.Module):
    """It draws from three generators, counts its calls and writes to its input and a weight."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Linear(8, 16), nn.BatchNorm1d(16), nn.Dropout(0.1))
        self.blocks = nn.ModuleList(nn.Sequential(nn.Linear(16, 16), nn.Tanh()) for _ in range(2))
        self.head = nn.Linear(16, 1)
        self.average = nn.Parameter(torch.zeros(16), requires_grad=False)
        self.generator = torch.Generator().manual_seed(1)
        self.calls = []

    def forward(self, x):
        if not torch.compiler.is_compiling():
            self.calls.append(len(self.calls))
            x += 0.01 * random.random() * torch.rand(x.shape, generator=self.generator)
        x = self.stem(x)
        self.average.data.lerp_(x.detach().mean(0).float().nan_to_num(), 0.1)
        for block in self.blocks:
            x = x + block(x)
        return self.head(x + 0.1 * self.average)


def loss_of(output, target, fault=None):
    loss = functional.mse_loss(functional.dropout(output.float(), 0.05), target)
    if fault == "loss":
        return loss + (output.float() - 100).log().mean()
    if fault == "gradient":
        return loss + (output - output.detach()).float().square().sum().sqrt()
    return loss


def train(out, faults=None, *, steps=6, micro_batches=1, scale=None, wrap=None, seed=0, **options):
    """Watches the loop unless `out` is None. Returns all that the run left behind, as bits.

    `faults` has a fault for each (step, micro-batch). Steps count from 1.
    """
    torch.manual_seed(0)
    model = Net()
    torch.manual_seed(seed)
    random.seed(seed)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3)
    scaler = torch.amp.GradScaler("cpu", scale or 1, enabled=bool(scale))
    x, losses = torch.empty(32, 8), []
    with watch(model, optimizer, out, **options) if out else contextlib.nullcontext():
        wrapped = wrap(model) if wrap else model
        for step in range(1, steps + 1):
            for index in range(micro_batches):
                fault = (faults or {}).get((step, index))
                target = x.normal_().sum(1, keepdim=True) * (100 if fault == "targets" else 1)
                if fault == "weights":
                    model.head.weight.data *= 100
                with torch.autocast("cpu", torch.float16, enabled=bool(scale)):
                    output = wrapped(x)
                loss = loss_of(output, target, fault) / micro_batches
                scaler.scale(loss).backward()
                losses.append(loss.detach())
            scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
    return {
        "losses": bits_of(losses),
        "model": bits_of(model.state_dict()),
        "optimizer": bits_of(optimizer.state_dict()),
        "scale": scaler.get_scale(),
        "random": (bits_of([torch.get_rng_state(), model.generator.get_state()]), random.random()),
        "calls": model.calls,
    }


def recordings_in(out):
    paths = sorted((out / "ckptscope").glob("*.msgpack"))
    return {path.stem: msgpack.unpackb(path.read_bytes()) for path in paths}


def lines_in(out, name="layers"):
    return [json.loads(line) for line in (out / "ckptscope" / f"{name}.jsonl").open()]
