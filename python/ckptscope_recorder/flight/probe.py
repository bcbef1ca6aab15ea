"""The largest activation and attention logit of each layer, from one more forward pass.

Hooks on the real pass would be cheaper, but the compiler would either skip them or compile anew.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ..calls import name_of, opened
from ..common import Arguments, Function, Keywords
from ..internals import around_modules, eager, is_compiling, unseen
from ..tensors import tensors_in
from .layers import Layer
from .sandbox import sandbox
from .tape import Player
from .taps import MicroBatch

CHUNK_LOGITS = 2**24


class Probe(TorchFunctionMode):
    def __init__(self, model: nn.Module, layers: Sequence[Layer]) -> None:
        super().__init__()
        self.names = {id(layer.module): layer.name for layer in layers}
        # Attention belongs to the layer that it is in, or else to its own module.
        self.owners = {id(module): path for path, module in model.named_modules() if path} | {
            id(inner): layer.name
            for layer in layers
            if layer.module is not None
            for inner in layer.module.modules()
        }
        self.inside = [type(model).__name__]
        self.activations: dict[str, Tensor] = {}
        self.logits: dict[str, Tensor] = {}

    def call(self, module: nn.Module, run: Function, args: Arguments, kwargs: Keywords) -> object:
        name = self.names.get(id(module))
        self.inside.append(self.owners.get(id(module), self.inside[-1]))
        try:
            output = run()
        finally:
            self.inside.pop()
        with unseen():
            for tensor in tensors_in(output)[:1] if name else ():
                if name and tensor.is_floating_point() and tensor.numel():
                    raise_to(self.activations, name, tensor.abs().amax())
        return output

    def __torch_function__(
        self,
        func: Function,
        types: Sequence[type],
        args: Arguments = (),
        kwargs: Keywords | None = None,
    ) -> object:
        kwargs = kwargs or {}
        if is_compiling():
            return func(*args, **kwargs)
        if func is nn.functional.multi_head_attention_forward:
            with self:
                return opened(func)(*args, **kwargs)
        op = name_of(func)
        with unseen():
            if op == "scaled_dot_product_attention":
                raise_to(self.logits, self.inside[-1], largest_logit(*args, **kwargs))
            elif op == "softmax" and args and is_attention(args[0]):
                raise_to(self.logits, self.inside[-1], args[0].amax())
        return func(*args, **kwargs)


def is_attention(scores: Tensor) -> bool:
    """Batch, heads, queries and keys, or a square for each head. A router's scores are neither."""
    shape = scores.shape
    return scores.numel() > 0 and (len(shape) == 4 or (len(shape) == 3 and shape[1] == shape[2]))


def raise_to(peaks: dict[str, Tensor], name: str, value: Tensor) -> None:
    peaks[name] = torch.maximum(peaks.get(name, value).float(), value.float())


def largest_logit(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """What `scaled_dot_product_attention` with these arguments hands to its softmax, at most."""
    if enable_gqa:
        key = key.repeat_interleave(query.shape[-3] // key.shape[-3], -3)
    queries, keys = query.shape[-2], key.shape[-2]
    rows = max(1, CHUNK_LOGITS // (keys * math.prod(query.shape[:-2])))
    peaks = []
    for start in range(0, queries, rows):
        logits = query[..., start : start + rows, :] @ key.mT
        logits *= query.shape[-1] ** -0.5 if scale is None else scale
        if is_causal:
            later = torch.ones(logits.shape[-2:], dtype=torch.bool, device=logits.device)
            logits.masked_fill_(later.triu(start + 1), -math.inf)
        if attn_mask is not None:
            mask = attn_mask.expand(*attn_mask.shape[:-2], queries, keys)
            mask = mask[..., start : start + rows, :]
            logits = logits.where(mask, -math.inf) if mask.dtype == torch.bool else logits + mask
        peaks.append(logits.amax())
    return torch.stack(peaks).amax()


def probe(model: nn.Module, layers: Sequence[Layer], batch: MicroBatch) -> Probe:
    found = Probe(model, layers)
    if batch.tape is None:
        return found
    entries = batch.tape.leading_to(batch.backward)
    while entries and not entries[-1].is_whole:
        entries.pop()
    with sandbox(model, batch.tape.states, batch.tape.sources) as aliases:
        player = Player(entries, aliases)
        with eager(), around_modules(found.call), found:
            for _ in player.play(with_gradients=False):
                pass
    return found
