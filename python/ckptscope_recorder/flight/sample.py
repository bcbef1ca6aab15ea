"""Measures the layers at one step. The values stay on the device until the next step is checked."""

from __future__ import annotations

from collections.abc import Mapping

from torch import Tensor, nn

from .fuse import Fuse
from .layers import Update, gradient_norms, layers_of
from .probe import probe
from .taps import MicroBatch


class Sample:
    """The measurements of one step, under the names of their series."""

    def __init__(self, model: nn.Module, step: int) -> None:
        self.model = model
        self.step = step
        self.layers = list(layers_of(model))
        self.values: dict[str, Tensor] = {}
        self.update: Update | None = None

    def add(self, metric: str, by_layer: Mapping[str, Tensor]) -> None:
        self.values |= {f"layers/{metric}/{layer}": value for layer, value in by_layer.items()}

    def after_backward(self, batch: MicroBatch) -> None:
        """Before the loop can clip the gradients."""
        self.add("grad_norm", gradient_norms(self.layers, batch.scale))

    def before_update(self, batch: MicroBatch, probing: Fuse) -> None:
        if found := probing(probe, self.model, self.layers, batch):
            self.add("max_activation", found.activations)
            self.add("max_attention_logit", found.logits)
        self.update = Update(self.layers)

    def after_update(self) -> None:
        if self.update:
            self.add("update_ratio", self.update.ratios())
        self.update = None

    def drop_skipped(self) -> None:
        """A step that a GradScaler skips has no gradient to speak of, and no update."""
        self.values = {k: v for k, v in self.values.items() if "/grad_norm/" not in k}
        self.update = None
