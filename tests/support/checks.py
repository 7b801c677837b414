import contextlib
import time

import pytest

from vdp_chain import VdpError


@contextlib.contextmanager
def refused(code, match=None):
    with pytest.raises(VdpError, match=match) as caught:
        yield
    assert caught.value.code == code, caught.value.message


def eventually(condition, seconds=120):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value
