"""Writes the example of the empty page: PYTHONPATH=python python python/tests/example.py FILE

A prompt is padded on the left. Under the causal mask, the padding's own rows have nothing to attend
to, so their softmax is NaN, and a check before the output projection raises.
"""

import sys

import torch

from ckptscope_recorder import record
from models import Transformer


def refuse_nan(_, inputs):
    if inputs[0].isnan().any():
        raise FloatingPointError("the attention output holds NaN")


torch.manual_seed(0)
model = Transformer(depth=8, width=32, heads=4, vocabulary=64, padded_from=5).eval()
with torch.no_grad():
    for block in model.blocks:
        block.attn.q.weight *= 3
model.blocks[5].attn.out.register_forward_pre_hook(refuse_nan)
tokens = torch.randint(1, 64, (1, 32))
tokens[:, :5] = 0

try:
    with torch.no_grad(), record(model, sys.argv[1], budget_bytes=440_000, step=1200):
        model(tokens)
except FloatingPointError as error:
    print(f"Recorded: {error}")
