"""Times the steps of a small transformer with and without `watch`: flight_recorder.py FOLDER

Two copies train side by side on the same batches, a step of each in turn, so that both meet the
same load on the computer. Each has its own process, since a watcher taps all of PyTorch. Prints the
mean CPU seconds of a step, over whole intervals of the layer log.
"""

import json
import multiprocessing
import sys
import time
from multiprocessing.connection import Connection

import torch
from torch import nn

from ckptscope_recorder import watch

VOCABULARY, WIDTH, LAYERS, HEADS, BATCH, LENGTH = 512, 128, 4, 4, 16, 64
WARM_UP_STEPS, STEPS = 5, 200


def train(pipe: Connection, out: str | None) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    block = nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, dropout=0, batch_first=True)
    model = nn.Sequential(
        nn.Embedding(VOCABULARY, WIDTH),
        nn.TransformerEncoder(block, LAYERS),
        nn.Linear(WIDTH, VOCABULARY),
    )
    optimizer = torch.optim.AdamW(model.parameters())
    if out:
        watch(model, optimizer, out)
    while pipe.recv():
        tokens = torch.randint(VOCABULARY, (BATCH, LENGTH + 1))
        start = time.process_time()
        logits = model(tokens[:, :-1])
        nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten()).backward()
        optimizer.step()
        optimizer.zero_grad()
        pipe.send(time.process_time() - start)


def main() -> None:
    context = multiprocessing.get_context("spawn")
    pipes, seconds = {}, {"plain": 0.0, "watched": 0.0}
    for name, out in (("plain", None), ("watched", sys.argv[1])):
        pipes[name], far_end = context.Pipe()
        context.Process(target=train, args=(far_end, out)).start()
    for step in range(-WARM_UP_STEPS, STEPS):
        for name, pipe in pipes.items():
            pipe.send(True)
            seconds[name] += pipe.recv() * (step >= 0)
    for pipe in pipes.values():
        pipe.send(False)
    print(json.dumps({name: total / STEPS for name, total in seconds.items()}))


if __name__ == "__main__":
    main()
