"""What really happened in a run, from knowing its bug and watching every step of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

WINDOW = 15


@dataclass
class Truth:
    """The finding that a run deserves. A healthy run has no `kind`."""

    kind: str | None = None
    # The last step before the bug began to act.
    step: int | None = None
    # The step at which the loss left its course for good.
    blow_step: int | None = None


class RedrawError(Exception):
    """The run is not what its scenario set out to make: a bug did no harm, or luck did some."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise RedrawError(otherwise)


def smoothed(losses: Sequence[float]) -> list[float]:
    half = WINDOW // 2
    return [median(losses[max(0, i - half) : i + half + 1]) for i in range(len(losses))]


def blow_step(losses: Sequence[float]) -> int | None:
    """The step from which the loss has lost half of all that was learnt, and never regains it."""
    require(all(map(math.isfinite, losses)), "the loss is not finite")
    course = smoothed(losses)
    start, best = median(losses[:3]), min(course)
    if start - best < 0.2 * abs(start):
        return None
    limit = (start + best) / 2
    step = 1 + max(i for i, loss in enumerate(course) if loss <= limit)
    return step + 1 if len(losses) - step >= WINDOW else None


def require_blow(losses: Sequence[float]) -> int:
    step = blow_step(losses)
    if step is None:
        raise RedrawError("the loss did not suffer for good")
    return step


def require_learning(losses: Sequence[float]) -> None:
    """A sound recipe can be unlucky, and its run is then no example of health."""
    require(all(map(math.isfinite, losses)), "the loss is not finite")
    start, best = median(losses[:3]), min(smoothed(losses))
    end = median(losses[-2 * WINDOW :])
    require(start - end > 0.1 * abs(start), "little was learnt")
    require(end - best < 0.3 * (start - best), "the loss ended far above its best")
