"""The fuzzing can fail."""

import contextlib
import signal

import pytest

from tests.fuzz import campaign
from vdp_chain import VdpError


def crashes(_):
    raise KeyError


def loops(_):
    while True:
        with contextlib.suppress(Exception):
            sum(range(1000))


def refuses_in_no_text(_):
    raise VdpError("damaged-file", "\ud800")


@pytest.mark.parametrize(
    ("read", "cause"),
    [(crashes, "KeyError"), (loops, "Hang"), (refuses_in_no_text, "UnicodeEncodeError")],
)
def test_a_faulty_reader_is_reported_with_its_input(monkeypatch, read, cause):
    monkeypatch.setattr(campaign, "SCALE", 1)
    if read is loops:
        monkeypatch.setattr(campaign, "_LIMITS", [(signal.ITIMER_PROF, signal.SIGPROF, 0.05)])
    with pytest.raises(pytest.fail.Exception, match=f"(?s)Input 0 .*'given'.*{cause}"):
        campaign.run_campaign("faulty", 1, lambda rng: "given", read)
