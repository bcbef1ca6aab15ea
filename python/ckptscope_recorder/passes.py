"""The steps of one call of the model, by which two calls are matched."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from .calls import CASTS, REARRANGEMENTS
from .common import Arguments, Keywords, Scope
from .nodes import Node, Result


@dataclass(frozen=True, slots=True)
class Step:
    """An operator of a pass, without its values. The same step has the same label in any pass."""

    label: str
    kind: Literal["operator", "output"]
    op: str
    module: Scope
    attributes: dict[str, str]
    inputs: tuple[str, ...]


@dataclass(eq=False)
class Pass:
    """One call of the model."""

    prefix: Scope
    arguments: tuple[Arguments, Keywords]
    steps: list[Step] = field(default_factory=list)
    labels: dict[Result, str] = field(default_factory=dict)
    answers: dict[str, object] = field(default_factory=dict)
    """What Python learned from tensors, as by `item()` or `if`."""
    last_test: tuple[str | None, bool] | None = None
    """The line and the outcome of an `if` on a tensor, when nothing has run since."""
    counts: Counter[str] = field(default_factory=Counter)

    def label(self, module: Scope, op: str) -> str:
        name = ".".join((*module, op))
        self.counts[name] += 1
        return f"{name}#{self.counts[name]}"

    def note(self, node: Node) -> None:
        label = self.label(node.module, node.op)
        self.labels |= {result: f"{label}/{slot}" for slot, result in enumerate(node.results)}
        inputs = tuple(self.labels.get(source, source.node.op) for source in node.inputs)
        kind: Literal["operator", "output"] = "output" if node.kind == "output" else "operator"
        self.steps.append(Step(label, kind, node.op, node.module, node.attributes, inputs))
        self.last_test = None


def steps_after(ran: Sequence[Step], plan: Sequence[Step], failed: Node) -> list[Step]:
    """The rest of `plan`, or nothing if the run had taken another way."""
    seen = {step.label for step in ran}
    positions = {step.label: position for position, step in enumerate(plan)}
    # Which casts do anything depends on autocast and the device, so they prove nothing.
    done = [step for step in ran if step.op not in CASTS and step.op != "updated"]
    # A check that raises, perhaps in a hook, may take steps that the plan does not have.
    while failed.op == "raise" and done and done[-1].module == failed.module:
        if done[-1].label in positions:
            break
        done.pop()
    if done and done[-1].label not in positions:
        return []
    end = positions[done[-1].label] + 1 if done else 0
    if any(step.label not in seen and step.op not in CASTS for step in plan[:end]):
        return []
    rest = [step for step in plan[end:] if step.label not in seen]
    if failed.op == "raise" or failed.op in REARRANGEMENTS | CASTS:
        return rest
    while rest and rest[0].op in CASTS:
        rest.pop(0)
    return rest if rest and (rest[0].module, rest[0].op) == (failed.module, failed.op) else []
