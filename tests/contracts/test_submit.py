"""Responses, each with a real proof, by `submit` and by `submitBatch`."""

import json

import pytest

from tests.support.curve import (
    DAMAGES,
    GENERATOR,
    add,
    negate,
    replaced,
    with_a_and_b_negated,
    with_aliased_a,
)
from tools.node_tools import SNARKJS, run
from tools.stage import FEE, REWARD, STATUS, WEEK, Stage, argument, mine_at, plain
from tools.statements import FULL_SURVEY, address_named, answers_of, holder
from vdp_chain import Response
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.values import ZERO_ADDRESS

RELAYER = address_named("relayer")
#: The signed slots, and the first and last in each word of reports. test_tally.py has the rest.
ENDS_OF_WORDS = {0, 1, 2, 3, 4, 27, 28, 51}
#: The most that a damaged proof may burn, alone and in a batch of two.
MOST_BURNT = (850_000, 750_000)


@pytest.fixture(scope="module")
def survey(stage):
    return stage.open(max_responses=4)


@pytest.fixture(scope="module")
def responses(stage, survey):
    """Three that name the relayer, then two whose fee goes to the sender."""
    recipients = [address_named(n) for n in range(5)]
    return stage.respond(survey, recipients[:3], RELAYER) + stage.respond(
        survey, recipients[3:], first_serial=3
    )


@pytest.fixture
def is_refused(stage, survey, responses, reverts):
    """Singly, and at either end of a batch."""

    def check(error, response, survey_id=survey.id, surveys=stage.surveys):
        reverts(error, surveys.submit, survey_id, response)
        reverts(error, surveys.submitBatch, survey_id, [response, argument(responses[2])])
        reverts(error, surveys.submitBatch, survey_id, [argument(responses[2]), response])

    return check


def send(stage, survey, *arguments):
    return stage.surveys.submitBatch(survey.id, arguments, {"from": stage.account})


def check_counted_and_paid(stage, survey, web3, counted):
    assert stage.surveys.responseCount(survey.id) == len(counted)
    assert stage.surveys.eventCount() == 1 + len(counted)
    mechanisms = FULL_SURVEY.slots
    for slot in ENDS_OF_WORDS & mechanisms.keys():
        given = [answers_of(response.public_signals)[slot] for response in counted]
        expected = [given.count(answer) for answer in range(mechanisms[slot].answer_count)]
        assert plain(stage.surveys.histogram(survey.id, slot)) == expected
    for response in counted:
        assert stage.surveys.isSpent(survey.id, response.nullifier)
        assert web3.eth.get_balance(response.recipient) == REWARD
    assert web3.eth.get_balance(RELAYER) == FEE * sum(each.relayer == RELAYER for each in counted)
    assert stage.surveys.balance() == (4 - len(counted)) * (REWARD + FEE)


def test_submit_counts_and_pays(stage, survey, responses, accounts, web3):
    sender = accounts[5]
    before = sender.balance()
    for position, response in enumerate([responses[0], responses[3]]):
        sent = stage.surveys.submit(survey.id, argument(response), {"from": sender})
        # The event alone is enough to verify it again.
        assert plain(sent.events["ResponseAccepted"].values()) == plain(
            [survey.id, position, argument(response)]
        )
    check_counted_and_paid(stage, survey, web3, [responses[0], responses[3]])
    assert sender.balance() == before + FEE


def test_a_batch_counts_and_pays_each_its_own_relayer(stage, survey, responses, web3):
    batch = [responses[n] for n in (0, 3, 1, 2)]
    before = stage.account.balance()
    sent = send(stage, survey, *map(argument, batch))
    assert [plain(event.values()) for event in sent.events["ResponseAccepted"]] == [
        plain([survey.id, position, argument(response)]) for position, response in enumerate(batch)
    ]
    check_counted_and_paid(stage, survey, web3, batch)
    assert stage.account.balance() == before + FEE


def test_a_batch_skips_the_spent_the_repeated_and_the_surplus(stage, survey, responses, web3):
    stage.surveys.submit(survey.id, argument(responses[1]), {"from": stage.account})
    # Skipped before any curve work, so a proof that would burn all the gas does no harm.
    front_run, surplus = (argument(responses[n], proof=(1,) * 8) for n in (1, 4))
    first, _, third, fourth, _ = map(argument, responses)
    send(stage, survey, first, front_run, first, third, fourth, surplus)
    check_counted_and_paid(stage, survey, web3, responses[:4])
    assert not stage.surveys.isSpent(survey.id, responses[4].nullifier)


def test_a_batch_with_nothing_new_changes_nothing(stage, survey, responses, web3):
    send(stage, survey, argument(responses[0]))
    assert (
        len(send(stage, survey, argument(responses[0])).events)
        == len(send(stage, survey).events)
        == 0
    )
    check_counted_and_paid(stage, survey, web3, responses[:1])


def test_no_second_reward_for_a_second_proof(stage, survey, responses, reverts, web3):
    negated = argument(responses[0], proof=with_a_and_b_negated(responses[0].proof.words()))
    # It is a valid proof.
    assert stage.surveys.submitBatch.call(survey.id, [negated]) == 1
    (redirected,) = stage.respond(survey, [address_named("elsewhere")])
    send(stage, survey, argument(responses[0]))
    for again in (argument(responses[0]), negated, argument(redirected)):
        reverts("AlreadyAnswered", stage.surveys.submit, survey.id, again)
        send(stage, survey, again)
    check_counted_and_paid(stage, survey, web3, responses[:1])


def test_a_nullifier_plus_the_fields_order(stage, survey, responses, is_refused):
    send(stage, survey, argument(responses[0]))
    is_refused(
        "InvalidProof", argument(responses[0], nullifier=responses[0].nullifier + SCALAR_ORDER)
    )


def test_nothing_in_a_response_can_be_changed(responses, is_refused):
    response = responses[0]
    changes = [{"answers": response.answer_words[0] ^ 1 << 8 * slot} for slot in range(4)]
    changes += [
        {"recipient": RELAYER},
        {"relayer": response.recipient},
        {"relayer": ZERO_ADDRESS},
        {"nullifier": 1},
    ]
    earlier, later = response.public_signals[2:4]
    for bit in (1, 1 << 8 * 23):
        changes += [{"reports": (earlier ^ bit, later)}, {"reports": (earlier, later ^ bit)}]
    for change in changes:
        is_refused("InvalidProof", argument(response, **change))


def test_no_replay_in_another_survey_or_deployment(stage, survey, responses, is_refused, prover):
    is_refused("InvalidProof", argument(responses[0]), stage.open(max_responses=4).id)
    twin = Stage(stage.account, prover)
    assert twin.open(max_responses=4).id == survey.id
    is_refused("InvalidProof", argument(responses[0]), surveys=twin.surveys)
    is_refused("UnknownSurvey", argument(responses[0]), 99)


def test_a_verifier_that_reverts_accepts_nothing(stage, responses, is_refused, web3):
    # It reverts with the word that would mean "valid".
    for verifier in (stage.verifier, stage.batch_verifier):
        web3.manager.request_blocking("anvil_setCode", [verifier.address, "0x60015f5260205ffd"])
    is_refused("InvalidProof", argument(responses[0]))


def test_a_field_with_bits_beyond_its_type_is_refused(stage, survey, responses, web3):
    """Or the event could differ from what was proved."""
    response = argument(responses[0])
    narrow_words = 5
    for data in (
        stage.surveys.submit.encode_input(survey.id, response),
        stage.surveys.submitBatch.encode_input(survey.id, [response]),
    ):
        call = {"from": stage.account.address, "to": stage.surveys.address}
        web3.eth.call(call | {"data": data})
        for word in range(1, narrow_words + 1):
            dirty = f"{data[: -64 * word]}8{data[1 - 64 * word :]}"
            with pytest.raises(ValueError, match="execution reverted"):
                web3.eth.call(call | {"data": dirty})


def test_damaged_points_are_refused(responses, is_refused):
    for damage in (*DAMAGES.values(), with_aliased_a):
        is_refused("InvalidProof", argument(responses[0], proof=damage(responses[0].proof.words())))


@pytest.mark.parametrize(
    "damage", ["A off the curve", "B outside the subgroup", "word 6 above the modulus"]
)
def test_damaged_points_burn_only_bounded_gas(stage, survey, responses, web3, damage):
    alone, in_a_batch = MOST_BURNT
    damaged = argument(responses[0], proof=DAMAGES[damage](responses[0].proof.words()))
    calls = {
        stage.surveys.submit.encode_input(survey.id, damaged): alone,
        stage.surveys.submitBatch.encode_input(
            survey.id, [argument(responses[1]), damaged]
        ): in_a_batch,
    }
    for data, bound in calls.items():
        call = {
            "from": stage.account.address,
            "to": stage.surveys.address,
            "data": data,
            "gas": 2**24,
        }
        receipt = web3.eth.wait_for_transaction_receipt(web3.eth.send_transaction(call))
        assert (receipt.status, receipt.gasUsed < bound) == (0, True)


def test_errors_that_would_cancel_in_a_plain_sum(stage, survey, responses, reverts):
    first, second = (response.proof.words() for response in responses[:2])
    shifted = (add(first[6:], GENERATOR), add(second[6:], negate(GENERATOR)))
    for points in (shifted, (second[6:], first[6:])):
        batch = [
            argument(response, proof=replaced(response.proof.words(), 6, point))
            for response, point in zip(responses, points, strict=False)
        ]
        reverts("InvalidProof", stage.surveys.submitBatch, survey.id, batch)
        reverts(
            "InvalidProof", stage.surveys.submitBatch, survey.id, [argument(responses[3]), *batch]
        )


def test_a_reward_for_the_zero_address(stage, survey, is_refused):
    (response,) = stage.respond(survey, [ZERO_ADDRESS])
    is_refused("NoRecipient", argument(response))


def test_a_proof_made_by_snarkjs_itself(stage, survey, tmp_path, web3):
    recipient = address_named("snarkjs")
    statement = holder(9).statement(survey.inputs, STATUS, Payees(recipient, ZERO_ADDRESS))
    inputs, proof, signals = (
        tmp_path / name for name in ("input.json", "proof.json", "public.json")
    )
    inputs.write_text(
        json.dumps({k: list(map(str, v)) for k, v in statement.circuit_inputs().items()})
    )
    run(
        *SNARKJS,
        "groth16",
        "fullprove",
        inputs,
        stage.key.circuit.witness_program.path,
        stage.key.path,
        proof,
        signals,
    )

    fields = {
        "version": 2,
        "survey": survey.id,
        "recipient": recipient,
        "relayer": ZERO_ADDRESS,
    }
    fields |= {
        "proof": json.loads(proof.read_text()),
        "publicSignals": json.loads(signals.read_text()),
    }
    response = Response.from_bytes(json.dumps(fields).encode())
    stage.surveys.submit(survey.id, argument(response), {"from": stage.account})
    assert web3.eth.get_balance(recipient) == REWARD


def test_a_proof_outlasts_a_new_publication_and_an_hour(stage, survey, responses, chain, web3):
    stage.registry.publish(1, 2, STATUS.root, 7, STATUS.issued, bytes(3), {"from": stage.account})
    mine_at(chain[-1].timestamp + 3600)
    stage.surveys.submit(survey.id, argument(responses[0]), {"from": stage.account})
    check_counted_and_paid(stage, survey, web3, responses[:1])


def test_a_full_survey(stage, survey, responses, reverts):
    send(stage, survey, *map(argument, responses[:4]))
    reverts("SurveyFull", stage.surveys.submit, survey.id, argument(responses[4]))
    reverts("NothingToRefund", stage.surveys.refund, survey.id)


def test_the_deadline_is_the_first_second_refused(stage, survey, responses, is_refused, reverts):
    closes_at = int(stage.surveys.getSurvey(survey.id)["closesAt"])
    mine_at(closes_at - 1)
    assert stage.surveys.submitBatch.call(survey.id, [argument(responses[0])]) == 1
    reverts("SurveyStillOpen", stage.surveys.refund, survey.id)
    mine_at(closes_at)
    is_refused("SurveyClosed", argument(responses[0]))
    assert "SurveyRefunded" in stage.surveys.refund(survey.id, {"from": stage.account}).events


def test_closing_gives_an_hours_notice_and_then_the_rest_is_refunded(
    stage, survey, responses, reverts, accounts
):
    other = stage.open()
    reverts("NotSurveyor", stage.surveys.close, survey.id, sender=accounts[1])
    closing = stage.surveys.close(survey.id, {"from": stage.account})
    assert closing.events["DeadlineMoved"]["closesAt"] == closing.timestamp + 3600
    reverts("AlreadyClosing", stage.surveys.close, survey.id)
    reverts("SurveyStillOpen", stage.surveys.refund, survey.id)
    send(stage, survey, argument(responses[0]))

    mine_at(closing.timestamp + 3600)
    reverts("SurveyClosed", stage.surveys.close, survey.id)
    before = stage.account.balance()
    stage.surveys.refund(survey.id, {"from": accounts[1]})
    assert stage.account.balance() == before + 3 * (REWARD + FEE)
    reverts("NothingToRefund", stage.surveys.refund, survey.id)
    assert stage.surveys.balance() == stage.terms().escrow
    assert stage.surveys.getSurvey(other.id)["closesAt"] > closing.timestamp + WEEK // 2
    assert stage.surveys.eventCount() == 5


def test_a_contract_can_submit_and_takes_the_fee(stage, survey, responses, Recipient):
    contract = Recipient.deploy({"from": stage.account})
    data = stage.surveys.submit.encode_input(survey.id, argument(responses[3]))
    contract.forward(stage.surveys, data, {"from": stage.account})
    assert contract.balance() == FEE


def test_a_refund_that_is_refused_becomes_a_credit(stage, Recipient):
    contract, terms = Recipient.deploy({"from": stage.account}), stage.terms()
    data = stage.surveys.open.encode_input(stage.spelled(terms), b"")
    contract.forward(stage.surveys, data, {"from": stage.account, "value": terms.escrow})
    contract.setManner(1, {"from": stage.account})
    mine_at(terms.closes_at)
    stage.surveys.refund(stage.surveys.surveyCount(), {"from": stage.account})
    assert stage.surveys.creditOf(ZERO_ADDRESS, contract) == terms.escrow
