"""The statistics of one tensor, as the report defines them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import torch
from torch import Tensor

CPU_CHUNK_VALUES = 2**16
DEVICE_CHUNK_VALUES = 2**22
HEAD_VALUES = 8


@dataclass(slots=True)
class Statistics:
    nan: int = 0
    pos_inf: int = 0
    neg_inf: int = 0
    zeros: int = 0
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    std: float | None = None
    l2: float | None = None
    head: list[float] = field(default_factory=list)


def chunks_of(values: Tensor) -> Iterator[Tensor]:
    """Flat runs in row-major order, so that no large view is ever copied whole."""
    # The CPU gains from staying in its cache, and other devices from being waited for less often.
    size = CPU_CHUNK_VALUES if values.is_cpu else DEVICE_CHUNK_VALUES
    if values.numel() <= size:
        yield values.reshape(-1)
    elif len(values) == 1:
        yield from chunks_of(values[0])
    else:
        for rows in values.split(max(1, size * len(values) // values.numel())):
            yield from chunks_of(rows)


def measure(values: Tensor) -> Statistics:
    found = Statistics()
    count, mean, std = 0, 0.0, 0.0
    for stored in chunks_of(values) if values.numel() else ():
        chunk = stored.cpu() if stored.is_mps else stored  # Metal has no float64.
        chunk = chunk.to(torch.complex128).abs() if chunk.is_complex() else chunk.double()
        if len(found.head) < HEAD_VALUES:
            exact = chunk if stored.is_complex() or stored.dtype == torch.bool else stored
            found.head += exact[: HEAD_VALUES - len(found.head)].tolist()
        found.zeros += len(chunk) - int(chunk.count_nonzero())
        low, high = map(float, chunk.aminmax())
        if not (math.isfinite(low) and math.isfinite(high)):
            found.nan += int(chunk.isnan().sum())
            found.pos_inf += int(chunk.isposinf().sum())
            found.neg_inf += int(chunk.isneginf().sum())
            chunk = chunk[chunk.isfinite()]
            if len(chunk) == 0:
                continue
            low, high = map(float, chunk.aminmax())
        found.min = low if found.min is None else min(found.min, low)
        found.max = high if found.max is None else max(found.max, high)

        # Scaling by a power of two is exact, and keeps the squares of float64 in range.
        scale = math.ldexp(0.5, math.frexp(max(-low, high))[1])
        chunk = chunk / scale
        centre = float(chunk.mean())
        spread = float(torch.linalg.vector_norm(chunk.sub_(centre))) / math.sqrt(len(chunk))
        count += len(chunk)
        new = len(chunk) / count
        old = 1 - new
        shift = math.sqrt(old * new)
        std = math.hypot(
            std * math.sqrt(old),
            spread * scale * math.sqrt(new),
            centre * scale * shift - mean * shift,
        )
        mean = mean * old + centre * scale * new
    if count:
        found.mean, found.std = mean, std
        found.l2 = math.hypot(mean, std) * math.sqrt(count)
    return found
