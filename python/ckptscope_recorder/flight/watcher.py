"""Checks each step before the optimizer takes it."""

from __future__ import annotations

import atexit
import math
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import torch
from torch import Tensor, distributed, nn
from torch.amp.grad_scaler import GradScaler
from torch.optim import Optimizer

from ..common import Arguments, Function, Keywords, log, replaced
from ..document import write
from ..internals import has_foreign_modes, is_sharded, norms_of
from ..tensors import plain_values
from .events import Event, EventFinder
from .fuse import Fuse
from .layer_log import LayerLog
from .rerun import overflowed_by_scale, rerun_fault, rerun_spike
from .sample import Sample
from .taps import MAX_HELD_BYTES, MicroBatch, Taps

Parameters = ParamSpec("Parameters")
Value = TypeVar("Value")

MAX_MICRO_BATCHES = 4096


class Watcher:
    """What `watch` returns. It works until it is closed or the process ends."""

    def __init__(
        self,
        model: nn.Module,
        optimizer: Optimizer,
        folder: Path,
        *,
        step: int | None,
        every: int,
        max_recordings: int,
        budget_bytes: int,
    ) -> None:
        self.step = step
        """How many steps the run has taken."""
        self.recordings: list[Path] = []
        """The recordings written so far."""
        self.model = model
        self.optimizer = optimizer
        self.folder = folder
        self.budget_bytes = budget_bytes
        self.fuse = Fuse("stopped watching")
        self.probing = Fuse("stopped logging activations")
        self.doubting = Fuse("takes every step that the GradScaler skips for routine")
        self.logging = Fuse("stopped logging layers")
        self.taps = Taps(model, self.fuse, self.after_backward)
        self.events = EventFinder(max_recordings)
        self.layer_log = LayerLog(every)
        self.batches: list[MicroBatch] = []
        self.earlier: tuple[MicroBatch, float] | None = None
        """A batch of the last step, with its loss then."""
        self.sample: Sample | None = None
        self.unwritten: Sample | None = None
        self.in_scaler = False
        self.is_skipping = False
        self.rank: int | None = None
        self.installed = ExitStack()
        self.fuse(self.install)

    def follow(self, function: Callable[Parameters, Value]) -> Callable[Parameters, Value]:
        """Wrap a function that goes from a batch to its loss, so that it is run again whole.

        Only needed where the model is called inside a compiled function or not as `model(...)`, or
        where the loss goes through compiled code or a custom autograd function.
        """

        @wraps(function)
        def followed(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Value:
            value: Value = self.taps.call(function, function, args, kwargs)
            return value

        return followed

    def close(self) -> None:
        """Write what is left of the log, and put PyTorch back as it was."""
        self.installed.close()
        if sample := self.unwritten:
            self.logging(lambda: self.write_sample(fetch(list(sample.values.values()))))
        self.fuse.blown = True
        self.batches, self.earlier = [], None

    def __enter__(self) -> Watcher:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def install(self) -> None:
        if is_sharded(self.model):
            raise NotImplementedError("one rank cannot run a step of a sharded model again")
        stack = self.installed
        self.taps.install(stack)
        stack.enter_context(replaced(GradScaler, "step", self.tap_scaler(GradScaler.step)))
        stack.enter_context(self.optimizer.register_step_pre_hook(self.before_optimizer))
        stack.enter_context(self.optimizer.register_step_post_hook(self.after_optimizer))
        atexit.register(self.close)
        stack.callback(atexit.unregister, self.close)

    def tap_scaler(self, original: Function) -> Function:
        """A step that the scaler skips never reaches the optimizer's hooks."""

        @wraps(original)
        def step(scaler: GradScaler, optimizer: Optimizer, *args: object, **kwargs: object) -> Any:  # noqa: ANN401
            if innermost(optimizer) is not self.optimizer or not scaler.is_enabled():
                return original(scaler, optimizer, *args, **kwargs)
            self.fuse(self.check)
            with replaced(self, "in_scaler", True):
                output = original(scaler, optimizer, *args, **kwargs)
            self.fuse(self.after_update)
            return output

        return step

    def before_optimizer(
        self, _: Optimizer, args: Arguments, kwargs: Keywords
    ) -> tuple[Arguments, Keywords] | None:
        if self.in_scaler:
            return None
        closure = kwargs.get("closure", args[1] if len(args) > 1 else None)
        if not callable(closure):
            self.fuse(self.check)
            return None

        def checked() -> object:
            loss = closure()
            self.fuse(self.check)
            return loss

        if "closure" in kwargs:
            return args, kwargs | {"closure": checked}
        return (args[0], checked, *args[2:]), kwargs

    def after_optimizer(self, *_: object) -> None:
        if not self.in_scaler:
            self.fuse(self.after_update)

    def next_step(self) -> int:
        if self.step is None:  # By now, a resumed run has loaded the optimizer's state.
            counts = (state["step"] for state in self.optimizer.state.values() if "step" in state)
            self.step = int(next(counts, 0))
        return self.step + 1

    def after_backward(self, batch: MicroBatch) -> None:
        self.batches = [*self.batches[-MAX_MICRO_BATCHES:], batch]
        held_bytes = 0
        for older in reversed(self.batches):
            held_bytes += older.tape.held_bytes if older.tape else 0
            if held_bytes > MAX_HELD_BYTES and older is not batch:
                older.tape = None
        if self.layer_log.is_due(step := self.next_step()):
            self.sample = self.sample or self.logging(Sample, self.model, step)
            if self.sample:
                self.logging(self.sample.after_backward, batch)

    def check(self) -> None:
        if self.taps.inside:
            raise NotImplementedError("the optimizer steps inside the call that would be run again")
        self.taps.forget()
        self.rank = current_rank()  # Kept, since the log's last line outlives the process group.
        batches, self.batches = self.batches, []
        weights = (weight for group in self.optimizer.param_groups for weight in group["params"])
        grads = [grad for weight in weights if (grad := weight.grad) is not None]
        if not grads or self.taps.is_idle():
            return
        scored = [batch for batch in batches if batch.loss is not None]
        scale = batches[-1].scale if batches else None
        logged = list(self.unwritten.values.values()) if self.unwritten else []
        losses = [batch.loss for batch in scored if batch.loss is not None]
        grads = [plain_values(grad) if grad.is_sparse else grad for grad in grads]

        # The one wait for the device.
        norm, *values = fetch(
            [norms_of(grads), *losses, *logged, *([] if scale is None else [scale])]
        )
        factor = 1 if scale is None else values.pop()
        self.logging(self.write_sample, values[len(scored) :])
        by_batch = {b: value / (factor or 1) for b, value in zip(scored, values, strict=False)}

        # A norm can overflow where no value does.
        is_finite = math.isfinite(norm) or (factor <= 1 and all(g.isfinite().all() for g in grads))
        is_skipped = not is_finite and factor > 1
        loss = sum(by_batch.values()) if by_batch else None
        is_sound = is_finite or (is_skipped and self.is_routine(batches, loss))
        self.is_skipping = is_skipped
        event = self.events.find(loss, gradients_are_sound=is_sound)
        if event:
            failure = f"could not record step {self.next_step()}, where {event}"
            self.taps.aside(partial(Fuse(failure), self.record, event, batches, by_batch))
        if by_batch and not event:
            self.earlier = scored[-1], by_batch[scored[-1]]
        if self.sample and batches and not has_foreign_modes():
            before = partial(self.logging, self.sample.before_update, batches[-1], self.probing)
            self.taps.aside(before)
            if is_skipped:
                self.sample.drop_skipped()

    def is_routine(self, batches: list[MicroBatch], loss: float | None) -> bool:
        """Only the first skip of a stretch is tried without its scale, as that costs a step."""
        if self.is_skipping or not math.isfinite(loss or 0):
            return self.events.was_finite
        trial = partial(self.doubting, overflowed_by_scale, self.model, batches)
        return self.taps.aside(trial) is not False

    def after_update(self) -> None:
        self.step = self.next_step()
        if self.sample:
            self.logging(self.sample.after_update)
            self.unwritten, self.sample = self.sample, None
            self.taps.survey()

    def record(
        self, event: Event, batches: list[MicroBatch], losses: dict[MicroBatch, float]
    ) -> None:
        model, budget, step = self.model, self.budget_bytes, self.next_step()
        if event.kind == "loss-spike":
            batch = max(losses, key=losses.__getitem__)
            recorder = rerun_spike(model, batch, losses[batch], self.earlier, event, budget)
        else:
            suspects = [batch for batch, loss in losses.items() if not math.isfinite(loss)]
            taped = [batch for batch in suspects or batches if batch.tape]
            recorder = rerun_fault(model, taped, event, budget)
        event.rank = self.rank
        path = self.path_of(f"step_{step}", "msgpack")
        path.parent.mkdir(parents=True, exist_ok=True)
        write(recorder, path, step, asdict(event))
        self.recordings.append(path)
        remark = "" if event.reproduced else ", where it did not happen again"
        log.warning("ckptscope: at step %d %s. Recorded in %s%s.", step, event, path, remark)

    def write_sample(self, values: Sequence[float]) -> None:
        sample, self.unwritten = self.unwritten, None
        if sample:
            # Series of one name are one series, so the other ranks' have names of their own.
            prefix = f"rank{self.rank}/" if self.rank else ""
            named = {prefix + name: it for name, it in zip(sample.values, values, strict=True)}
            self.layer_log.write(self.path_of("layers", "jsonl"), sample.step, named)

    def path_of(self, stem: str, extension: str) -> Path:
        own = "" if self.rank is None else f".rank{self.rank}"
        return self.folder / f"{stem}{own}.{extension}"


def innermost(optimizer: Optimizer) -> Optimizer:
    """Accelerate and Lightning wrap the optimizer."""
    inner = getattr(optimizer, "optimizer", None)
    return innermost(inner) if isinstance(inner, Optimizer) else optimizer


def current_rank() -> int | None:
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank()
    return int(os.environ["RANK"]) if "RANK" in os.environ else None


def fetch(scalars: Sequence[Tensor]) -> list[float]:
    device = scalars[0].device if scalars else None
    parts = [scalar.to(device, torch.float32).reshape(()) for scalar in scalars]
    return torch.stack(parts).tolist() if parts else []
