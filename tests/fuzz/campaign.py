"""Feeds a reader many inputs, each of which it must read or refuse with a VdpError."""

import contextlib
import os
import random
import signal
import traceback
from collections import Counter

import pytest

from vdp_chain import VdpError

SEED = int(os.environ.get("FUZZ_SEED", "0"))
#: How many times the quick run's number of inputs to try.
SCALE = int(os.environ.get("FUZZ_SCALE", "1"))

# An input takes milliseconds. The first limit ends a loop, and the second a wait.
_LIMITS = (
    (signal.ITIMER_PROF, signal.SIGPROF, 10),
    (signal.ITIMER_REAL, signal.SIGALRM, 300),
)
_LONGEST_MESSAGE = 10_000


class Hang(BaseException):
    """No Exception, so that no reader can take it for a damaged file."""


@contextlib.contextmanager
def ending_hangs():
    def end(*_):
        raise Hang

    handlers = [signal.signal(number, end) for _, number, _ in _LIMITS]
    for timer, _, seconds in _LIMITS:
        signal.setitimer(timer, seconds)
    try:
        yield
    finally:
        for (timer, number, _), handler in zip(_LIMITS, handlers, strict=True):
            signal.setitimer(timer, 0)
            signal.signal(number, handler)


@contextlib.contextmanager
def no_refusal():
    """For the steps of a reading at which a refusal is a failure too."""
    try:
        yield
    except VdpError as refusal:
        raise AssertionError(refusal) from None


def outcome_of(read, given):
    with ending_hangs():
        try:
            read(given)
        except VdpError as refusal:
            # A refusal goes to a terminal or into a reply, so it must be text, and not a flood.
            assert 0 < len(refusal.message.encode()) < _LONGEST_MESSAGE
            return "refused"
    return "accepted"


def run_campaign(name, count, make, read):
    """Counts the outcomes. Input n depends only on the name, the seed and n."""
    outcomes, failures = Counter(), {}
    for number in range(count * SCALE):
        given = make(random.Random(f"{name} {SEED} {number}"))
        try:
            outcomes[outcome_of(read, given)] += 1
        except (Exception, Hang) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            trace = "".join(traceback.format_exception(error, limit=-6))
            failures.setdefault(
                (type(error), place.filename, place.lineno),
                f"Input {number} of seed {SEED}: {given!r:.1500}\n{ascii_text(trace)[-3000:]}",
            )
    if failures:
        pytest.fail("\n".join(failures.values()), pytrace=False)
    # Otherwise the inputs are all too broken, or too sound, to show anything.
    assert outcomes["accepted"]
    assert outcomes["refused"]
    return outcomes


def ascii_text(text):
    return text.encode("ascii", "backslashreplace").decode()
