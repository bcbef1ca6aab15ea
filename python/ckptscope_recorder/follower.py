"""Following the forward pass."""

from __future__ import annotations

import inspect
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from .calls import (
    CASTS,
    OVERWRITES,
    REARRANGEMENTS,
    Call,
    allocates,
    attributes_of,
    is_backward,
    name_of,
    opened,
    text_of,
    written_by,
)
from .common import Arguments, Function, Keywords, Scope, error_text, log
from .graph import Binding, Graph
from .internals import (
    active_modes,
    around_modules,
    eager,
    hidden,
    is_compiling,
    storage_of,
    unseen,
    version_of,
    without,
)
from .nodes import Node, Result
from .passes import Pass
from .tensors import named_tensors, tensors_in


class Follower(TorchFunctionMode):
    """Builds the graph of the torch calls made on this thread.

    A function mode sees calls as they were written (`linear`, not `t` and `addmm`), and hands
    each on untouched, so the same kernels run as without it.
    """

    def __init__(self, model: nn.Module, budget_bytes: int) -> None:
        super().__init__()
        self.model = model
        self.graph = Graph(model, budget_bytes)
        self.paths = {
            id(module): tuple(path.split(".")) if path else ()
            for path, module in model.named_modules()
        }
        self.modules: list[Scope] = [()]
        self.current: Pass | None = None
        self.calls = 0
        self.process = os.getpid()
        self.stopped: str | None = None
        """Why nothing more is recorded."""

    def place(self) -> tuple[Scope, Scope]:
        """The module and the pass that a node made now belongs to."""
        return self.modules[-1], self.current.prefix if self.current else ()

    @contextmanager
    def watching(self) -> Iterator[None]:
        thread = threading.get_ident()

        def call(module: nn.Module, run: Function, args: Arguments, kwargs: Keywords) -> object:
            is_watched = threading.get_ident() == thread and self in active_modes()
            return self.call(module, run, args, kwargs) if is_watched else run()

        # Hooks on the modules, or a mode that they can see, would turn off the fused paths
        # of attention and the transformer encoder, and so change their results.
        with eager(self.call_whole), around_modules(call), hidden(self), self:
            yield

    @contextmanager
    def bookkeeping(self) -> Iterator[None]:
        """The recorder's own work: unseen by modes and autograd, and never fatal to the model."""
        try:
            with unseen(), torch.no_grad():
                yield
        except Exception as error:
            self.stopped = f"The recorder failed: {error_text(error)}"
            log.exception("ckptscope stopped recording")

    def call(self, module: nn.Module, run: Function, args: Arguments, kwargs: Keywords) -> object:
        is_root = module is self.model and self.current is None
        stranger = (*self.modules[-1], type(module).__name__)
        self.modules.append(self.paths.get(id(module), stranger))
        try:
            if is_root:
                with self.bookkeeping():
                    self.begin(args, kwargs)
            output = run()
            if not self.stopped:
                with self.bookkeeping():
                    if isinstance(module, torch.jit.ScriptModule):
                        sources = [*tensors_in((args, kwargs)), *module.parameters()]
                        node = Node("operator", "script", *self.place(), self.resolve(sources))
                        self.compute(node, tensors_in(output))
                    if is_root:
                        self.end(output)
        except BaseException as error:
            with self.bookkeeping():
                self.blame(error, "raise")
                if is_root:
                    self.fail(error)
            raise
        finally:
            self.modules.pop()
            if is_root:
                self.current = None
        return output

    def call_whole(self, op: str, run: Function, args: Arguments, kwargs: Keywords) -> object:
        """An operator that runs functions, as `torch.cond` does, is one node."""
        is_watched = self in active_modes() and not self.stopped
        with without(self):
            output = run(*args, **kwargs)
        with self.bookkeeping():
            if is_watched and (outputs := tensors_in(output)):
                # Only autograd knows which weights the functions closed over.
                edges = outputs[0].grad_fn.next_functions if outputs[0].grad_fn else ()
                weights = [edge.variable for edge, _ in edges if edge and hasattr(edge, "variable")]
                given = [*tensors_in((args, kwargs)), *weights]
                node = Node("operator", op, *self.place(), self.resolve(given))
                node.attributes = attributes_of()
                self.claim(given, self.compute(node, outputs), outputs)
        return output

    def begin(self, args: Arguments, kwargs: Keywords) -> None:
        self.calls += 1
        self.current = Pass((f"call_{self.calls}",) if self.calls > 1 else (), (args, kwargs))
        named = {f"input_{index}": value for index, value in enumerate(args)} | kwargs
        with suppress(TypeError, ValueError):
            named = inspect.signature(self.model.forward).bind(*args, **kwargs).arguments
        for name, tensor in () if self.stopped else named_tensors(named):
            source = self.source(tensor, name.removeprefix("kwargs."))
            self.current.labels[source] = f"input:{name}"

    def end(self, output: object) -> None:
        self.add(Node("output", "output", *self.place(), self.resolve(tensors_in(output))))

    def blame(self, error: BaseException, op: str, call: Call | None = None) -> None:
        """Note where an exception began. The model may yet catch it."""

    def fail(self, error: BaseException) -> None:
        """An exception has left the model or the block."""

    def __torch_function__(
        self,
        func: Function,
        types: Sequence[type],
        args: Arguments = (),
        kwargs: Keywords | None = None,
    ) -> object:
        kwargs = kwargs or {}
        # A forked data loader inherits the mode.
        if is_compiling() or self.stopped or os.getpid() != self.process:
            return func(*args, **kwargs)
        if func is nn.functional.multi_head_attention_forward and set(types) <= {Tensor}:
            with self:
                return opened(func)(*args, **kwargs)
        call = Call(name_of(func), func, args, kwargs)
        with self.bookkeeping():
            call.written = written_by(call.op, args, kwargs)
            if call.written:
                call.inputs = self.inputs_of(call)
        try:
            output = self.run(call)
        except BaseException as error:
            with self.bookkeeping():
                if not is_backward(func):  # There, autograd's own node has the blame.
                    self.blame(error, call.op, call)
            raise
        with self.bookkeeping():
            self.follow(call, output)
        return output

    def run(self, call: Call) -> object:
        return call.function(*call.args, **call.kwargs)

    def inputs_of(self, call: Call) -> list[Result]:
        if call.inputs is not None:
            return call.inputs
        read = tensors_in((call.args, {k: v for k, v in call.kwargs.items() if k != "out"}))
        return self.resolve(read[1:] if call.op in OVERWRITES else read)

    def follow(self, call: Call, output: object) -> None:
        outputs = call.written or tensors_in(output)
        if not outputs or is_backward(call.function):
            return
        given = tensors_in((call.args, call.kwargs))
        if not call.written:
            # Such as dropout in evaluation, which returns its argument.
            outputs = [tensor for tensor in outputs if not any(tensor is other for other in given)]
            if not outputs or call.op in ("grad", "base"):
                return
            if given and outputs[0].dtype == given[0].dtype and call.op in REARRANGEMENTS | CASTS:
                self.graph.bind(outputs[0], self.source(given[0]))
                return
        attributes = attributes_of(call.args, call.kwargs)
        if call.op == "setitem":
            attributes["arg2"] = text_of(call.args[2])
        inputs = self.inputs_of(call)
        for tensor in call.written:
            if binding := self.graph.bindings.get(tensor):
                binding.result.tensor = None  # Inference tensors count no versions.
        node = Node("operator", call.op, *self.place(), inputs, attributes=attributes)
        node.allocates = allocates(call.op, call.args)
        self.compute(node, outputs)
        for tensor in call.written:
            if storage := storage_of(tensor):
                self.graph.writes[storage] = self.graph.bindings[tensor]
        self.claim(given, node, outputs)

    def claim(self, given: Sequence[Tensor], node: Node, outputs: Sequence[Tensor]) -> None:
        """Tie the autograd nodes that a call made to its node."""

    def compute(self, node: Node, outputs: Sequence[Tensor]) -> Node:
        self.add(node, outputs)
        for tensor, result in zip(outputs, node.results, strict=True):
            self.graph.bind(tensor, result)
        return node

    def add(self, node: Node, outputs: Sequence[Tensor] = ()) -> None:
        self.graph.add(node, outputs)
        if self.current:
            self.current.note(node)

    def resolve(self, tensors: Iterable[Tensor]) -> list[Result]:
        return list(dict.fromkeys(self.source(tensor) for tensor in tensors))

    def source(self, tensor: Tensor, argument: str | None = None) -> Result:
        """The result that a tensor holds now, under a new node if the graph has none for it."""
        graph = self.graph
        name = graph.weight_names.get(id(tensor))
        binding: Binding | None = graph.bindings.get(tensor)
        if binding:
            writes = graph.written_since(tensor, binding)
            if not writes and binding.version == version_of(tensor):
                return binding.result
            binding.result.tensor = None
            if writes or not name:
                node = Node("operator", "updated", *self.place(), [binding.result, *writes])
                return self.compute(node, [tensor]).results[0]
        if name:
            node = Node("weight", name)
        elif argument or len(self.modules) == 1:
            node = Node("input", argument or "tensor", *self.place())
        else:
            node = Node("weight", ".".join((*self.modules[-1], "constant")))
        node.learned = isinstance(tensor, nn.Parameter)
        return graph.bind(tensor, graph.add(node, [tensor]).results[0])
