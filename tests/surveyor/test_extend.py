"""More time and more places."""

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.world import FEE, REWARD

DAY = 86_400


@pytest.fixture(scope="module")
def waiting(shared_world):
    """A survey with one place, and a response to it that hasn't been sent."""
    (wallet,) = shared_world.enrol()
    return shared_world.answer(wallet, shared_world.open_survey(max_responses=1))


def test_a_waiting_response_counts_after_the_first_deadline(waiting, rewound, command):
    surveys, survey = rewound.chain.surveys, waiting.survey
    extend = ("survey", "extend", survey, "--closes", "30d", "--max-responses", 5)
    assert command.refused(*extend)["code"] == "not-confirmed"
    done = command.ok(*extend, "--yes")
    assert (done["max_responses"], done["escrow"]) == (5, str(4 * (REWARD + FEE)))
    assert surveys.state(survey).closes_at == done["closes_at"]
    assert rewound.node.balance(surveys.address) == 5 * (REWARD + FEE)
    rewound.pass_time(20 * DAY)
    assert rewound.submit(waiting).accepted == 1
    rewound.pass_time(11 * DAY)
    assert rewound.surveyor.refund(survey).amount == 4 * (REWARD + FEE)
    assert rewound.node.balance(surveys.address) == 0


def test_in_a_token(waiting, rewound):
    token = rewound.deploy_built("TestToken")
    rewound.send(token.call("mint", rewound.account.address, 10 * 10**6))
    survey = rewound.open_survey(token=token.address, reward="2", relayer_fee="0", max_responses=2)
    with refused("insufficient-funds"):
        rewound.surveyor.extend(survey, max_responses=6)
    rewound.surveyor.extend(survey, max_responses=5)
    assert rewound.surveyor.extend(survey, closes="2100-01-01").max_responses == 5
    assert token.read("balanceOf", rewound.chain.surveys.address) == 10 * 10**6


def test_what_is_refused_sends_nothing(waiting, rewound, command):
    survey, extend, nonce = waiting.survey, rewound.surveyor.extend, rewound.nonce()
    for terms in ({}, {"max_responses": 1}, {"closes": "1d", "max_responses": 9}):
        with refused("no-extension", "has 1 place, and closes on"):
            extend(survey, **terms)
    for terms in ({"closes": "soon"}, {"max_responses": 2**24}):
        with refused("invalid-survey"):
            extend(survey, **terms)
    with refused("not-surveyor"):
        vdp.Surveyor(rewound.chain, rewound.funded_account()).extend(survey, max_responses=2)
    assert command("survey", "extend", survey).status == 2
    assert rewound.nonce() == nonce


def test_an_ended_survey_stays_ended(waiting, rewound):
    other = rewound.open_survey()
    rewound.submit(waiting)
    with refused("survey-full", "ended for good"):
        rewound.surveyor.extend(waiting.survey, max_responses=2)
    rewound.pass_time(8 * DAY)
    with refused("survey-closed", "ended for good"):
        rewound.surveyor.extend(other, closes="7d")
