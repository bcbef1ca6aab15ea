"""Following the backward pass."""

from __future__ import annotations

import re
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from .budget import Rank
from .common import AutogradNode, Scope, identity_of
from .internals import has_accumulation_hooks, unseen, version_of
from .nodes import Health, Node, Result, health_of, result_of, worst
from .tensors import tensors_in

if TYPE_CHECKING:
    from .recorder import Recorder

BACKWARD_REARRANGEMENT = re.compile(
    "(View|UnsafeView|ReshapeAlias|T|Transpose|Permute|Squeeze|Unsqueeze|Expand|Clone|Alias|ToCopy)"
    r"Backward\d*"
)
MODULE_HOOK = "BackwardHookFunctionBackward"
CAN_OVERFLOW = ("ToCopy", "Expand")


class Backward:
    """Follows one backward pass through hooks on autograd's nodes."""

    def __init__(self, recorder: Recorder, prefix: Scope) -> None:
        self.recorder = recorder
        self.graph = recorder.graph
        self.prefix = prefix
        self.waiting: dict[AutogradNode, list[Result]] = {}
        """The nodes that have not run, in an order they could run in, with their gradients."""
        self.roots: dict[AutogradNode, Result] = {}
        self.running: AutogradNode = None
        self.reentrant: list[Result] = []
        self.gradients_before = self.gradient_versions()
        self.lock = threading.Lock()  # Autograd runs a thread for each device.

    def gradient_versions(self) -> dict[str, tuple[int, int]]:
        with unseen():
            return {
                name: version_of(weight.grad)
                for name, weight in self.graph.weights.items()
                if weight.is_leaf and weight.grad is not None
            }

    def attach(self, roots: Sequence[Tensor], hooks: ExitStack) -> None:
        self.roots = {root.grad_fn: self.recorder.source(root) for root in roots if root.grad_fn}
        users: Counter[AutogradNode] = Counter()
        found = list(self.roots)
        for function in found:
            for following in self.following(function):
                users[following] += 1
                if users[following] == 1 and following not in self.roots:
                    found.append(following)
        ready = [function for function in self.roots if not users[function]]
        while ready:
            function = ready.pop()
            self.waiting[function] = []
            hooks.callback(function.register_prehook(partial(self.before, function)).remove)
            hooks.callback(function.register_hook(partial(self.after, function)).remove)
            for following in self.following(function):
                users[following] -= 1
                if not users[following]:
                    ready.append(following)

    @staticmethod
    def following(function: AutogradNode) -> list[AutogradNode]:
        return [following for following, _ in function.next_functions if following]

    def forward_of(self, function: AutogradNode) -> Node | None:
        owner = function.metadata.get(self.recorder.tag)
        node: Node | None = owner() if owner else None
        return node if node and node.kind == "operator" else None

    def name_of(self, variable: Tensor) -> str:
        binding = self.graph.bindings.get(variable)
        name = binding.result.node.op if binding else "tensor"
        return self.graph.weight_names.get(id(variable), name)

    def node_of(self, function: AutogradNode) -> Node:
        node = Node("operator", function.name(), prefix=self.prefix)
        node.inputs = list(dict.fromkeys(self.waiting.pop(function, [])))
        if hasattr(function, "variable"):
            node.kind, node.op = "gradient", self.name_of(function.variable)
        elif forward := self.forward_of(function):
            node.module = forward.module
            node.attributes = forward.attributes | {"autograd": function.name()}
            if not isinstance(function, torch.autograd.function.BackwardCFunction):
                node.op = f"{forward.op.rstrip('_')}_backward"
        if function.name() == MODULE_HOOK:
            node.op, node.attributes = "hook", {}
            node.module = node.inputs[0].node.module if node.inputs else node.module
        return node

    def before(self, function: AutogradNode, gradients: Sequence[Tensor | None]) -> None:
        with self.lock, self.recorder.bookkeeping():
            self.running = function
            if root := self.roots.pop(function, None):
                seed = Node("operator", "backward", prefix=self.prefix, inputs=[root])
                self.waiting[function] += self.graph.add(seed, tensors_in(gradients)).results
            elif function in self.waiting:
                self.add_arrival(function, tensors_in(gradients))

    def add_arrival(self, function: AutogradNode, gradients: Sequence[Tensor]) -> None:
        """Between two of its nodes, autograd sums the gradients and runs the tensor's hooks."""
        sent = list(dict.fromkeys(self.waiting[function]))
        health = max(map(health_of, gradients), default=Health.FINITE)
        if health == worst(sent) or not any(result.statistics for result in sent):
            return
        # A sum can overflow, and can make NaN of two infinities.
        is_sum = len(self.waiting[function]) > 1 and health == worst(sent) + 1
        node = Node("operator", "add" if is_sum else "hook", prefix=self.prefix, inputs=sent)
        if hasattr(function, "variable"):
            node.module = (self.name_of(function.variable),)
        elif forward := self.forward_of(function):
            node.module = forward.module
        self.waiting[function] = list(self.graph.add(node, gradients).results)

    def after(self, function: AutogradNode, gradients: Sequence[Tensor | None], _: object) -> None:
        with self.lock, self.recorder.bookkeeping():
            self.running = None
            if function not in self.waiting:  # A nested backward pass has reached a weight again.
                return
            node = self.node_of(function)
            if node.kind == "gradient":
                self.add_gradient(node, function.variable)
                return
            sent = [
                (following, gradient)
                for (following, _), gradient in zip(function.next_functions, gradients, strict=True)
                if following and gradient is not None
            ]
            rearranges = BACKWARD_REARRANGEMENT.fullmatch(function.name())
            if not rearranges or function.name().startswith(CAN_OVERFLOW):
                node.results = [result_of(node, gradient) for _, gradient in sent]
            is_origin = worst(node.results) > worst(node.inputs)
            if rearranges and not is_origin:
                for following, _ in sent:
                    self.waiting.get(following, []).extend(node.inputs)
                return
            # Every gradient depends on forward values, but those edges would bury the graph.
            if is_origin and node.op != "hook" and (forward := self.forward_of(function)):
                node.inputs += [*forward.inputs, *forward.results]
            self.graph.add_measured(node)
            for (following, _), result in zip(sent, node.results, strict=True):
                self.waiting.get(following, []).append(result)
            if function.name() == "CheckpointFunctionBackward":
                self.reentrant += node.results

    def add_gradient(self, node: Node, weight: Tensor) -> None:
        if weight.grad is None:
            return
        if node.op in self.gradients_before and (earlier := self.graph.bindings.get(weight.grad)):
            node.inputs.append(earlier.result)
        if has_accumulation_hooks(weight) and health_of(weight.grad) > worst(node.inputs):
            hook = Node("operator", "hook", (node.op,), self.prefix, node.inputs)
            node.inputs = list(self.graph.add(hook, [weight.grad]).results)
        self.graph.bind(weight.grad, self.graph.add(node, [weight.grad]).results[0])

    def add_returned_gradients(
        self, variables: Sequence[object], gradients: Sequence[Tensor | None]
    ) -> None:
        for variable, gradient in zip(variables, gradients, strict=True):
            if isinstance(variable, Tensor) and gradient is not None:
                with torch.enable_grad():  # A leaf's node is reached only through another.
                    function = self.following(variable.view_as(variable).grad_fn)[0]
                node = Node("gradient", self.name_of(variable), prefix=self.prefix)
                node.inputs = list(dict.fromkeys(self.waiting.get(function, [])))
                self.graph.bind(gradient, self.graph.add(node, [gradient]).results[0])

    def add_unseen_gradients(self) -> None:
        """Reentrant checkpointing makes gradients in a nested pass, which has no hooks."""
        for name, version in self.gradient_versions().items():
            weight = self.graph.weights[name]
            binding = self.graph.bindings.get(weight.grad)
            seen = binding and binding.version == version
            if not seen and version != self.gradients_before.get(name):
                node = Node("gradient", name, prefix=self.prefix, inputs=list(self.reentrant))
                self.add_gradient(node, weight)

    def fail(self, error: BaseException) -> None:
        stopped_at = self.running
        if stopped_at in self.waiting:
            failed = self.node_of(stopped_at)
            self.recorder.suspect = (identity_of(error), failed)
            for following in self.following(stopped_at):
                self.waiting.get(following, []).append(Result(failed))
        else:
            self.recorder.blame(error, "raise")
            if self.recorder.suspect:
                self.recorder.suspect[1].prefix = self.prefix
        self.recorder.fail(error)
        self.recorder.failed_pass = None
        for function in list(self.waiting):
            node = self.node_of(function)
            sent = node.inputs
            if not BACKWARD_REARRANGEMENT.fullmatch(function.name()):
                node.state = "remaining"
                self.graph.keep(node.inputs, Rank.NEEDED)
                sent = [Result(self.graph.add(node))]
            for following in self.following(function):
                self.waiting.get(following, []).extend(sent)
