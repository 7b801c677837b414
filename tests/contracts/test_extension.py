"""Extending a survey, and the moment from which it has ended for good."""

import pytest

from tests.support.misbehaviour import Quirk
from tests.support.unproved import send_unproved
from tools.flooding import unproved
from tools.stage import FEE, REWARD, WEEK, argument, mine_at, plain
from tools.statements import address_named
from vdp_chain.protocol.values import keccak256

PRICE = REWARD + FEE


@pytest.fixture(scope="module")
def closes_at(stage):
    return stage.terms().closes_at


@pytest.fixture(scope="module")
def survey(credulous, closes_at):
    return credulous.open(max_responses=2, closes_at=closes_at)


def extend(stage, survey, closes_at, places, value=0):
    return stage.surveys.extend(
        survey.id, closes_at, places, {"from": stage.account, "value": value}
    )


def test_a_waiting_proof_outlasts_an_extension(stage, closes_at, web3):
    survey = stage.open(max_responses=1, closes_at=closes_at)
    responses = stage.respond(survey, [address_named(n) for n in range(2)])
    sent = extend(stage, survey, closes_at + WEEK, 2, PRICE)
    assert plain(sent.events["SurveyExtended"].values()) == [survey.id, closes_at + WEEK, 2]

    mine_at(closes_at)
    stage.surveys.submit(survey.id, argument(responses[0]), {"from": stage.account})
    stage.surveys.submitBatch(survey.id, [argument(responses[1])], {"from": stage.account})
    assert [web3.eth.get_balance(each.recipient) for each in responses] == [REWARD] * 2
    assert (stage.surveys.balance(), stage.surveys.eventCount()) == (0, 4)


def test_added_places_are_escrowed_exactly_and_refunded(credulous, survey, closes_at, reverts):
    surveys = credulous.surveys
    other = credulous.open(max_responses=1)
    for value in (0, 3 * PRICE - 1, 3 * PRICE + 1):
        reverts("WrongDeposit", surveys.extend, survey.id, closes_at, 5, value=value)
    extend(credulous, survey, closes_at, 5, 3 * PRICE)
    send_unproved(credulous, survey, range(3))

    mine_at(closes_at)
    before = credulous.account.balance()
    surveys.refund(survey.id, {"from": credulous.account})
    assert credulous.account.balance() == before + 2 * PRICE
    assert (surveys.balance(), surveys.getSurvey(other.id)["maxResponses"]) == (PRICE, 1)


@pytest.mark.parametrize("amendment", ["deadline", "places", "close"])
def test_a_consumer_can_tell_that_the_surveyor_chose_when_to_stop(
    credulous, survey, closes_at, reverts, amendment
):
    surveys, surveyor = credulous.surveys, credulous.account
    send_unproved(credulous, survey, range(1))
    assert plain(surveys.originOf(survey.id)) == [1, surveyor.address, False]
    if amendment == "close":
        surveys.close(survey.id, {"from": surveyor})
    elif amendment == "deadline":
        extend(credulous, survey, closes_at + 1, 2)
    else:
        extend(credulous, survey, closes_at, 3, PRICE)
    assert plain(surveys.originOf(survey.id)) == [1, surveyor.address, True]
    reverts("UnknownSurvey", surveys.originOf, 99)


def test_a_later_deadline_costs_nothing_and_delays_the_refund(
    credulous, survey, closes_at, reverts
):
    reverts("WrongDeposit", credulous.surveys.extend, survey.id, closes_at + 1, 2, value=1)
    extend(credulous, survey, closes_at + WEEK, 2)
    mine_at(closes_at)
    reverts("SurveyStillOpen", credulous.surveys.refund, survey.id)
    assert not credulous.surveys.hasEnded(survey.id)


def test_extending_in_a_token(credulous, closes_at, reverts):
    surveys, token, paying = (
        credulous.surveys,
        credulous.token("QuirkyToken"),
        {"from": credulous.account},
    )
    survey = credulous.open(token=token.address, max_responses=2, closes_at=closes_at)
    for places in (2, 3):
        reverts("UnexpectedEther", surveys.extend, survey.id, closes_at + 1, places, value=1)
    token.setQuirk(Quirk.FEE_FROM_RECIPIENT, surveys, paying)
    reverts("WrongDeposit", surveys.extend, survey.id, closes_at, 3)
    # With no places added, the token isn't called at all.
    token.setQuirk(Quirk.REVERTS, surveys, paying)
    extend(credulous, survey, closes_at + 1, 2)

    token.setQuirk(Quirk.NONE, surveys, paying)
    extend(credulous, survey, closes_at + 1, 5)
    assert token.balanceOf(surveys) == 5 * PRICE
    send_unproved(credulous, survey, range(6))
    assert [token.balanceOf(address_named(n)) for n in range(6)] == [REWARD] * 5 + [0]
    assert token.balanceOf(surveys) == 0


def test_an_extension_raises_something_and_lowers_nothing(credulous, survey, closes_at, reverts):
    for terms in [(closes_at, 2), (closes_at - 1, 3), (closes_at + 1, 1)]:
        reverts("NoExtension", credulous.surveys.extend, survey.id, *terms)
    # So a transaction that is sent twice doesn't pay twice.
    extend(credulous, survey, closes_at, 3, PRICE)
    reverts("NoExtension", credulous.surveys.extend, survey.id, closes_at, 3, value=PRICE)


def test_only_the_surveyor_extends(credulous, survey, closes_at, reverts, accounts):
    reverts(
        "NotSurveyor", credulous.surveys.extend, survey.id, closes_at + 1, 2, sender=accounts[1]
    )
    reverts("UnknownSurvey", credulous.surveys.extend, 99, closes_at, 2)
    reverts("UnknownSurvey", credulous.surveys.hasEnded, 99)


def test_a_full_survey_has_ended_for_good(credulous, survey, closes_at, reverts):
    ended = []
    for number in range(2):
        send_unproved(credulous, survey, [number])
        ended.append(credulous.surveys.hasEnded(survey.id))
    assert ended == [False, True]
    reverts("SurveyFull", credulous.surveys.extend, survey.id, closes_at, 3, value=PRICE)


def test_a_survey_past_its_deadline_has_ended_for_good(credulous, survey, closes_at, reverts):
    ended = []
    for moment in (closes_at - 1, closes_at):
        mine_at(moment)
        ended.append(credulous.surveys.hasEnded(survey.id))
    assert ended == [False, True]
    reverts("SurveyClosed", credulous.surveys.extend, survey.id, closes_at + WEEK, 2)


def test_a_closing_can_be_taken_back_within_its_notice(credulous, survey, closes_at):
    closing = credulous.surveys.close(survey.id, {"from": credulous.account})
    extend(credulous, survey, closes_at, 2)
    mine_at(closing.timestamp + 3600)
    assert "ResponseAccepted" in send_unproved(credulous, survey, [0]).events


def test_extend_cant_be_re_entered(credulous, survey, Recipient):
    paying = {"from": credulous.account}
    recipient = Recipient.deploy(paying)
    recipient.reEnterWithZeros(credulous.surveys.signatures["extend"], paying)
    response = (*unproved(0)[:4], recipient, recipient)
    event = credulous.surveys.submit(survey.id, response, paying).events["ReEntered"][0]
    assert bytes(event["reason"]) == keccak256(b"ReentrancyGuardReentrantCall()")[:4]
