"""An opening's slots, further ranges, and records for light wallets."""

import random
from dataclasses import replace

import pytest
from eth_abi import abi

from tests.support.questions import between, random_window
from tools.stage import FEE, REWARD, STATUS, argument, plain
from tools.statements import FULL_SURVEY, address_named
from vdp_chain.privacy.mechanisms import TWO_COINS, Window
from vdp_chain.protocol.encoding.scope import Eligibility, pack_eligibility, unpack_scope
from vdp_chain.protocol.encoding.slot_words import pack_slots, unpack_slots
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.slot import Slot
from vdp_chain.protocol.values import ZERO_ADDRESS, keccak256

SLOT_BITS, DEPENDENT = 39, 1 << 38
YES_NO, SCALE = (pack_slots([Slot(window)])[0] for window in (TWO_COINS, Window(5, 1, 99)))
RANGE = pack_eligibility(Eligibility(0, 18, 65))


def words_of(slots):
    return tuple(
        sum(slot << SLOT_BITS * place for place, slot in enumerate(slots[start : start + 6]))
        for start in range(0, 48, 6)
    )


@pytest.fixture
def refused_slot(stage, web3):
    """The slot that `open` names in refusing these words, or None if it takes them."""
    terms = stage.terms(reward=0, relayer_fee=0)

    def find(words):
        data = stage.surveys.open.encode_input(stage.spelled(replace(terms, slots=words)), b"")
        call = {"to": stage.surveys.address, "data": data}
        # Brownie's middleware would lose the error's argument.
        error = web3.provider.make_request("eth_call", [call, "latest"]).get("error")
        if error is None:
            return None
        refusal = bytes.fromhex(error["data"][2:])
        assert refusal[:4] == keccak256(b"InvalidQuestion(uint256)")[:4]
        return int.from_bytes(refusal[4:])

    return find


@pytest.mark.parametrize(
    ("slots", "refused"),
    [
        ([YES_NO, SCALE | DEPENDENT, YES_NO | DEPENDENT, SCALE], None),
        ([SCALE] * 5 + [YES_NO, SCALE | DEPENDENT], None),
        ([YES_NO | DEPENDENT], 4),
        ([SCALE, YES_NO | DEPENDENT], 5),
        ([YES_NO, SCALE, SCALE | DEPENDENT], 6),
        ([YES_NO, DEPENDENT], 5),
        ([0, SCALE], 5),
        ([SCALE, *[0] * 46, SCALE], 51),
        ([SCALE - 99], 4),
        ([99], 4),
        ([SCALE | 4 << 31], None),
        ([SCALE | 5 << 31], 4),
    ],
    ids=[
        "a run of dependents",
        "depending across words",
        "depending on nothing",
        "depending on a scale",
        "depending past a scale",
        "nothing but the flag",
        "a gap first",
        "a long gap",
        "no threshold",
        "one value",
        "the widest window",
        "a wider one",
    ],
)
def test_each_rule_for_slots(refused_slot, slots, refused):
    assert refused_slot(words_of(slots)) == refused


def test_a_word_has_no_bit_above_its_slots(refused_slot):
    assert refused_slot((words_of([SCALE] * 6)[0] | 1 << 234, *[0] * 7)) == 4
    assert refused_slot((SCALE, *[0] * 6, 1 << 255)) == 46


def is_valid(words):
    try:
        unpack_slots(words)
    except ValueError:
        return False
    return True


def test_solidity_and_python_accept_the_same_slots(refused_slot):
    source, cases = random.Random(1), []
    for _ in range(80):
        slots = [
            source.choice([YES_NO, pack_slots([Slot(random_window(source))])[0]])
            for _ in range(between(source, 1, 48))
        ]
        place = source.randrange(len(slots))
        offset, width = source.choice([(0, 24), (24, 7), (31, 7), (0, SLOT_BITS)])
        mask = (1 << width) - 1
        extreme = slots[place] & ~(mask << offset) | source.choice([0, 1, mask]) << offset
        for slot in (extreme, slots[place] | DEPENDENT):
            cases.append(words_of([*slots[:place], slot, *slots[place + 1 :]]))
        flipped = list(words_of(slots))
        flipped[source.randrange(8)] ^= 1 << source.randrange(256)
        cases.append(tuple(flipped))

    expected = list(map(is_valid, cases))
    assert 0.3 < sum(expected) / len(cases) < 0.7
    assert [refused_slot(words) is None for words in cases] == expected


@pytest.mark.parametrize(
    "ranges",
    [(0, RANGE, 0), (RANGE, 0, RANGE), (RANGE, RANGE - 1, 0), (RANGE, RANGE, RANGE | 1 << 69)],
)
def test_every_range_is_valid_and_follows_no_gap(stage, reverts, ranges):
    terms = stage.terms()
    spelled = (*stage.spelled(terms)[:6], ranges, terms.questions, terms.slots)
    reverts("InvalidEligibility", stage.surveys.open, spelled, b"", value=terms.escrow)


def test_a_survey_is_stored_as_it_was_opened(stage):
    terms = stage.terms()
    opened = stage.open(closes_at=terms.closes_at)
    inputs, sent = opened.inputs, opened.transaction
    assert plain(stage.surveys.getSurvey(opened.id)) == [
        *(inputs.issuer_key_hash, STATUS.root, inputs.scope),
        *(list(terms.questions), terms.further_ranges, list(terms.slots)),
        *(REWARD, FEE, ZERO_ADDRESS, terms.closes_at, terms.max_responses, 0, False),
        *("0x" + "00" * 24, 0, 1, False),
        *(stage.account.address, sent.block_number, sent.timestamp),
    ]


def test_the_challenge_covers_all_the_terms(stage, chain):
    """The noise doesn't depend on the slots, so one scope must never serve two sets of them."""
    terms = stage.terms()
    opened = stage.open(b"wording", closes_at=terms.closes_at)
    entropy = bytes(opened.transaction.events["SurveyOpened"]["entropy"])
    terms_type = "(uint256,address,uint128,uint128,uint24,uint40,uint256[3],uint256[4],uint256[8])"
    hashed = abi.encode(
        ["uint256", "address", "uint256", "address", terms_type, "uint256", "uint256"],
        [
            *(chain.id, stage.surveys.address, opened.id, stage.account.address),
            *(stage.spelled(terms), opened.inputs.issuer_key_hash, STATUS.root),
        ],
    )
    digest = keccak256(hashed + keccak256(b"wording") + entropy)
    assert unpack_scope(opened.inputs.scope).challenge == int.from_bytes(digest[:20])


def test_the_entropy_is_the_blocks_randomness_and_its_parents_hash(stage, web3):
    sent = stage.open().transaction
    block = web3.eth.get_block(sent.block_number)
    expected = keccak256(bytes(block["mixHash"]) + bytes(block["parentHash"]))
    assert bytes(sent.events["SurveyOpened"]["entropy"]) == expected


def test_a_survey_may_ask_nothing_signed(stage, web3):
    survey = stage.open(asked=Asked(FULL_SURVEY.ranges[:2], (), FULL_SURVEY.reported[:7]))
    (response,) = stage.respond(survey, [address_named(0)])
    assert stage.surveys.submitBatch.call(survey.id, [argument(response)]) == 1
    stage.surveys.submit(survey.id, argument(response), {"from": stage.account})
    assert web3.eth.get_balance(response.recipient) == REWARD


def test_each_issuer_has_its_own_digest_of_openings(stage):
    paying = {"from": stage.account}
    stage.registry.register((1, 2), 3, b"", paying)
    stage.registry.publish(2, 1, 0, STATUS.root, STATUS.issued, b"", paying)
    digests = dict.fromkeys((1, 2, 3), bytes(24))
    for issuer in (1, 2, 1):
        opened = stage.open(issuer=issuer)
        listed = opened.id.to_bytes(32) + opened.inputs.scope.to_bytes(32)
        digests[issuer] = keccak256(digests[issuer] + listed)[:24]
    for issuer, count in {1: 2, 2: 1, 3: 0}.items():
        found = stage.surveys.openingsOf(issuer)
        assert (found["count"], bytes(found["digest"])) == (count, digests[issuer])
