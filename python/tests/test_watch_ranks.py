import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import ckptscope
from training import lines_in, recordings_in

pytestmark = pytest.mark.skipif(torch.__version__ < "2.6", reason="watch() needs PyTorch 2.6")


def run_ranks(folder, *wraps):
    here = Path(__file__).parent
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    environment = os.environ | {"PYTHONPATH": str(here.parent), "GLOO_SOCKET_IFNAME": loopback}
    ranks = [
        subprocess.Popen(
            [sys.executable, here / "ranks.py", str(rank), folder, *wraps],
            env=environment,
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in range(2)
    ]
    try:
        logs = [rank.communicate(timeout=500)[1] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    assert [rank.returncode for rank in ranks] == [0, 0], logs
    return logs


def expect_a_file_from_each(out):
    files = recordings_in(out)
    reproduced = {name: file["recording"]["event"]["reproduced"] for name, file in files.items()}
    assert reproduced == {"step_4.rank0": False, "step_4.rank1": True}
    assert "sqrt_backward" in str(ckptscope.report(out).verdict)
    assert "layers/max_activation/head" in lines_in(out, "layers.rank0")[0]
    assert "rank1/layers/max_activation/head" in lines_in(out, "layers.rank1")[0]


def test_two_ranks_train_the_same_and_each_writes_its_own_files(tmp_path):
    logs = run_ranks(tmp_path, "plain", "unused", "talking")
    expect_a_file_from_each(tmp_path / "plain")
    expect_a_file_from_each(tmp_path / "unused")
    assert not recordings_in(tmp_path / "talking")
    assert all("talks to other ranks" in log for log in logs)


@pytest.mark.slow
def test_two_compiled_ranks(tmp_path):
    run_ranks(tmp_path, "compiled")
    expect_a_file_from_each(tmp_path / "compiled")
