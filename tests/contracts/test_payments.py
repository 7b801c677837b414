"""Whatever a recipient or a token does, the others are paid, and no survey spends another's."""

import pytest

from tests.support.misbehaviour import Manner, Quirk
from tools.stage import FEE, REWARD, WEEK, argument, mine_at
from tools.statements import EXAMPLE_SURVEY, address_named
from vdp_chain.protocol.values import ZERO_ADDRESS, keccak256

RELAYER, HONEST = address_named("relayer"), address_named("honest")
PLACES = 3
#: This is more than a survey's first response needs, apart from what its recipient does.
FIRST_RESPONSE_GAS = 600_000
#: Two surveys' escrow, less two responses.
LEFT = (2 * PLACES - 2) * (REWARD + FEE)


@pytest.fixture(scope="module")
def awkward(stage, Recipient):
    return Recipient.deploy({"from": stage.account})


@pytest.fixture(scope="module")
def token(stage):
    return stage.token("QuirkyToken")


def opened_with_responses(stage, awkward, token):
    stage.open(token=token, max_responses=PLACES)
    survey = stage.open(asked=EXAMPLE_SURVEY, token=token, max_responses=PLACES)
    return survey.id, list(map(argument, stage.respond(survey, [awkward, HONEST], RELAYER)))


@pytest.fixture(scope="module")
def in_ether(stage, awkward):
    return opened_with_responses(stage, awkward, ZERO_ADDRESS)


@pytest.fixture(scope="module")
def in_token(stage, awkward, token):
    return opened_with_responses(stage, awkward, token.address)


@pytest.fixture(params=["singly", "batch"])
def submit(request, stage):
    def send(survey, responses):
        if request.param == "batch":
            return [stage.surveys.submitBatch(survey, responses, {"from": stage.account})]
        return [
            stage.surveys.submit(survey, response, {"from": stage.account})
            for response in responses
        ]

    return send


@pytest.mark.parametrize("manner", [Manner.REVERTS, Manner.BURNS_GAS, Manner.REVERTS_AT_LENGTH])
def test_a_refused_payment_becomes_a_credit(
    stage, awkward, in_ether, submit, reverts, web3, accounts, manner
):
    surveys = stage.surveys
    awkward.setManner(manner, {"from": stage.account})
    assert max(sent.gas_used for sent in submit(*in_ether)) < FIRST_RESPONSE_GAS + 200_000
    assert (web3.eth.get_balance(HONEST), web3.eth.get_balance(RELAYER)) == (REWARD, 2 * FEE)
    assert (awkward.balance(), surveys.creditOf(ZERO_ADDRESS, awkward)) == (0, REWARD)
    assert surveys.balance() == LEFT + REWARD
    reverts("WithdrawalRefused", surveys.withdraw, ZERO_ADDRESS, awkward)

    awkward.setManner(Manner.ACCEPTS, {"from": stage.account})
    surveys.withdraw(ZERO_ADDRESS, awkward, {"from": accounts[3]})
    assert (awkward.balance(), surveys.balance()) == (REWARD, LEFT)
    reverts("NoCredit", surveys.withdraw, ZERO_ADDRESS, awkward)


@pytest.mark.parametrize(
    "function", ["open", "submit", "submitBatch", "close", "refund", "withdraw"]
)
def test_nothing_can_be_re_entered(stage, awkward, in_ether, submit, function):
    awkward.reEnterWithZeros(stage.surveys.signatures[function], {"from": stage.account})
    event = submit(*in_ether)[0].events["ReEntered"]
    assert bytes(event["reason"]) == keccak256(b"ReentrancyGuardReentrantCall()")[:4]
    assert (awkward.balance(), stage.surveys.balance()) == (REWARD, LEFT)


def test_a_credit_cant_be_withdrawn_twice_by_re_entering(stage, awkward, in_ether):
    paying = {"from": stage.account}
    awkward.setManner(Manner.REVERTS, paying)
    stage.surveys.submitBatch(*in_ether, paying)
    awkward.reEnterWith(stage.surveys.signatures["withdraw"], 0, paying)
    assert not stage.surveys.withdraw(ZERO_ADDRESS, awkward, paying).events["ReEntered"][
        "succeeded"
    ]
    assert (awkward.balance(), stage.surveys.balance()) == (REWARD, LEFT)


def test_a_recipient_can_burn_only_its_cap(stage, awkward, in_ether):
    survey, responses = in_ether
    awkward.setManner(Manner.BURNS_GAS, {"from": stage.account})
    sent = stage.surveys.submit(survey, responses[0], {"from": stage.account})
    assert sent.gas_used < FIRST_RESPONSE_GAS + 50_000


def test_no_gas_limit_turns_a_payment_into_a_credit(stage, awkward, web3):
    """With no fee to pay after it, only the guard stands between a starved call and a credit."""
    awkward.setManner(Manner.NEEDS_MOST_OF_THE_CAP, {"from": stage.account})
    survey = stage.open(relayer_fee=0)
    (response,) = stage.respond(survey, [awkward])
    data = stage.surveys.submit.encode_input(survey.id, argument(response))
    call = {"from": stage.account.address, "to": stage.surveys.address, "data": data}
    least = web3.eth.estimate_gas(call)
    for gas in range(least - 90_000, least + 5_000, 2_500):
        if web3.eth.wait_for_transaction_receipt(
            web3.eth.send_transaction(call | {"gas": gas})
        ).status:
            break
    assert (awkward.balance(), stage.surveys.creditOf(ZERO_ADDRESS, awkward)) == (REWARD, 0)


@pytest.mark.parametrize("quirk", [Quirk.NONE, Quirk.RETURNS_NOTHING, Quirk.NEEDS_MOST_OF_THE_CAP])
def test_token_rewards_and_refunds(stage, awkward, token, in_token, submit, chain, quirk):
    paying = {"from": stage.account}
    token.setQuirk(quirk, ZERO_ADDRESS, paying)
    submit(*in_token)
    assert [token.balanceOf(each) for each in (awkward, HONEST, RELAYER)] == [
        REWARD,
        REWARD,
        2 * FEE,
    ]
    assert token.balanceOf(stage.surveys) == LEFT

    mine_at(chain[-1].timestamp + WEEK)
    before = token.balanceOf(stage.account)
    stage.surveys.refund(in_token[0], paying)
    assert token.balanceOf(stage.account) == before + REWARD + FEE
    assert stage.open(token=token.address).id > in_token[0]


def test_a_batch_pays_a_relayer_once_and_never_pays_nothing(stage, awkward, in_token):
    events = stage.surveys.submitBatch(*in_token, {"from": stage.account}).events
    assert [(event["to"], event["value"]) for event in events["Transfer"]] == [
        (awkward.address, REWARD),
        (HONEST, REWARD),
        (RELAYER, 2 * FEE),
    ]
    assert "Credited" not in events


@pytest.mark.parametrize(
    "quirk", [Quirk.MOVES_AND_RETURNS_FALSE, Quirk.REVERTS, Quirk.BURNS_GAS, Quirk.FEE_FROM_SENDER]
)
def test_a_failed_token_payment_is_undone_and_credited(
    stage, awkward, token, in_token, submit, reverts, quirk
):
    surveys, paying = stage.surveys, {"from": stage.account}
    token.setQuirk(quirk, awkward, paying)
    assert submit(*in_token)[0].gas_used < 2 * FIRST_RESPONSE_GAS
    assert [token.balanceOf(each) for each in (awkward, HONEST, surveys)] == [
        0,
        REWARD,
        LEFT + REWARD,
    ]
    assert (surveys.creditOf(token, awkward), surveys.creditOf(ZERO_ADDRESS, awkward)) == (
        REWARD,
        0,
    )
    reverts("WithdrawalRefused", surveys.withdraw, token, awkward)

    token.setQuirk(Quirk.NONE, ZERO_ADDRESS, paying)
    surveys.withdraw(token, awkward, paying)
    assert [token.balanceOf(each) for each in (awkward, surveys)] == [REWARD, LEFT]


@pytest.mark.parametrize(
    ("quirk", "error"),
    [
        (Quirk.FEE_FROM_RECIPIENT, "WrongDeposit"),
        (Quirk.MOVES_AND_RETURNS_FALSE, "SafeERC20FailedOperation"),
    ],
)
def test_a_deposit_must_arrive_whole(stage, token, reverts, quirk, error):
    token.setQuirk(quirk, ZERO_ADDRESS, {"from": stage.account})
    reverts(error, stage.surveys.open, stage.spelled(stage.terms(token=token.address)), b"")


def test_ether_sent_with_a_token_survey_isnt_kept(stage, token, reverts):
    reverts(
        "UnexpectedEther",
        stage.surveys.open,
        stage.spelled(stage.terms(token=token.address)),
        b"",
        value=1,
    )


def test_only_the_contract_itself_can_move_a_token(stage, token, in_token, reverts):
    reverts("OnlySelf", stage.surveys.transferToken, token, stage.account, 1)
