import pytest
import torch
from torch import nn
from torch._dynamo.utils import counters

import ckptscope
from ckptscope_recorder import watch
from scenarios import bits_of
from training import lines_in, loss_of, train

pytestmark = pytest.mark.skipif(torch.__version__ < "2.6", reason="watch() needs PyTorch 2.6")


def in_place(model, **options):
    model.compile(**options)
    return model


def by_block(model, **options):
    for index, block in enumerate(model.blocks):
        model.blocks[index] = torch.compile(block, **options)
    return model


def counted(run):
    """Also gives how many graphs were compiled, and of how many calls."""
    torch.compiler.reset()
    counters.clear()
    return run(), dict(counters["stats"])


@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.slow)])
@pytest.mark.parametrize("way", [torch.compile, in_place, by_block])
def test_the_same_graphs_give_the_same_bits(tmp_path, way, backend):
    def loop(out):
        def wrap(model):
            return way(model, backend=backend, fullgraph=True)

        return train(out, {(4, 1): "loss"}, micro_batches=2, wrap=wrap, every=2)

    assert counted(lambda: loop(tmp_path)) == counted(lambda: loop(None))
    assert "NaN begins at log" in str(ckptscope.report(tmp_path).verdict)
    assert "layers/max_activation/blocks.1" in lines_in(tmp_path)[0]


@pytest.mark.parametrize("compiled", ["loss", "forward", "step"])
def test_compiled_functions_around_the_model(tmp_path, compiled):
    def loop(watched):
        torch.manual_seed(0)
        model = nn.Sequential(nn.Linear(4, 4), nn.Dropout(), nn.Linear(4, 1))
        optimizer = torch.optim.SGD(model.parameters())
        watcher = watched and watch(model, optimizer, tmp_path)

        def maybe(name, function):
            return torch.compile(function, backend="aot_eager") if name == compiled else function

        loss = maybe("loss", loss_of)
        forward = maybe("forward", lambda x, fault: loss(model(x), x[:, :1], fault))
        forward = watcher.follow(forward) if watcher and compiled == "forward" else forward

        def step(x, fault):
            forward(x, fault).backward()
            optimizer.step()

        for fault in (None, None, "loss"):
            maybe("step", step)(torch.randn(3, 4), fault)
        if watcher:
            watcher.close()
        return bits_of(model.state_dict())

    assert counted(lambda: loop(True))[0] == counted(lambda: loop(False))[0]
    if compiled == "forward":
        assert "NaN begins at log" in str(ckptscope.report(tmp_path).verdict)
