"""Writes one recording for each scenario into a folder: scenarios.py FOLDER [NAME...]

A scenario takes `recording`, which is `record` without its path. It runs twice from the same seed,
with and without the recorder, and all that it returns or raises must be the same to the bit.
Prints, as JSON, what each raised and what differed.
"""

import contextlib
import json
import math
import sys
import traceback
import tracemalloc
import weakref
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

from ckptscope_recorder import record
from models import Cnn, Transformer

SCENARIOS = {}


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def scenario_if(available):
    """For what only some releases of PyTorch can do."""
    return scenario if available else lambda function: function


# Half precision, float8 and GradScaler on the CPU.
HAS_CPU_AMP = torch.__version__ >= "2.3"


class Calls(nn.Module):
    """A model whose forward pass is `function(self, x)`."""

    def __init__(self, function, **layers):
        super().__init__()
        self.function = function
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, x):
        return self.function(self, x)


def images():
    return torch.randn(2, 3, 8, 8)


def tokens():
    return torch.randint(1, 32, (2, 8))


def train(recording, model, batch, loss_of=lambda output: output.square().mean(), **options):
    with recording(model, **options):
        output = model(batch)
        loss_of(output).backward()
    return output, model.state_dict(), [weight.grad for weight in model.parameters()]


def root_of_zero(output):
    """A finite loss whose gradient is 0 / 0."""
    return (output - output.detach()).square().sum().sqrt() * 0


@scenario
def cnn_healthy(recording):
    labels = torch.tensor([1, 3])
    return train(recording, Cnn(), images(), lambda y: functional.cross_entropy(y, labels), step=7)


@scenario
def cnn_nan(recording):
    model = Cnn()
    model.stem[1].running_var[2] = -1
    return train(recording, model.eval(), images())


@scenario
def cnn_nan_weight(recording):
    model = Cnn()
    model.conv.weight.data[1, 0, 0, 0] = math.nan
    return train(recording, model, images(), budget_bytes=5000)


@scenario
def cnn_nan_gradient(recording):
    return train(recording, Cnn(), images(), root_of_zero)


@scenario
def cnn_shape_error(recording):
    model = Cnn()
    model.conv = nn.Conv2d(5, 4, 3, padding=1)
    return train(recording, model, images())


@scenario
def transformer_healthy(recording):
    return train(recording, Transformer(), tokens())


@scenario
def transformer_nan(recording):
    padded = tokens()
    padded[0, :2] = 0
    return train(recording, Transformer(), padded, budget_bytes=2048)


@scenario
def transformer_nan_gradient(recording):
    return train(recording, Transformer(), tokens(), root_of_zero)


@scenario
def transformer_shape_error(recording):
    model = Transformer()
    model.blocks[1].mlp[2] = nn.Linear(31, 16, bias=False)
    return train(recording, model, tokens())


@scenario
def transformer_view_error(recording):
    model = Transformer()
    model.blocks[1].attn.heads = 3
    return train(recording, model, tokens())


@scenario
def untraced(recording):
    model = Transformer()
    model.blocks[1].attn.heads = 3
    return train(recording, model, tokens(), trace=False)


@scenario
def earlier_pass(recording):
    model = Cnn()
    train(recording, model, images())
    return train(recording, model, torch.randn(2, 4, 8, 8), trace=False)


def branching(self, x):
    for _ in range(int(x.gt(0).sum())):
        x = self.again(x)
    return self.high(x).tanh() if x.abs().sum() > 0 else self.low(x).sin()


def branching_model(width=4):
    return Calls(branching, again=nn.Linear(4, 4), high=nn.Linear(width, 2), low=nn.Linear(4, 2))


@scenario
def control_flow(recording):
    model = branching_model(width=5)
    with contextlib.suppress(torch.fx.proxy.TraceError, TypeError):
        torch.fx.symbolic_trace(model)
        raise AssertionError("torch.fx should not be able to trace this model")
    with recording(model):
        model(torch.zeros(4))  # No turn of the loop, and the other branch.
    with recording(model):
        model(torch.tensor([1.0, 2.0, -1.0, -1.0]))


@scenario
def own_check(recording):
    def checked(self, x):
        for layer in (self.first, self.second):
            x = layer(x).log()
            assert x.isfinite().all(), "not finite"
        return x.exp()

    model = Calls(checked, first=nn.Linear(4, 16), second=nn.Linear(16, 4))
    with recording(model):
        model(torch.randn(4))


@scenario
def caught(recording):
    def forgiving(_, x):
        try:
            return x @ x
        except RuntimeError:
            return x @ x.T

    model = Calls(forgiving)
    with recording(model):
        return model(torch.randn(2, 3))


@scenario
def interrupted(recording):
    def interrupt(_, x):
        x.exp()
        raise KeyboardInterrupt

    model = Calls(interrupt)
    with recording(model):
        model(torch.randn(2))


class Brittle(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 2

    @staticmethod
    def backward(ctx, gradient):
        raise ValueError("no way back")


@scenario
def backward_error(recording):
    model = Calls(
        lambda self, x: self.last(Brittle.apply(self.first(x))),
        first=nn.Linear(4, 4),
        last=nn.Linear(4, 2),
    )
    return train(recording, model, torch.randn(3, 4))


@scenario
def in_place(recording):
    def overwrite(_, x):
        y = x.neg()
        y[:2].log_()
        return y.exp()

    model = Calls(overwrite)
    with torch.inference_mode(), recording(model):
        return model(torch.tensor([1.0, -1.0, 2.0]))


def encoder():
    layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
    return nn.TransformerEncoder(layer, 2)


@scenario
def fused_encoder(recording):
    model = encoder().eval()
    padding = torch.arange(6) >= torch.tensor([[6], [4]])
    with torch.no_grad(), recording(model):
        return model(torch.randn(2, 6, 16), src_key_padding_mask=padding)


@scenario
def stock_encoder(recording):
    model = encoder()
    with recording(model):
        mask = nn.Transformer.generate_square_subsequent_mask(6)
        output = model(torch.randn(2, 6, 16), mask=mask)
        output.square().mean().backward()
    return output, [weight.grad for weight in model.parameters()]


@scenario_if(HAS_CPU_AMP)
def autocast_overflow(recording):
    model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
    with recording(model):
        with torch.autocast("cpu", torch.float16):
            output = model(torch.randn(3, 4))
        (output.float().sum() * 2.0**20).backward()
    return output, [weight.grad for weight in model.parameters()]


@scenario_if(HAS_CPU_AMP)
def scaled_loss(recording):
    model = nn.Linear(4, 4)
    scaler = torch.amp.GradScaler("cpu")
    with recording(model):
        scaler.scale(model(torch.randn(3, 4)).square().mean()).backward()
    return model.weight.grad


def half_adam(recording, **options):
    """Adam's epsilon is zero in float16, so a zero gradient gives 0 / 0."""
    model = nn.Sequential(nn.Linear(4, 4)).half()
    optimizer = torch.optim.Adam(model.parameters(), **options)
    with recording(model):
        optimizer.step(lambda: model(torch.zeros(3, 4).half()).sum().backward())
    return model.state_dict()


@scenario_if(HAS_CPU_AMP)
def adam_single(recording):
    return half_adam(recording)


@scenario_if(HAS_CPU_AMP)
def adam_foreach(recording):
    return half_adam(recording, foreach=True)


@scenario
def second_nan(recording):
    def clean_then_spoil(_, x):
        x = x.sqrt().nan_to_num()
        for _ in range(8):
            x = x - 1
        return x.log()

    model = Calls(clean_then_spoil)
    with recording(model, budget_bytes=4 * 16):
        return model(torch.tensor([1.0, -1.0, 2.0, 3.0]))


def masked_labels(recording, finish):
    labels = torch.tensor([1.0, math.nan, 2.0])

    def loss_of(output):
        known = ~labels.isnan()
        return functional.mse_loss(finish(output)[known], labels[known])

    return train(recording, nn.Linear(4, 3), torch.randn(4), loss_of)


@scenario
def masked_labels_healthy(recording):
    return masked_labels(recording, torch.tanh)


@scenario
def masked_labels_nan(recording):
    return masked_labels(recording, lambda output: (output - 9).log())


def kinds(_, x):
    wide = x.double()
    return (
        x.bfloat16(),
        x.half(),
        x.to(torch.float8_e5m2),
        x.gt(0),
        torch.complex(x, x).conj(),
        x.long() + 2**60,
        wide * 1e300,
        (wide + 1e9).t().split(1),
        x.max(dim=0),
        x[:0],
        x.reciprocal(),
        x.to_sparse(),
    )


def all_kinds(recording, **options):
    model = Calls(kinds)
    with recording(model, **options):
        return model(torch.tensor([[1.5, -2.0], [0.0, 3.0], [-0.0, 7.0]]))[:-1]


@scenario_if(HAS_CPU_AMP)
def kinds_stored(recording):
    return all_kinds(recording)


@scenario_if(HAS_CPU_AMP)
def kinds_measured(recording):
    return all_kinds(recording, budget_bytes=0)


def large(recording, **options):
    model = Calls(lambda _, x: x.t()[1:].cumsum(0).log())
    with recording(model, **options):
        return model(torch.randn(700, 900) + 0.1)


@scenario
def large_stored(recording):
    return large(recording)


@scenario
def large_measured(recording):
    return large(recording, budget_bytes=0)


@scenario
def checkpointed(recording):
    def saving(self, x):
        x = checkpoint(self.first, x, use_reentrant=False)
        return checkpoint(self.second, x, use_reentrant=True)

    first, second = (nn.Sequential(nn.Linear(4, 4), nn.Dropout(), nn.Tanh()) for _ in range(2))
    return train(recording, Calls(saving, first=first, second=second), torch.randn(3, 4))


@scenario
def recurrent(recording):
    model = Calls(lambda self, x: self.lstm(x)[0], lstm=nn.LSTM(4, 4))
    return train(recording, model, torch.randn(3, 2, 4))


@scenario_if(hasattr(torch.jit, "script"))
def scripted(recording):
    return train(recording, nn.Sequential(torch.jit.script(nn.Linear(4, 2))), torch.randn(3, 4))


@scenario_if(torch.__version__ >= "2.6")
def conditional(recording):
    def choose(self, x):
        x = self.first(x)
        return torch.cond(x.sum() > 0, lambda y: self.high(y), lambda y: self.low(y), (x,))

    layers = {name: nn.Linear(4, 4) for name in ("first", "high", "low")}
    return train(recording, Calls(choose, **layers), torch.randn(3, 4))


@scenario
def uninitialised(recording):
    def fill(self, x):
        rows = []
        for allocate in (lambda: x.new(3, 64), lambda: x.new_empty(3, 64)):
            rows.append(allocate())
            with torch._C.DisableTorchFunction():  # As the allocator may have left it.
                rows[-1].numpy()[:] = math.nan
        rows[0][0] = self.fc(x[0])
        rows[0][1:] = self.fc(x[1:])
        for row in range(3):
            rows[1][row].copy_(x[row])
        return rows[0] + rows[1]

    return train(recording, Calls(fill, fc=nn.Linear(64, 64)), torch.randn(3, 64))


def hooked(recording, attach):
    model = nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 2))
    attach(model)
    return train(recording, model, torch.randn(3, 4))


def spoil(gradient):
    return gradient * math.nan


@scenario
def hook_on_result(recording):
    def attach(_, __, output):
        output.register_hook(spoil)

    return hooked(recording, lambda model: model[1].register_forward_hook(attach))


@scenario
def hook_on_weight(recording):
    return hooked(recording, lambda model: model[0].weight.register_hook(spoil))


@scenario
def hook_on_module(recording):
    def hook(_, gradients, __):
        return tuple(map(spoil, gradients))

    return hooked(recording, lambda model: model[1].register_full_backward_hook(hook))


@scenario_if(torch.__version__ >= "2.1")
def hook_after_sum(recording):
    def hook(weight):
        weight.grad = spoil(weight.grad)

    return hooked(recording, lambda m: m[0].weight.register_post_accumulate_grad_hook(hook))


@scenario
def root_of_relu(recording):
    """The manual's example: the root's infinite slope at zero meets the ReLU's zero."""
    model = nn.Sequential(nn.Linear(8, 8), nn.ReLU())
    return train(recording, model, torch.randn(4, 8), lambda y: y.sqrt().sum())


@scenario
def masked_loss(recording):
    def loss_of(output):
        scores = output.masked_fill(torch.tensor([True, False]), -math.inf)
        return functional.cross_entropy(scores, torch.zeros(3, dtype=torch.long))

    return train(recording, nn.Linear(4, 2), torch.randn(3, 4), loss_of)


@scenario
def masked_choice(recording):
    def loss_of(output):
        scores = output.masked_fill(torch.tensor([True, False]), -math.inf)
        return -scores.log_softmax(-1)[:, 0].mean()

    return train(recording, nn.Linear(4, 2), torch.randn(3, 4), loss_of)


@scenario
def infinite_scalar(recording):
    def nearest(self, x):
        return torch.where(x > -0.5, self.fc(x), self.far).amin(-1)

    model = Calls(nearest, fc=nn.Linear(8, 8))
    model.register_buffer("far", torch.tensor(math.inf))
    return train(recording, model, torch.randn(3, 8))


def scaled_loop(recording, loss_at, steps=6, **options):
    model = nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 2))
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    scaler = torch.amp.GradScaler("cpu", **options)
    with recording(model):
        for step in range(steps):
            optimizer.zero_grad()
            with torch.autocast("cpu", torch.float16):
                output = model(torch.randn(4, 8))
            scaler.scale(loss_at(step, output.float())).backward()
            scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            scaler.step(optimizer)
            scaler.update()
    assert scaler.get_scale() < 65536
    return model.state_dict()


@scenario_if(HAS_CPU_AMP)
def scaler_healthy(recording):
    return scaled_loop(recording, lambda _, y: (y - 10).square().mean())


@scenario_if(HAS_CPU_AMP)
def scaler_then_log(recording):
    return scaled_loop(recording, lambda step, y: (y - 10 if step < 5 else y.log()).square().mean())


@scenario_if(HAS_CPU_AMP)
def scaler_never_steps(recording):
    return scaled_loop(recording, lambda _, y: root_of_zero(y), init_scale=8.0)


@scenario
def gradient_penalty(recording):
    model = nn.Sequential(nn.Linear(4, 4), nn.Tanh())
    x = torch.randn(3, 4, requires_grad=True)
    with recording(model):
        (slope,) = torch.autograd.grad(model(x).sum(), x, create_graph=True)
        slope.square().sum().backward()
        rows = torch.vmap(model)(x)
    return rows, x.grad, [weight.grad for weight in model.parameters()]


@scenario
def long_loop(recording):
    model = nn.Linear(4, 4)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    with recording(model, max_nodes=40):
        for step in range(60):
            optimizer.zero_grad()
            (model(torch.randn(4)) * 0 + (1 if step < 30 else -1)).sqrt().sum().backward()
            optimizer.step()
    return model.state_dict()


@scenario
def saturated_softmax(recording):
    model = Calls(lambda self, x: (self.fc(x) * 1e9).softmax(-1).log(), fc=nn.Linear(4, 4))
    with recording(model):
        return model(torch.randn(4))


@scenario
def lowest_masks(recording):
    def attend(self, x):
        lowest = torch.full((4, 4), torch.finfo(x.dtype).min).triu(1)
        return (self.fc(x) + (lowest + lowest)).softmax(-1)

    model = Calls(attend, fc=nn.Linear(4, 4))
    with recording(model):
        return model(torch.randn(4, 4))


@scenario_if(torch.__version__ >= "2.6")
def compiled(recording):
    return train(recording, torch.compile(Cnn(), backend="eager"), images())


@scenario
def lazy(recording):
    model = nn.Sequential(nn.LazyLinear(3), nn.LazyBatchNorm1d())
    return train(recording, model, torch.randn(5, 4))


@scenario
def bounded_memory(recording):
    """Forty results of 1 MiB pass through a budget of 4 MiB."""
    model = nn.Sequential(*(nn.Tanh() for _ in range(40)))
    x = torch.randn(2**18)
    tracemalloc.start()
    with recording(model, budget_bytes=4 * 2**20):
        model(x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 2**20, f"{peak} bytes at the peak"


@scenario
def other_mode(recording):
    """Selective checkpointing and FLOP counters must see the model's operators and no others."""
    seen = []

    class Listing(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            seen.append(str(func))
            return func(*args, **(kwargs or {}))

    model = Cnn()
    with recording(model), Listing():
        model(images())
    return seen


@scenario
def unwritable(recording):
    model = Cnn()
    with recording(model):
        model(torch.randn(3))


@scenario
def holds_no_tensors(recording):
    model = Cnn()
    with recording(model):
        output = model(images())
        alive = weakref.ref(output)
        del output
        assert alive() is None


def bits_of(value):
    if isinstance(value, torch.Tensor):
        flat = value.detach().resolve_conj().flatten().clone(memory_format=torch.contiguous_format)
        return value.dtype, value.shape, bytes(flat.view(torch.uint8).tolist())
    if isinstance(value, dict):
        return {key: bits_of(item) for key, item in value.items()}
    return [bits_of(item) for item in value] if isinstance(value, (list, tuple)) else value


def outcome_of(function, recording):
    torch.manual_seed(0)
    try:
        returned, raised = bits_of(function(recording)), None
    except (Exception, KeyboardInterrupt) as error:
        returned, raised = None, traceback.format_exception_only(error)[0].strip()
    return {"returned": returned, "raised": raised, "generator": bits_of(torch.get_rng_state())}


def run(name, folder):
    def patched():
        return nn.Module._call_impl, torch.overrides.has_torch_function

    def recording(model, **options):
        return record(model, folder / f"{name}.msgpack", **options)

    if name == "unwritable":
        (folder / f"{name}.msgpack").mkdir(exist_ok=True)
    before = patched()
    plain = outcome_of(SCENARIOS[name], lambda *_, **__: contextlib.nullcontext())
    recorded = outcome_of(SCENARIOS[name], recording)
    differences = [part for part in plain if plain[part] != recorded[part]]
    if patched() != before or torch.overrides.has_torch_function((torch.ones(1),)):
        differences.append("torch")
    return {"raised": recorded["raised"], "differences": differences}


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(json.dumps({name: run(name, Path(sys.argv[1])) for name in sys.argv[2:] or SCENARIOS}))
