"""The exported examples on a sealed survey, whose responses have no proofs but are truly sealed."""

import pytest

import vdp_chain as vdp
from tests.support.sealed import SealedWorld
from tests.support.votes import (
    AMENDED,
    DAY,
    GRANT,
    NOT_REVEALED,
    NOT_SHOWN,
    OPEN,
    PASSED,
    TOO_FEW,
    VOTE,
    VOTE_SLOT,
    Vote,
)
from tests.support.world import new_address
from tools.local_chain import undoing
from vdp_chain.chain.sealed_surveys import ended_survey
from vdp_chain.chain.sending.payer import send
from vdp_chain.protocol.sealing.share import combine

CLEAR_VOTE = VOTE | {"epsilon": 4}


@pytest.fixture(scope="module")
def sealed_world(tmp_path_factory, prover):
    with vdp.devnet() as devnet:
        world = SealedWorld(devnet.url, tmp_path_factory.mktemp("sealed"), prover)
        world.enrol()
        yield world
        world.issuer.close()


class SealedVote(Vote):
    def __init__(self, world, abi, questions=(CLEAR_VOTE,)):
        keys = {"eligibility": None, "max_responses": 8, "closes": "7d", "questions": questions}
        survey = world.open_survey(**keys, sealed={"min_group": 5})
        super().__init__(world, world.chain, abi, survey)
        self.closes_at = self.live.state.closes_at

    def count(self, *, yes=0, no=0):
        self.world.fill(self.id, [((), {VOTE_SLOT: each}) for each in [1] * yes + [0] * no])

    def reveal(self, at=None):
        tables = combine(ended_survey(self._chain, self.id), self.world.shares(self.id))
        call = self._chain.surveys.reveal(self.id, tables.rows[0].parts)
        if at is not None:
            self.world.node.request("evm_setNextBlockTimestamp", at)
        self.world.send(call)

    def mine_at(self, time):
        self.world.node.request("evm_mine", time)


@pytest.fixture
def vote(sealed_world, grant_abis):
    return SealedVote(sealed_world, grant_abis[0])


def claimed(vote, grant, owed):
    payee = new_address()
    send(vote.world.node, owed, grant.call("claim", payee))
    return vote.world.node.balance(payee)


@pytest.mark.parametrize(("yes", "outcome"), [(8, PASSED), (4, NOT_SHOWN)])
def test_a_full_vote_is_open_until_its_reveal_and_then_final(vote, yes, outcome):
    grant = vote.grant()
    vote.count(yes=yes, no=8 - yes)
    assert grant.read("outcome") == OPEN
    assert vote.refusal(grant.call("claim", new_address())) == "StillOpen"
    vote.reveal()
    assert grant.read("outcome") == outcome
    vote.close()
    vote.mine_at(grant.read("revealDue") + DAY)
    assert grant.read("outcome") == outcome
    owed = vote.beneficiary if outcome == PASSED else vote.world.account
    assert claimed(vote, grant, owed) == GRANT


@pytest.mark.parametrize(("late", "outcome"), [(-1, PASSED), (0, NOT_REVEALED)])
def test_a_reveal_counts_only_before_it_is_due(vote, late, outcome):
    grant = vote.grant()
    vote.count(yes=7)
    vote.mine_at(vote.closes_at)
    assert grant.read("outcome") == OPEN
    vote.reveal(at=vote.closes_at + 14 * DAY + late)
    assert grant.read("outcome") == outcome


def test_a_withheld_result_never_locks_the_grant(vote):
    grant = vote.grant()
    vote.count(yes=8)
    vote.mine_at(grant.read("revealDue") - 1)
    assert grant.read("outcome") == OPEN
    vote.mine_at(grant.read("revealDue"))
    assert grant.read("outcome") == NOT_REVEALED
    with undoing(vote.world.node):
        assert claimed(vote, grant, vote.world.account) == GRANT
    vote.reveal()
    assert vote.refusal(grant.call("claim", new_address()), vote.beneficiary) == "NotOwed"


def test_the_period_can_be_overridden(sealed_world, grant_abis):
    vote = SealedVote(sealed_world, grant_abis[1])
    assert vote.grant().read("revealDue") == vote.closes_at + DAY


@pytest.mark.parametrize(("days", "outcome"), [(0, TOO_FEW), (365, AMENDED)])
def test_a_void_vote_needs_no_reveal(vote, days, outcome):
    grant = vote.grant(least=6)
    vote.count(yes=5)
    if days:
        vote.extend(days=days)
    vote.mine_at(vote.closes_at)
    assert grant.read("outcome") == outcome


def test_a_rule_that_could_never_be_decided_is_refused(sealed_world, grant_abis):
    number = {"id": "number", "text": "?", "type": "number", "min": 0, "max": 30, "epsilon": 1}
    signed = {"attribute": "party", "text": "?"}
    questions = [signed, number, *(VOTE | {"id": f"vote{n}"} for n in range(48))]
    vote, other = (SealedVote(sealed_world, grant_abis[0], questions) for _ in range(2))
    # This slot is in the second part.
    last = VOTE_SLOT + 48
    for changes, error in (
        ({"survey": other.id}, "WrongScope"),
        ({"survey": 99}, "UnknownSurvey"),
        ({"least": 9}, "InvalidLeastResponses"),
        ({"bucket": 2}, "UnknownBucket"),
        ({"slot": 1}, "UnknownQuestion"),
        ({"slot": last + 1}, "UnknownQuestion"),
        ({"slot": VOTE_SLOT}, "NoEstimator"),
    ):
        assert vote.refusal(vote.creation(**{"slot": last} | changes)) == error, changes
    assert [vote.grant(slot=slot).read("outcome") for slot in (0, last)] == [OPEN] * 2

    other.extend(days=1)
    assert other.refusal(other.creation(slot=last)) == "AlreadyAmended"
