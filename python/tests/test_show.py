"""The kernel's side of `show`. e2e/notebook.spec.ts has the whole, in JupyterLab."""

import pytest
import torch

import ckptscope

pytest.importorskip("anywidget")


def ask(viewer, **request):
    sent = []
    viewer.send = lambda message, buffers=(None,): sent.append(buffers[0] or message["error"])
    viewer.answer(viewer, {"id": "1", **request}, [])
    return sent[0]


def test_keeps_values_as_they_were_shown():
    model = torch.nn.Linear(2, 2)
    torch.nn.init.ones_(model.weight)
    viewer = ckptscope.show(model)
    torch.nn.init.zeros_(model.weight)
    (file,) = viewer.readable
    assert ckptscope.report(file.path).tensors[0].head == [1, 1, 1, 1]
    viewer.close()
    assert not file.path.exists()


def test_sends_the_range_that_is_asked_for_and_no_rewritten_one(tmp_path):
    for name in ("model.bin", "log.csv"):
        (tmp_path / name).write_bytes(b"0123456789")
    viewer = ckptscope.show(tmp_path)
    index = {file["path"].split("/")[1]: at for at, file in enumerate(viewer.files)}
    assert ask(viewer, file=index["model.bin"], offset=2, length=3) == b"234"
    for name in index:
        (tmp_path / name).write_bytes(b"0123456789 and more")
    assert "rewritten" in ask(viewer, file=index["model.bin"], offset=2, length=3)
    assert ask(viewer, file=index["log.csv"], offset=2, length=3) == b"234"


def test_refuses_what_it_cannot_show(tmp_path):
    with pytest.raises(FileNotFoundError):
        ckptscope.show(tmp_path / "absent")
    with pytest.raises(TypeError, match="not int"):
        ckptscope.show(3)
