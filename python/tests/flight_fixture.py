"""Writes a small watched run: PYTHONPATH=python python python/tests/flight_fixture.py FOLDER

Its loss spikes at step 15, on wrong targets, and is NaN at step 27, from a square root.
"""

import sys
from pathlib import Path

import torch
from torch import nn

from ckptscope_recorder import watch

out = Path(sys.argv[1])
out.mkdir(parents=True)
torch.manual_seed(0)
model = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 1))
optimizer = torch.optim.SGD(model.parameters(), 0.02)
with watch(model, optimizer, out, every=4):
    for step in range(1, 31):
        x = torch.randn(32, 4)
        error = model(x) - x.sum(1, keepdim=True) * (6 if step == 15 else 1)
        loss = (error.sqrt() if step == 27 else error).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if step % 10 == 0:
            torch.save({"model": model.state_dict(), "step": step}, out / f"step_{step}.pt")
