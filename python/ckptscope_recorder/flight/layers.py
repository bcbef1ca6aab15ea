"""What counts as a layer, and the size of its gradient and of its update."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ..internals import uncompiled
from ..tensors import plain_values

SAMPLE_VALUES = 2**16
"""An update is measured on this many values of a weight, as a whole copy might not fit."""
STACKS = (nn.ModuleList, nn.Sequential)


@dataclass(frozen=True)
class Layer:
    name: str
    module: nn.Module | None
    weights: list[nn.Parameter]


def layers_of(module: nn.Module, path: str = "") -> Iterator[Layer]:
    """Each block of a stack is one layer, as is each module or weight outside the stacks."""
    module = uncompiled(module)
    children = {name: child for name, child in module.named_children() if [*child.parameters()]}
    if not children:
        yield Layer(path or type(module).__name__, module, [*module.parameters()])
        return
    prefix = f"{path}." if path else ""
    for name, weight in module.named_parameters(recurse=False):
        yield Layer(prefix + name, None, [weight])
    kinds = Counter(map(type, children.values()))
    for name, child in children.items():
        holds_stack = any(isinstance(inner, STACKS) for inner in child.modules())
        if isinstance(module, STACKS) and (kinds[type(child)] > 1 or not holds_stack):
            yield Layer(prefix + name, child, [*child.parameters()])
        else:
            yield from layers_of(child, prefix + name)


def norm_of(tensors: Sequence[Tensor], weights: Sequence[float] | None = None) -> Tensor:
    norms = [
        torch.linalg.vector_norm(tensor.to(torch.promote_types(tensor.dtype, torch.float32)))
        for tensor in tensors
    ]
    if weights:
        norms = [norm * weight for norm, weight in zip(norms, weights, strict=True)]
    total: Tensor = torch.linalg.vector_norm(torch.stack([norm.float() for norm in norms]))
    return total


def gradient_norms(layers: Sequence[Layer], scale: Tensor | None) -> dict[str, Tensor]:
    norms = {}
    for layer in layers:
        if gradients := [plain_values(w.grad) for w in layer.weights if w.grad is not None]:
            norms[layer.name] = norm_of(gradients) / (1 if scale is None else scale)
    return norms


def sample_of(weight: Tensor) -> Tensor:
    stride = -(-weight.numel() // SAMPLE_VALUES)
    # A stride that shared a factor with the width would see only some of the columns.
    while stride > 1 and math.gcd(stride, weight.shape[-1]) > 1:
        stride += 1
    return weight.detach().reshape(-1)[:: max(stride, 1)]


class Update:
    """Made before the optimizer's step, and read after it."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.before = {
            layer.name: samples
            for layer in layers
            if (samples := [(w, sample_of(w).clone()) for w in layer.weights if is_trained(w)])
        }

    def ratios(self) -> dict[str, Tensor]:
        """By layer, the norm of the update over that of the weights after it."""
        ratios = {}
        for name, samples in self.before.items():
            shares = [math.sqrt(weight.numel() / len(old)) for weight, old in samples]
            now = [sample_of(weight) for weight, _ in samples]
            moves = [new - old for new, (_, old) in zip(now, samples, strict=True)]
            # Weights that are zero and stay so have not moved.
            ratios[name] = norm_of(moves, shares) / norm_of(now, shares).clamp_min(1e-30)
        return ratios


def is_trained(weight: Tensor) -> bool:
    return weight.requires_grad and weight.numel() > 0
