import copy
import logging
import math
import pickle
import struct

import pytest
import torch
from torch import nn

import ckptscope
from ckptscope_recorder import record, watch
from training import Net, lines_in, loss_of, recordings_in, train

pytestmark = pytest.mark.skipif(torch.__version__ < "2.6", reason="watch() needs PyTorch 2.6")


@pytest.fixture(autouse=True)
def no_failure_of_its_own(caplog, request):
    yield
    errors = [it.getMessage() for it in caplog.get_records("call") if it.levelno >= logging.ERROR]
    assert bool(errors) == ("failure" in request.node.name), errors


def verdict_of(out):
    (path,) = (out / "ckptscope").glob("*.msgpack")
    return str(ckptscope.report(path).verdict)


@pytest.mark.parametrize("fault", [None, "loss", "gradient", "targets"])
@pytest.mark.parametrize("loop", [{}, {"micro_batches": 3}, {"scale": 2.0**20}], ids=str)
def test_training_is_the_same_to_the_bit(tmp_path, fault, loop):
    faults = {(14, 0): fault}
    assert train(tmp_path, faults, steps=16, every=2, **loop) == train(
        None, faults, steps=16, **loop
    )
    assert list(recordings_in(tmp_path)) == (["step_14"] if fault else [])


def test_names_the_operation_in_the_loss_and_logs_one_line(tmp_path, caplog):
    train(tmp_path, {(4, 1): "loss"}, micro_batches=3)
    assert "NaN begins at log" in verdict_of(tmp_path)
    (line,) = caplog.messages
    assert "at step 4 the loss is nan" in line
    nodes = {node["path"]: node for node in recordings_in(tmp_path)["step_4"]["recording"]["nodes"]}
    assert nodes["log"]["attributes"]["source"].startswith("training.py:")
    assert nodes["x"]["results"][0]["statistics"]["nan"] == 0


def test_finds_the_micro_batch_whose_gradient_is_nan(tmp_path):
    train(tmp_path, {(3, 1): "gradient"}, micro_batches=3)
    assert "from the +Inf of backward.sqrt_backward" in verdict_of(tmp_path)


def test_runs_again_with_the_same_batch_weights_and_random_state(tmp_path):
    losses = train(tmp_path, {(15, 0): "targets"}, steps=16, micro_batches=2)["losses"]
    file = recordings_in(tmp_path)["step_15"]
    assert struct.pack("f", file["metadata"]["loss"]) == losses[2 * 14][2]


@pytest.mark.parametrize(
    ("fault", "cause", "path"), [("targets", "batch", "tensor"), ("weights", "weights", "head")]
)
def test_tells_a_bad_batch_from_bad_weights(tmp_path, fault, cause, path):
    train(tmp_path, {(15, 0): fault}, steps=16)
    recording = recordings_in(tmp_path)["step_15"]["recording"]
    assert recording["event"]["cause"] == cause
    assert recording["nodes"][recording["event"]["node"]]["path"] in (path, "dropout")


def test_a_scalers_routine_skips_are_no_event(tmp_path):
    assert train(tmp_path, steps=30, scale=2.0**30, every=1)["scale"] < 2**20
    assert not recordings_in(tmp_path)
    assert all(math.isfinite(v) for line in lines_in(tmp_path) for v in list(line.values())[1:])


def test_a_nan_gradient_that_no_scale_cures_is_one_event(tmp_path):
    train(tmp_path, {(step, 0): "gradient" for step in range(2, 9)}, steps=8, scale=16.0)
    assert list(recordings_in(tmp_path)) == ["step_2"]
    assert "sqrt_backward" in verdict_of(tmp_path)


def test_limits_its_recordings(tmp_path):
    faults = {(step, 0): "loss" for step in range(2, 20, 2)}
    train(tmp_path, faults, steps=20, scale=16.0, max_recordings=2, budget_bytes=1000)
    files = recordings_in(tmp_path)
    assert list(files) == ["step_2", "step_4"]
    stored = {**files["step_2"]["inputs"], **files["step_2"]["intermediate_results"]}
    assert sum(len(tensor["data"]) for tensor in stored.values()) <= 1000


def test_its_own_failure_does_not_stop_the_run(tmp_path, caplog):
    (tmp_path / "ckptscope").write_text("A file, where its folder should be.")
    assert train(tmp_path, {(3, 0): "loss"}) == train(None, {(3, 0): "loss"})
    assert any("could not record step 3" in line for line in caplog.messages)


def step_of(model, optimizer, loss):
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()


def test_logs_what_a_hand_computation_gives(tmp_path):
    torch.manual_seed(0)
    block = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, batch_first=True)
    model = nn.Sequential(nn.Linear(4, 8), nn.TransformerEncoder(block, 2))
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    before, x = copy.deepcopy(model), torch.randn(3, 5, 4)
    with watch(model, optimizer, tmp_path):
        model(x)[..., 0].square().mean().backward()
        gradient = torch.cat([w.grad.flatten() for w in model[1].layers[0].parameters()]).norm()
        nn.utils.clip_grad_norm_(model.parameters(), 1e-2)
        optimizer.step()
    old, new = (
        nn.utils.parameters_to_vector(it[1].layers[0].parameters()) for it in (before, model)
    )
    first, hidden = before[1].layers[0], before[0](x)
    projected = nn.functional.linear(
        hidden, first.self_attn.in_proj_weight, first.self_attn.in_proj_bias
    )
    q, k, _ = projected.view(3, 5, 3, 2, 4).permute(2, 0, 3, 1, 4)
    expected = {
        "grad_norm": gradient,
        "update_ratio": (new - old).norm() / new.norm(),
        "max_activation": first(hidden).abs().max(),
        "max_attention_logit": (q @ k.mT).max() / 2,
    }
    (line,) = lines_in(tmp_path)
    for metric, value in expected.items():
        assert line[f"layers/{metric}/1.layers.0"] == pytest.approx(value.item(), rel=1e-3), metric
    assert [key[17:] for key in line if "grad_norm" in key] == ["0", "1.layers.0", "1.layers.1"]


def test_waits_for_the_device_once_a_step(tmp_path, monkeypatch):
    waits = []
    for name in ("item", "tolist", "cpu", "numpy", "__bool__", "__float__", "__int__"):
        original = getattr(torch.Tensor, name)
        monkeypatch.setattr(torch.Tensor, name, lambda *a, f=original: (waits.append(f), f(*a))[1])
    model = nn.Sequential(nn.Linear(4, 8), nn.TransformerEncoderLayer(8, 2, 16))
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    with watch(model, optimizer, tmp_path, every=2):
        for _ in range(6):
            model(torch.randn(3, 2, 4)).square().mean().backward()
            step_of(model, optimizer, model(torch.randn(3, 2, 4)).square().mean())
        assert len(waits) == 6


def test_leaves_the_model_and_pytorch_as_they_were(tmp_path):
    def patched():
        return nn.Linear.__call__, torch.Tensor.backward, torch.overrides.has_torch_function

    before, model = patched(), nn.Linear(2, 2)
    with watch(model, torch.optim.SGD(model.parameters()), tmp_path):
        model(torch.ones(2)).sum()
        assert pickle.loads(pickle.dumps(model))(torch.ones(2)).shape == (2,)
    assert patched() == before
    assert not torch.overrides.has_torch_function((torch.ones(1),))


def test_follows_a_closure_a_resumed_count_and_a_hook(tmp_path):
    model = nn.Linear(2, 2)
    optimizer = torch.optim.Adam(model.parameters())
    for _ in range(7):
        step_of(model, optimizer, model(torch.ones(2)).sum())
    model.bias.register_hook(lambda gradient: gradient * math.nan)
    with watch(model, optimizer, tmp_path):
        optimizer.step(lambda: model(torch.ones(2)).sum().backward())
    assert list(recordings_in(tmp_path)) == ["step_8"]
    assert "backward.bias.hook" in verdict_of(tmp_path)


def test_leaves_out_a_batch_that_the_loop_gave_up_on(tmp_path):
    model = nn.Linear(2, 2)
    optimizer = torch.optim.SGD(model.parameters())
    with watch(model, optimizer, tmp_path):
        model(torch.full((2,), math.nan)).sum()
        parts = torch.zeros(2)
        parts[:1] = (model(torch.ones(2)) + 9).acos().sum()
        step_of(model, optimizer, parts.sum())
    assert "NaN begins at acos" in verdict_of(tmp_path)


def test_follow_runs_a_whole_function_again(tmp_path):
    model = Net()
    optimizer = torch.optim.SGD(model.parameters())
    with watch(model, optimizer, tmp_path) as watcher:
        compute = watcher.follow(lambda x: loss_of(model.forward(x), x[:, :1], "loss"))
        step_of(model, optimizer, compute(torch.randn(4, 8)))
    assert "NaN begins at log" in verdict_of(tmp_path)


def test_records_the_forward_pass_of_a_custom_function_in_the_loss(tmp_path):
    class Root(torch.autograd.Function):
        forward = staticmethod(lambda _, x: (x - 9).sqrt())
        backward = staticmethod(lambda _, gradient: gradient)

    model = nn.Linear(2, 2)
    optimizer = torch.optim.SGD(model.parameters())
    with watch(model, optimizer, tmp_path):
        step_of(model, optimizer, Root.apply(model(torch.ones(2))).sum())
    assert "NaN begins at sqrt" in verdict_of(tmp_path)


def test_a_failure_to_see_the_model_says_what_to_do(tmp_path, caplog):
    model = nn.Linear(2, 2)
    optimizer = torch.optim.SGD(model.parameters())
    with watch(model, optimizer, tmp_path):
        step_of(model, optimizer, model.forward(torch.ones(2)).sum() * math.nan)
    assert "`follow`" in caplog.text


def test_a_record_block_works_inside(tmp_path):
    model = nn.Linear(2, 2)
    optimizer = torch.optim.SGD(model.parameters())
    with watch(model, optimizer, tmp_path), record(model, tmp_path / "ckptscope" / "own.msgpack"):
        step_of(model, optimizer, model(torch.ones(2)).sum())
    paths = [node["path"] for node in recordings_in(tmp_path)["own"]["recording"]["nodes"]]
    assert "backward.weight.grad" in paths
    assert not any("norm" in path or "clone" in path for path in paths)
