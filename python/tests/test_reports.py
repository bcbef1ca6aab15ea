import math
import shutil

import pytest

import ckptscope
from conftest import ROOT


@pytest.fixture(scope="module")
def spoiled():
    return ckptscope.report(ROOT / "public" / "examples" / "spoiled-run")


def test_report_is_typed(spoiled):
    assert spoiled.verdict.severity == "error"
    first = next(it for it in spoiled.findings if it.kind == "non-finite")
    assert spoiled.verdict.last_good < first.checkpoint
    tensor = next(
        it for it in spoiled.tensors if (it.checkpoint, it.name) == (first.checkpoint, first.tensor)
    )
    assert tensor.nan + tensor.pos_inf + tensor.neg_inf > 0
    assert any(math.isnan(value) for it in spoiled.tensors for value in it.head or ())
    assert {(it.after - it.before, it.change) for it in spoiled.deltas} == {(1, "changed")}


def test_tables_go_to_pandas(spoiled):
    pytest.importorskip("pandas")
    frame = spoiled.tensors.to_pandas()
    assert frame["nan"].sum() == sum(it.nan for it in spoiled.tensors) > 0
    assert list(spoiled.errors.to_pandas().columns) == ["file", "message"]


def test_series_hold_numbers(tmp_path, examples):
    shutil.copy(examples / "spoiled-run" / "epoch_1.pt", tmp_path)
    (tmp_path / "metrics.csv").write_text("step,loss\n1,2.5\n2,nan\n")
    series = ckptscope.report(tmp_path).series
    (loss,) = (it for it in series if it.name == "loss")
    assert (loss.steps, loss.values[0], math.isnan(loss.values[1])) == ([1, 2], 2.5, True)
    pytest.importorskip("pandas")
    assert series.to_pandas().query("name == 'loss'")["step"].tolist() == [1, 2]


def test_diff_tells_what_differs(examples):
    base, tuned = (examples / "fine-tune" / name for name in ("base", "finetuned"))
    assert ckptscope.diff(base, base).same
    difference = ckptscope.diff(base, tuned)
    assert not difference.same
    assert all(it.rel_l2 > 0 for it in difference.deltas if it.change == "changed")
    assert difference.deltas


def test_a_refused_file_is_a_result_and_a_wrong_path_an_exception(tmp_path):
    (tmp_path / "-empty.pt").touch()
    report = ckptscope.report(tmp_path / "-empty.pt")
    assert report.verdict.severity == "error"
    assert "empty" in report.errors[0].message
    with pytest.raises(ckptscope.CkptscopeError, match="no such file"):
        ckptscope.report(tmp_path / "absent")


def test_says_how_to_get_node(monkeypatch, examples):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(ckptscope.NodeNotFoundError, match=r"nodejs\.org"):
        ckptscope.report(examples)
