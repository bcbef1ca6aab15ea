"""Seeded synthetic data, with the net and the loss that go with it."""

from random import Random

import torch
from torch import Tensor, nn
from torch.nn import functional

import nets

Batch = tuple[Tensor, Tensor]

LANGUAGE_NETS = ("recurrent", "transformer")
COMMON_NETS = ("convolutional", *LANGUAGE_NETS)


def sentences(count: int, vocabulary: int, length: int) -> Tensor:
    """Samples of a Markov chain in which each token has a few likely successors."""
    chain = (4 * torch.randn(vocabulary, vocabulary)).softmax(-1) + 0.001
    tokens = [torch.randint(vocabulary, (count,))]
    for _ in range(length - 1):
        tokens.append(torch.multinomial(chain[tokens[-1]], 1)[:, 0])
    return torch.stack(tokens, 1)


class Task:
    """`spare_tokens` rows of the vocabulary never occur in the data."""

    def __init__(self, net: str, seed: int, examples: int = 4096, spare_tokens: int = 0) -> None:
        torch.manual_seed(seed)
        rng = Random(seed)
        self.net, self.seed = net, seed
        used, count = rng.choice([24, 32, 48]), examples + 64
        self.vocabulary = used + spare_tokens
        if net in LANGUAGE_NETS:
            text = sentences(count, used, nets.CONTEXT + 1)
            x, y = text[:, :-1], text[:, 1:]
        elif net == "density":
            x = torch.randn(count, nets.FEATURES)
            y = 0.2 * x @ torch.randn(nets.FEATURES) + 0.03 * torch.randn(count)
        else:
            shape = (1, nets.SIDE, nets.SIDE) if net == "convolutional" else (nets.FEATURES,)
            y = torch.randint(nets.CLASSES, (count,))
            noise = rng.uniform(1.2, 1.8) * torch.randn(count, *shape)
            x = (torch.randn(nets.CLASSES, *shape)[y] + noise) / 2
        self.x, self.y = x[:examples], y[:examples]
        self.held_out = (x[examples:], y[examples:])

    def model(self, seed: int) -> nn.Module:
        """The same architecture whatever the seed, which only draws the weights."""
        torch.manual_seed(seed)
        rng = Random(self.seed)
        match self.net:
            case "convolutional":
                return nets.convolutional(rng)
            case "recurrent":
                return nets.recurrent(rng, self.vocabulary)
            case "transformer":
                return nets.transformer(rng, self.vocabulary)
            case "mixture":
                return nets.Mixture(rng)
            case "density":
                return nets.dense(rng, outputs=2)
        return nets.dense(rng)

    def batch(self, size: int) -> Batch:
        rows = torch.randint(len(self.x), (size,))
        return self.x[rows], self.y[rows]

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        if self.net == "density":
            mean, log_deviation = output.unbind(-1)
            return (log_deviation + 0.5 * ((target - mean) / log_deviation.exp()) ** 2).mean()
        return functional.cross_entropy(output.flatten(0, -2).float(), target.flatten())
