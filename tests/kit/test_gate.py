"""The exported examples, on the real surveys contract with verifiers that accept anything."""

import contextlib
import itertools

import numpy as np
import pytest
from scipy.stats import binom

import vdp_chain as vdp
from tests.support.votes import (
    AMENDED,
    DAY,
    GRANT,
    NOT_SHOWN,
    ONE,
    OPEN,
    PASSED,
    TOO_FEW,
    VOTE,
    VOTE_SLOT,
    Vote,
)
from tests.support.world import new_address, survey_file
from vdp_chain.chain.sending.payer import send
from vdp_chain.privacy.estimate import transition_matrix
from vdp_chain.protocol.encoding.codec import CODEC_2
from vdp_chain.protocol.values import ZERO_ADDRESS

NULLIFIERS = itertools.count(1)


@pytest.fixture(scope="module")
def credulous(shared_world):
    world, real = shared_world, shared_world.deployment
    world.enrol()
    verifier = world.deploy_built("AcceptingQuestionnaireVerifier", real.batch_verifier).address
    surveys = world.deploy_built("Questionnaires", real.registry, verifier, verifier).address
    chain = vdp.Chain(world.node, vdp.Deployment(**dict(real) | {"surveys": surveys}))
    chain.check_code = lambda: None
    return chain


@pytest.fixture
def open_vote(credulous, rewound, grant_abis):
    return lambda places=30, questions=(VOTE,): PublicVote(
        rewound, credulous, grant_abis[0], places, questions
    )


class PublicVote(Vote):
    def __init__(self, world, chain, abi, places, questions):
        surveyor = vdp.Surveyor(chain, world.account)
        file = survey_file(eligibility=None, max_responses=places, closes="7d", questions=questions)
        super().__init__(
            world, chain, abi, surveyor.open(surveyor.draft(file, world.issuer.id)).survey
        )

    def count(self, *, yes=0, no=0):
        """These noisy answers."""
        answers = [
            CODEC_2.answer_words(bytes(4) + bytes([each]))[1:] for each in [1] * yes + [0] * no
        ]
        responses = [
            ([0] * 8, next(NULLIFIERS), 0, each, new_address(), ZERO_ADDRESS) for each in answers
        ]
        self._send("submitBatch", responses)


@contextlib.contextmanager
def undone(world):
    snapshot = world.snapshot()
    yield
    world.revert(snapshot)


def test_three_of_thirty_decide_nothing_while_it_is_open(open_vote):
    vote = open_vote(30)
    grant = vote.grant(least=2)
    vote.count(yes=3)
    assert vote.share()[0] > ONE
    assert grant.read("revealDue") == 0
    assert grant.read("outcome") == OPEN
    for claimant in (vote.beneficiary, vote.world.account):
        assert vote.refusal(grant.call("claim", new_address()), claimant) == "StillOpen"

    vote.count(yes=26)
    assert grant.read("outcome") == OPEN
    vote.count(yes=1)
    assert grant.read("outcome") == PASSED


def test_six_true_yeses_of_fourteen_pass_in_under_one_survey_in_forty(open_vote):
    """Exactly, over every count that their noise can give."""
    vote = open_vote(14)
    grant, outcomes, estimates = vote.grant(), [], []
    for yes in range(15):
        with undone(vote.world):
            vote.count(yes=yes, no=14 - yes)
            outcomes.append(grant.read("outcome"))
            estimates.append(vote.share()[0] / ONE)
    assert outcomes == [NOT_SHOWN] * 11 + [PASSED] * 4

    from_no, from_yes = transition_matrix(vote.live.survey.slots[VOTE_SLOT])[:, 1]
    chances = np.convolve(binom.pmf(range(9), 8, from_no), binom.pmf(range(7), 6, from_yes))
    assert chances[np.array(outcomes) == PASSED].sum() < 0.025
    # The estimate alone would pass it one time in four, even with 60% as the bar.
    assert chances[np.array(estimates) >= 0.6].sum() > 0.25


def test_the_interval_must_be_above_the_threshold_of_the_pinned_answer(open_vote):
    vote = open_vote(30)
    vote.count(yes=22, no=8)
    value, margin = vote.share()
    assert vote.grant(threshold=value - margin - 1).read("outcome") == PASSED
    assert vote.grant(threshold=value - margin).read("outcome") == NOT_SHOWN
    assert vote.grant(bucket=0).read("outcome") == NOT_SHOWN


@pytest.mark.parametrize(("yes", "outcome"), [(0, TOO_FEW), (19, TOO_FEW), (20, PASSED)])
def test_at_the_deadline_it_needs_its_least_responses(open_vote, yes, outcome):
    vote = open_vote(30)
    grant = vote.grant(least=20)
    vote.count(yes=yes)
    closes_at = vote.live.state.closes_at
    vote.world.node.request("evm_mine", closes_at - 1)
    assert grant.read("outcome") == OPEN
    vote.world.node.request("evm_mine", closes_at)
    assert grant.read("outcome") == outcome


def test_a_surveyor_who_stops_at_a_lucky_moment_gains_nothing(open_vote):
    vote = open_vote(30)
    grant = vote.grant()
    vote.count(yes=14)
    vote.close()
    vote.world.pass_time(DAY)
    assert grant.read("outcome") == OPEN
    vote.world.pass_time(7 * DAY)
    assert grant.read("outcome") == AMENDED


def test_a_surveyor_who_extends_gets_no_second_chance(open_vote):
    vote = open_vote(30)
    grant = vote.grant()
    vote.count(no=4)
    with undone(vote.world):
        vote.extend(places=10)
        for yes in (26, 10):
            vote.count(yes=yes)
            assert grant.read("outcome") == OPEN
        vote.world.pass_time(8 * DAY)
        assert grant.read("outcome") == AMENDED

    vote.extend(days=365)
    vote.world.pass_time(8 * DAY)
    assert grant.read("outcome") == AMENDED
    vote.count(yes=26)
    vote.close()
    assert grant.read("outcome") == AMENDED


def test_a_surveyor_cant_take_back_a_vote_that_has_filled(open_vote):
    vote = open_vote(14)
    grant = vote.grant()
    vote.count(yes=14)
    vote.close()
    assert grant.read("outcome") == PASSED
    vote.world.pass_time(8 * DAY)
    assert grant.read("outcome") == PASSED


def test_a_rule_that_isnt_what_was_meant_is_refused(open_vote):
    signed = {"text": "?", "epsilon": 2}
    number = {"text": "?", "type": "number", "min": 0, "max": 100, "epsilon": 1}
    questions = [
        signed | {"attribute": "party"},
        signed | {"attribute": "age", "min": 18, "max": 95},
        signed | {"id": "years", "attribute": "age", "min": 18, "max": 95, "mechanism": "laplace"},
        signed | {"attribute": "votes_dole", "repeat": "same-answer"},
        *(VOTE | {"id": f"vote{n}"} for n in range(7)),
        number | {"id": "number"},
        VOTE,
    ]
    vote, other = open_vote(30, questions), open_vote(30, questions)
    for changes, error in (
        ({"survey": other.id}, "WrongScope"),
        ({"survey": 99}, "UnknownSurvey"),
        ({"threshold": 50}, "InvalidThreshold"),
        ({"threshold": ONE}, "InvalidThreshold"),
        ({"least": 0}, "InvalidLeastResponses"),
        ({"least": 31}, "InvalidLeastResponses"),
        ({"bucket": 2}, "UnknownBucket"),
        ({"slot": 3}, "NoiseKnownInAdvance"),
        ({"slot": 13}, "UnknownQuestion"),
        *(({"slot": slot}, "NoEstimator") for slot in (1, 2, 11)),
    ):
        assert vote.refusal(vote.creation(**changes)) == error, changes
    grants = [vote.grant(slot=slot) for slot in (0, 10, 12)]
    vote.count(no=30)
    assert [each.read("outcome") for each in grants] == [NOT_SHOWN] * 3

    other.extend(days=1)
    assert other.refusal(other.creation()) == "AlreadyAmended"


@pytest.mark.parametrize("has_passed", [True, False])
def test_the_grant_goes_once_to_whoever_is_owed_it(open_vote, has_passed):
    vote = open_vote(14)
    grant, world, payee = vote.grant(), vote.world, new_address()
    vote.count(yes=14 * has_passed, no=14 * (not has_passed))
    owed, other = [world.account, vote.beneficiary][:: -1 if has_passed else 1]
    assert vote.refusal(grant.call("claim", payee), other) == "NotOwed"
    assert vote.refusal(grant.call("claim", world.deployment.registry), owed) == "PaymentRefused"
    assert vote.refusal(grant.call("claim", ZERO_ADDRESS), owed) == "NoRecipient"
    for _ in range(2):
        send(world.node, owed, grant.call("claim", payee))
        assert (world.node.balance(payee), world.node.balance(grant.address)) == (GRANT, 0)
