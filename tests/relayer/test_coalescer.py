import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.checks import eventually
from vdp_chain.relayer.coalescer import Coalescer


@pytest.mark.parametrize("fails", [False, True])
def test_those_who_arrive_meanwhile_are_served_together(fails):
    served, release = [], threading.Event()

    def serve(items):
        served.append(sorted(items))
        release.wait()
        if fails and len(items) > 1:
            raise OSError
        return [-item for item in items]

    coalescer = Coalescer(serve)
    with ThreadPoolExecutor(4) as pool:
        try:
            first = pool.submit(coalescer.result_for, 1)
            eventually(lambda: served)
            later = [pool.submit(coalescer.result_for, item) for item in (2, 3, 4)]
            eventually(lambda: len(coalescer._waiting) == 3)
        finally:
            release.set()
    assert (served, first.result()) == ([[1], [2, 3, 4]], -1)
    if fails:
        assert [type(each.exception()) for each in later] == [OSError] * 3
    else:
        assert [each.result() for each in later] == [-2, -3, -4]
    assert coalescer.result_for(5) == -5
