"""Tiny nets of the usual kinds, under the names that different authors give their layers."""

from collections import OrderedDict
from random import Random

import torch
from torch import Tensor, nn
from torch.nn import functional

CLASSES = 10
FEATURES = 24
SIDE = 8
CONTEXT = 12


def named(names: str, *layers: nn.Module) -> nn.Sequential:
    """With no names, the layers go by their numbers."""
    if not names:
        return nn.Sequential(*layers)
    return nn.Sequential(OrderedDict(zip(names.split(), layers, strict=True)))


def dense(rng: Random, outputs: int = CLASSES, inputs: int = FEATURES) -> nn.Module:
    width = rng.choice([32, 48, 64])
    return named(
        rng.choice(["", "fc1 act1 fc2 act2 fc3", "input a hidden b output"]),
        *(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()),
        nn.Linear(width, outputs),
    )


def convolutional(rng: Random) -> nn.Module:
    width, hidden, bias = rng.choice([6, 8]), rng.choice([24, 32, 48]), rng.random() < 0.5
    return named(
        rng.choice(
            [
                "",
                "conv1 bn1 a conv2 bn2 b flat fc1 c fc2",
                "stem stem_norm a down down_norm b flat pre_logits c classifier",
            ]
        ),
        *(nn.Conv2d(1, width, 3, 2, 1, bias=bias), nn.BatchNorm2d(width), nn.ReLU()),
        *(nn.Conv2d(width, 2 * width, 3, 2, 1, bias=bias), nn.BatchNorm2d(2 * width), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(8 * width, hidden), nn.ReLU(), nn.Linear(hidden, CLASSES)),
    )


class First(nn.Module):
    """Drops the state that a recurrent layer returns beside its outputs."""

    def forward(self, pair: tuple[Tensor, object]) -> Tensor:
        return pair[0]


def recurrent(rng: Random, vocabulary: int) -> nn.Module:
    width, cell = rng.choice([24, 32]), rng.choice([nn.LSTM, nn.LSTM, nn.GRU])
    return named(
        rng.choice(["embedding rnn a fc", "encoder rnn a decoder", "emb core a out"]),
        nn.Embedding(vocabulary, 16),
        *(cell(16, width, batch_first=True), First(), nn.Linear(width, vocabulary)),
    )


class Attention(nn.Module):
    def __init__(self, width: int, names: str, bias: bool) -> None:
        super().__init__()
        *self.inputs, self.output = names.split()
        for name in self.inputs:
            self.add_module(name, nn.Linear(width, 3 * width // len(self.inputs), bias))
        self.add_module(self.output, nn.Linear(width, width, bias))

    def forward(self, x: Tensor) -> Tensor:
        joined = torch.cat([self.get_submodule(name)(x) for name in self.inputs], -1)
        q, k, v = joined.unflatten(-1, (3, 2, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        result: Tensor = self.get_submodule(self.output)(mixed.transpose(1, 2).flatten(2))
        return result


class Block(nn.Module):
    def __init__(self, width: int, names: str, bias: bool) -> None:
        super().__init__()
        self.norm1, self.attn = nn.LayerNorm(width), Attention(width, names, bias)
        self.norm2 = nn.LayerNorm(width)
        up, down = nn.Linear(width, 2 * width, bias), nn.Linear(2 * width, width, bias)
        self.mlp = named("up act down", up, nn.GELU(), down)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attn(self.norm1(x))
        result: Tensor = x + self.mlp(self.norm2(x))
        return result


class Positions(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(0.02 * torch.randn(CONTEXT, width))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.weight


def transformer(rng: Random, vocabulary: int) -> nn.Module:
    width, bias = rng.choice([16, 24, 32]), rng.random() < 0.5
    names = rng.choice(
        ["q_proj k_proj v_proj o_proj", "wq wk wv wo", "query key value dense", "qkv proj"]
    )
    blocks = [Block(width, names, bias) for _ in range(rng.choice([1, 1, 2]))]
    return named(
        rng.choice(["wte wpe h ln_f lm_head", "tok_emb pos_emb blocks norm head"]),
        *(nn.Embedding(vocabulary, width), Positions(width), nn.Sequential(*blocks)),
        *(nn.LayerNorm(width), nn.Linear(width, vocabulary, bias)),
    )


class Mixture(nn.Module):
    """Each input goes to one expert. `imbalance` is the Switch Transformer's auxiliary loss."""

    def __init__(self, rng: Random) -> None:
        super().__init__()
        count = rng.choice([4, 4, 6])
        self.router = nn.Linear(FEATURES, count)
        self.experts = nn.ModuleList(
            named("w1 act w2", nn.Linear(FEATURES, 16), nn.GELU(), nn.Linear(16, FEATURES))
            for _ in range(count)
        )
        self.head = nn.Linear(FEATURES, CLASSES)
        self.imbalance = torch.zeros(())
        self.load = torch.zeros(count)

    def forward(self, x: Tensor) -> Tensor:
        shares = self.router(x).softmax(-1)
        chosen = functional.one_hot(shares.argmax(-1), len(self.experts)).to(x.dtype)
        self.load = chosen.mean(0)
        self.imbalance = len(self.experts) * (self.load * shares.mean(0)).sum()
        outputs = torch.stack([expert(x) for expert in self.experts], 1)
        result: Tensor = self.head(x + (outputs * (chosen * shares)[..., None]).sum(1))
        return result
