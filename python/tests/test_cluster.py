import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import ckptscope
from conftest import ROOT

RUN = ROOT / "public" / "examples" / "spoiled-run"


def assert_whole(scanned):
    whole = ckptscope.report(RUN)
    assert scanned.verdict == whole.verdict
    assert repr(list(scanned.deltas)) == repr(list(whole.deltas))


class Unreliable(ThreadPoolExecutor):
    def submit(self, work, location, part, cache):
        def lost():
            raise OSError("The worker was killed.")

        return (
            super().submit(lost) if part == "1/3" else super().submit(work, location, part, cache)
        )


def test_scan_gives_the_report_though_a_part_is_lost(tmp_path):
    with Unreliable(2) as executor, pytest.warns(match="1 of 3 parts failed.*was killed"):
        scanned = ckptscope.scan(RUN, executor=executor, parts=3, cache=tmp_path)
    assert list(tmp_path.rglob("*.bin"))
    assert_whole(scanned)


def kill_a_busy_worker(client):
    """Gives the address of one that was in the middle of a part."""
    pids = client.run(os.getpid)
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        for address, stacks in client.call_stack().items():
            if "_scan_part" in str(stacks):
                os.kill(pids[address], signal.SIGKILL)
                return address
    raise TimeoutError("No worker began a part.")


@pytest.mark.filterwarnings("error:.*parts failed")
def test_scan_on_a_dask_cluster_that_loses_a_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    cache = tmp_path / "cache"
    with (
        distributed.LocalCluster(
            n_workers=3,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # With no dashboard there is still a status page, by default on port 8787.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        distributed.Client(cluster) as client,
        ThreadPoolExecutor(1) as beside,
    ):
        killed = beside.submit(kill_a_busy_worker, client)
        scanned = ckptscope.scan(RUN, executor=client.get_executor(), parts=6, cache=cache)
        assert killed.result() not in client.nthreads()
    assert len(list(cache.rglob("*.bin"))) >= 6
    assert_whole(scanned)
