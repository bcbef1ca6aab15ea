from concurrent.futures import ThreadPoolExecutor

import ckptscope
from conftest import ROOT

RUN = ROOT / "public" / "examples" / "spoiled-run"


class Unreliable(ThreadPoolExecutor):
    def submit(self, work, location, part, cache):
        def lost():
            raise OSError("The worker was killed.")

        return (
            super().submit(lost) if part == "1/3" else super().submit(work, location, part, cache)
        )


def test_scan_gives_the_report_though_a_part_is_lost(tmp_path):
    with Unreliable(2) as executor:
        scanned = ckptscope.scan(RUN, executor=executor, parts=3, cache=tmp_path)
    whole = ckptscope.report(RUN)
    assert list(tmp_path.rglob("*.bin"))
    assert scanned.verdict == whole.verdict
    assert repr(list(scanned.deltas)) == repr(list(whole.deltas))
