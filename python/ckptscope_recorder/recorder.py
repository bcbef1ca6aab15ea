"""Following a real run: its losses, optimizer steps and failures."""

from __future__ import annotations

import time
import traceback
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress

import torch
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

from .backward import Backward
from .budget import Rank
from .calls import QUESTIONS, Call, attributes_of, callers, is_backward, source_of
from .common import Arguments, AutogradNode, Keywords, Scope, error_text, identity_of
from .follower import Follower
from .graph import Graph
from .nodes import Health, Node, Result
from .passes import Pass, Step, steps_after
from .tensors import tensors_in
from .tracer import trace_steps

GOOD_PASSES = WeakIdKeyDictionary()
"""The steps of each model's last recorded call that returned."""


class Recorder(Follower):
    """Follows the real run, with its failures and its backward passes."""

    def __init__(self, model: nn.Module, budget_bytes: int, max_nodes: int) -> None:
        super().__init__(model, budget_bytes)
        self.max_nodes = max_nodes
        self.started = time.time()
        self.notes: dict[str, str] = {}
        self.loss: float | None = None
        self.backward_calls = 0
        self.suspect: tuple[tuple[int, str], Node] | None = None
        self.failed: Node | None = None
        self.failed_pass: tuple[Pass, Node] | None = None
        self.tag = object()
        """The key, in an autograd node's metadata, of its forward node."""

    def begin(self, args: Arguments, kwargs: Keywords) -> None:
        if len(self.graph.nodes) > self.max_nodes and not self.stopped:
            if self.graph.health == Health.NAN or self.failed:
                self.stopped = f"The graph passed max_nodes in call {self.calls} of the model."
            else:
                self.graph = Graph(self.model, self.graph.budget.size_bytes)
                self.tag = object()
                self.notes["dropped"] = f"The model's first {self.calls} calls, past max_nodes."
        super().begin(args, kwargs)

    def end(self, output: object) -> None:
        super().end(output)
        if self.current:
            GOOD_PASSES[self.model] = self.current.steps

    def numbered(self, name: str) -> Scope:
        return (f"{name}_{self.backward_calls}" if self.backward_calls > 1 else name,)

    def place(self) -> tuple[Scope, Scope]:
        # Hooks on the optimizer would take in its closure too, and cannot tell the parameter.
        frames = callers() if len(self.modules) == 1 else []
        owners = (frame.f_locals.get("self") for frame in frames if frame.f_code.co_name == "step")
        if not any(isinstance(owner, torch.optim.Optimizer) for owner in owners):
            return super().place()
        held = (id(frame.f_locals.get(name)) for frame in frames for name in ("param", "p"))
        name = next(filter(None, map(self.graph.weight_names.get, held)), None)
        return (name,) if name else (), self.numbered("optimizer")

    def compute(self, node: Node, outputs: Sequence[Tensor]) -> Node:
        super().compute(node, outputs)
        node.scales_loss = node.op == "mul" and any(
            frame.f_code.co_filename.endswith("grad_scaler.py") for frame in callers()
        )
        if len(outputs) > 1:  # As when an optimizer updates all parameters in one call.
            faulty = (id(t) for t, r in zip(outputs, node.results, strict=True) if r.health)
            if name := next(filter(None, map(self.graph.weight_names.get, faulty)), None):
                node.attributes["faulty_parameter"] = name
        return node

    def run(self, call: Call) -> object:
        if is_backward(call.function):
            return self.run_backward(call)
        output = super().run(call)
        if self.current and call.function in QUESTIONS:
            self.current.answers[self.current.label(self.modules[-1], call.op)] = output
            if isinstance(output, bool):
                self.current.last_test = (attributes_of().get("source"), output)
        return output

    def run_backward(self, call: Call) -> object:
        self.backward_calls += 1
        backward = Backward(self, self.numbered("backward"))
        returns_gradients = call.function is torch.autograd.grad
        with ExitStack() as hooks:
            with self.bookkeeping():
                roots = tensors_in((*call.args, *call.kwargs.values())[0])
                if not returns_gradients and len(roots) == 1 and roots[0].numel() == 1:
                    loss = self.source(roots[0])
                    found = (loss.node.inputs[0] if loss.node.scales_loss else loss).statistics
                    self.loss = float(found.head[0]) if found else None
                backward.attach(roots, hooks)
            try:
                output = super().run(call)
            except BaseException as error:
                with self.bookkeeping():
                    backward.fail(error)
                raise
        with self.bookkeeping():
            if returns_gradients and isinstance(output, tuple):
                backward.add_returned_gradients(call.args[1], output)
            else:
                backward.add_unseen_gradients()
        return output

    def claim(self, given: Sequence[Tensor], node: Node, outputs: Sequence[Tensor]) -> None:
        # An argument's autograd node is still unclaimed if a custom Function made it.
        owners = [
            (tensor, binding.result.node)
            for tensor in given
            if (binding := self.graph.bindings.get(tensor))
        ]
        for tensor, owner in (*owners, *((tensor, node) for tensor in outputs)):
            waiting = []
            with suppress(RuntimeError):  # A view that was changed under no_grad refuses.
                waiting.append(tensor.grad_fn)
            while waiting:
                function: AutogradNode = waiting.pop()
                if function and function.next_functions and self.tag not in function.metadata:
                    function.metadata[self.tag] = weakref.ref(owner)
                    waiting += [following for following, _ in function.next_functions]

    def blame(self, error: BaseException, op: str, call: Call | None = None) -> None:
        if not call and self.suspect and self.suspect[0] in map(identity_of, causes_of(error)):
            return
        node = Node("operator", op, *self.place())
        if call:
            node.inputs = self.inputs_of(call)
            node.attributes = attributes_of(call.args, call.kwargs)
        else:
            last = next((n for n in reversed(self.graph.nodes) if n.results), None)
            node.inputs = last.results[:1] if last and not self.stopped else []
            node.attributes = source_of(reversed([*traceback.walk_tb(error.__traceback__)]))
        self.suspect = (identity_of(error), node)

    def fail(self, error: BaseException) -> None:
        self.blame(error, "raise")
        if self.suspect is None or self.suspect[1] is self.failed:
            return
        node = self.failed = self.suspect[1]
        node.state, node.error = "failed", error_text(error)
        self.graph.add(node)
        self.graph.keep(node.inputs, Rank.FAULT)
        if self.current and not self.stopped:
            self.failed_pass = (self.current, node)

    def add_remaining(self, trace: bool) -> None:
        if self.failed_pass is None:
            return
        failed_pass, failed = self.failed_pass
        origin = "an earlier pass"
        steps = steps_after(failed_pass.steps, GOOD_PASSES.get(self.model, []), failed)
        if not steps and trace:
            traced = trace_steps(self.model, failed_pass, failed)
            steps = steps_after(failed_pass.steps, traced, failed)
            whole = steps and steps[-1].kind == "output"
            origin = "tracing" if whole else "tracing, which stopped before the end"
        self.notes["remaining"] = f"From {origin}." if steps else "Unknown."
        with self.bookkeeping():
            self.add_steps(steps, failed_pass, failed)

    def add_steps(self, steps: list[Step], failed_pass: Pass, failed: Node) -> None:
        known = {label: result for result, label in failed_pass.labels.items()}
        nodes: dict[str, Node] = {}
        stopper = [Result(failed)]
        if steps and steps[0].label == failed_pass.label(failed.module, failed.op):
            nodes[steps.pop(0).label], stopper = failed, []
        for step in steps:
            node = Node(step.kind, step.op, step.module, failed_pass.prefix, stopper)
            node.attributes, node.state, stopper = step.attributes, "remaining", []
            for label in step.inputs:
                if maker := nodes.get(label.rpartition("/")[0]):
                    node.inputs.append(Result(maker))
                elif label in known:
                    node.inputs.append(known[label])
                    self.graph.keep([known[label]], Rank.NEEDED)
                elif label in self.graph.weights:
                    node.inputs.append(self.source(self.graph.weights[label]))
            nodes[step.label] = self.graph.add(node)


def causes_of(error: BaseException) -> list[BaseException]:
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    return causes
