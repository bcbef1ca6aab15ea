"""Which steps are worth a recording."""

from __future__ import annotations

import math
from collections import Counter, deque
from dataclasses import dataclass
from statistics import median
from typing import Literal

WINDOW_STEPS = 30
MIN_STEPS = 10
SPIKE_DEVIATIONS = 10
"""In median absolute deviations, of which about 1.5 make one standard deviation."""
SPIKE_SHARE = 0.2
"""Of the usual loss. Under this a rise is no spike, however smooth the curve was."""


@dataclass
class Event:
    """Why a step was run again, and what that showed. It is written into the recording."""

    kind: Literal["non-finite-loss", "non-finite-gradient", "loss-spike"]
    loss: float | None
    usual_loss: float | None = None
    rank: int | None = None
    reproduced: bool = False
    cause: Literal["batch", "weights"] | None = None
    """Of a spike: whether the batch before it does as badly under the same weights."""
    node: int | None = None
    """Of a spike: where this batch's values first stand out, or else where values are largest."""
    growth: float | None = None
    """The root mean square at that node, over that of the batch before."""

    def __str__(self) -> str:
        if self.kind == "loss-spike":
            return f"the loss spiked from {self.usual_loss:.4g} to {self.loss:.4g}"
        if self.kind == "non-finite-loss":
            return f"the loss is {self.loss}"
        return "a gradient is not finite"


class EventFinder:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.losses: deque[float] = deque(maxlen=WINDOW_STEPS)
        self.spikes_and_faults: Counter[bool] = Counter()
        self.was_finite = True

    def find(self, loss: float | None, *, gradients_are_sound: bool) -> Event | None:
        """Of a stretch of non-finite steps, only the first is an event."""
        event = None
        if loss is not None and not math.isfinite(loss):
            event = Event("non-finite-loss", loss)
        elif not gradients_are_sound:
            event = Event("non-finite-gradient", loss)
        is_repeat = event is not None and not self.was_finite
        self.was_finite = event is None
        if event is None and loss is not None:
            event = self.spike(loss)
            self.losses.append(loss)
        if event is None or is_repeat:
            return None
        # Counted apart, so that spikes cannot use up the room of the NaN that follows them.
        self.spikes_and_faults[self.was_finite] += 1
        return event if self.spikes_and_faults[self.was_finite] <= self.limit else None

    def spike(self, loss: float) -> Event | None:
        if len(self.losses) < MIN_STEPS or loss <= (highest := max(self.losses)):
            return None
        usual = median(self.losses)
        noise = median(abs(each - usual) for each in self.losses)
        # The last term allows for a loss with a heavy tail.
        least = max(SPIKE_DEVIATIONS * noise, SPIKE_SHARE * abs(usual), 3 * (highest - usual))
        return Event("loss-spike", loss, usual) if loss - usual > least else None
