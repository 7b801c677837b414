"""How long responses are held for their survey's batch_wait, and what wallets are told."""

import contextlib
import json
import time

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.world import FEE
from tools.node_tools import ROOT
from vdp_chain.protocol.defaults import DEADLINE_HEADROOM
from vdp_chain.protocol.relaying.batching import Batching, most_held
from vdp_chain.protocol.survey.survey import Terms
from vdp_chain.protocol.values import ZERO_ADDRESS
from vdp_chain.relayer.clock import CLOCK

pytestmark = pytest.mark.slow

HOUR, PLACES = 3600, 8
WAIT = 6 * HOUR
#: A relayer is its shortest and longest waits, batch size and discount. Its fee alone is 1,000.
CASES = json.loads((ROOT / "tests/data/batching.json").read_text())


@pytest.fixture(scope="module")
def crowd(gather):
    return gather(5, max_responses=PLACES, closes="2d", batch_wait="6h")


@pytest.fixture(autouse=True)
def clock_kept(monkeypatch):
    """The process has one, and a test may push it forward."""
    monkeypatch.setattr(CLOCK, "_offset", CLOCK._offset)


@pytest.fixture
def serve(start, rewound, tmp_path):
    with contextlib.ExitStack() as running:
        index = running.enter_context(
            contextlib.closing(vdp.Index.in_home(tmp_path, rewound.chain))
        )
        yield (
            lambda **policy: (
                running.enter_context(
                    vdp.serving(vdp.Services(rewound.chain, index, relayer=start(**policy)))
                ).url
            )
        )


def counted(crowd):
    accepted = crowd.world.chain.surveys.accepted(crowd.survey)
    return [int.from_bytes(event.nullifier) for event, _ in accepted]


def shift(monkeypatch, clock, seconds):
    true = getattr(time, clock)
    monkeypatch.setattr(time, clock, lambda: true() + seconds)


def test_a_batch_goes_when_its_first_response_has_waited(start, crowd, rewound, database_url):
    relayer, (first, second) = start(database_url), crowd.responses[:2]
    promised = relayer.accept(first).send_by
    assert promised == pytest.approx(rewound.node.now() + WAIT, abs=60)
    rewound.pass_time(WAIT - 300)
    assert relayer.accept(second).send_by > promised
    assert not relayer.step()
    relayer.close()

    restarted = start(database_url)
    assert restarted.ticket(first.nullifier).send_by == promised
    rewound.pass_time(301)
    assert restarted.step()
    crowd.check_paid_once([first, second])
    assert rewound.nonce(crowd.account) == 1
    # Its nullifier is public now, and the promise would show when it came.
    assert restarted.ticket(first.nullifier).send_by is None


def test_the_operator_caps_the_wait(start, crowd, rewound):
    ticket = start(longest_wait=HOUR).accept(crowd.responses[0])
    assert ticket.send_by == pytest.approx(rewound.node.now() + HOUR, abs=60)


def test_a_batch_is_shuffled(start, crowd, rewound, tmp_path):
    arrived, orders = [each.nullifier for each in crowd.responses[:4]], set()
    # Six orders alike would come once in eight million runs.
    for round_ in range(6):
        before, relayer = rewound.snapshot(), start(tmp_path / f"{round_}.db")
        for response in crowd.responses[:4]:
            relayer.accept(response)
        assert relayer.step()
        order = counted(crowd)
        assert sorted(order) == sorted(arrived)
        orders.add(tuple(order))
        rewound.revert(before)
    assert len(orders) > 1


def test_it_sends_early_when_others_take_the_last_places(start, crowd, rewound):
    relayer = start()
    for response in crowd.responses[:3]:
        relayer.accept(response)
    assert not relayer.step()
    rewound.submit(*crowd.responses[3:])
    assert relayer.step()
    crowd.check_paid_once(crowd.responses)


def test_near_the_deadline_it_holds_for_half_the_time_left(start, crowd, rewound):
    closes_at = rewound.chain.surveys.state(crowd.survey).closes_at
    rewound.pass_time(closes_at - rewound.node.now() - 2 * HOUR - 300)
    relayer = start()
    assert relayer.accept(crowd.responses[0]).send_by == pytest.approx(
        closes_at - HOUR - 300, abs=60
    )
    rewound.pass_time(HOUR + 60)
    assert relayer.step()
    crowd.check_paid_once(crowd.responses[:1])


def test_it_sends_early_when_the_deadline_is_brought_forward(start, crowd, rewound):
    relayer = start()
    relayer.accept(crowd.responses[0])
    assert not relayer.step()
    rewound.surveyor.close(crowd.survey)
    assert relayer.step()
    crowd.check_paid_once(crowd.responses[:1])


@pytest.mark.parametrize("restarts", [False, True])
def test_a_clock_that_steps_back_delays_nothing(start, crowd, monkeypatch, restarts):
    relayer = start(longest_wait=600)
    relayer.accept(crowd.responses[0])
    shift(monkeypatch, "time", -HOUR)
    if restarts:
        relayer.close()
        CLOCK.__init__()
        relayer = start(longest_wait=600)
    assert not relayer.step()
    # The chain is idle, so its time is no help.
    shift(monkeypatch, "monotonic", 600)
    assert relayer.step()
    crowd.check_paid_once(crowd.responses[:1])


def test_a_holder_is_told_by_when(serve, crowd, command, rewound):
    answer = (
        "wallet",
        "answer",
        crowd.survey,
        "--accept",
        "eligibility",
        "--min-crowd",
        1,
        "--yes",
    )
    holder, route = {"VDP_HOME": crowd.wallets[0].home}, ("--relayer", serve())
    sent = command.ok(*answer, *route, **holder)
    assert sent["status"] == "waiting"
    assert sent["send_by"] == pytest.approx(rewound.node.now() + WAIT, abs=120)
    shown = command(*answer, *route, **holder)
    assert "which may take 6 hours" in shown.out + shown.err
    assert "says that it will send it by" in shown.out


def test_a_wallet_and_its_relayer_agree_on_a_discounted_fee(start, serve, crowd, rewound):
    live, response = rewound.chain.survey(crowd.survey), crowd.responses[0]
    # With a wait of a day, two or three others share its transaction.
    for alone, is_enough in ((2 * FEE, True), (6 * FEE, False)):
        policy = {"least_fees": {ZERO_ADDRESS: alone}, "batch_discount": 100, "wait": 24 * HOUR}
        policy["sponsors_gas"] = True
        client = vdp.RelayerClient(
            serve(database=rewound.new_home() / "q.db", **policy), rewound.chain
        )
        if is_enough:
            client.check_takes(live)
            assert client.send(response)
            continue
        with refused("relayer-refused"):
            client.check_takes(live)
        with refused("fee-too-low"):
            start(**policy).accept(response)


@pytest.mark.parametrize("case", CASES)
def test_the_cases_that_the_browser_shares(case):
    relayer, day = Batching(*case["relayer"]), 20_000
    terms = Terms(1, ZERO_ADDRESS, 0, 0, case["places"], (day + case["days"]) * 86_400, 0, ())
    assert relayer.hold(case["asked"], case["left"] - DEADLINE_HEADROOM) == case["hold"]
    assert relayer.least_fee(1_000, terms, day, case["asked"]) == case["fee"]


def test_two_relayers_never_hold_more_than_there_is_room_for():
    assert [most_held(room) for room in (1, 4, 5, 6, 100)] == [1, 1, 2, 3, 50]
