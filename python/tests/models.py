"""The models that the scenarios and the example record."""

import math

import torch
from torch import nn


class Cnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(inplace=True)
        )
        self.conv = nn.Conv2d(4, 4, 3, padding=1)
        self.pool = nn.MaxPool2d(2)
        self.drop = nn.Dropout(0.25)
        self.head = nn.Linear(64, 5)

    def forward(self, images):
        x = self.stem(images)
        y = self.conv(x)
        y += x
        return self.head(self.drop(self.pool(y).flatten(1)))


class Attention(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.q, self.k, self.v, self.out = (nn.Linear(width, width, bias=False) for _ in range(4))

    def forward(self, x, mask):
        batch, length, width = x.shape
        q, k, v = (
            layer(x).view(batch, length, self.heads, -1).transpose(1, 2)
            for layer in (self.q, self.k, self.v)
        )
        scores = q @ k.transpose(-2, -1) / math.sqrt(width / self.heads)
        mixed = (scores + mask).softmax(dim=-1) @ v
        return self.out(mixed.transpose(1, 2).reshape(batch, length, width))


def norm(width):
    layer = nn.LayerNorm(width)
    layer.bias = None  # PyTorch 2.0 has no argument for this.
    return layer


class Block(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.norm1 = norm(width)
        self.attn = Attention(width, heads)
        self.norm2 = norm(width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 2 * width, bias=False),
            nn.GELU(),
            nn.Linear(2 * width, width, bias=False),
        )

    def forward(self, x, mask):
        x = x + self.attn(self.norm1(x), mask)
        return x + self.mlp(self.norm2(x))


class Transformer(nn.Module):
    """From block `padded_from` on, attention also leaves out the padding, token 0."""

    def __init__(self, depth=3, width=16, heads=2, vocabulary=32, padded_from=1):
        super().__init__()
        self.padded_from = padded_from
        self.embed = nn.Embedding(vocabulary, width)
        self.blocks = nn.ModuleList(Block(width, heads) for _ in range(depth))
        self.norm = norm(width)
        self.head = nn.Linear(width, vocabulary, bias=False)

    def forward(self, tokens):
        length = tokens.shape[1]
        mask = torch.full((length, length), -math.inf, device=tokens.device).triu(1)
        x = self.embed(tokens)
        for index, block in enumerate(self.blocks):
            if index == self.padded_from:
                mask = mask.masked_fill((tokens == 0).view(-1, 1, 1, length), -math.inf)
            x = block(x, mask)
        return self.head(self.norm(x))
