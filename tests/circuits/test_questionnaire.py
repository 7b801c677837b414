"""Protocol 2's circuit: it agrees with its model, and each rule of G8 holds in the R1CS.

One file, so that one worker compiles the circuit and reads its constraints.
"""

import random
import re
from functools import cache
from itertools import count

import pytest

from tests.support.circuits import (
    assert_no_single_wire_is_loose,
    assert_refused,
    assert_the_inputs_fix_every_signal,
    gadget_source,
)
from tests.support.questions import between, random_window
from tools.constraints.forger import forger_for, shared_path
from tools.node_tools import (
    QUESTIONNAIRE_CIRCUIT,
    RESPONSE_CIRCUIT,
    compile_circuit,
    compile_unsimplified,
)
from tools.questionnaires import full_statement
from tools.statements import EXAMPLE_SURVEY, holder, statement_for
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.crypto.poseidon import Tag, wide_poseidon
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.privacy.mechanisms import COIN_SCALE, TWO_COINS, Window
from vdp_chain.protocol.encoding.codec import CODEC_2
from vdp_chain.protocol.encoding.scope import Eligibility
from vdp_chain.protocol.encoding.v2.ranges import pack_further_ranges
from vdp_chain.protocol.encoding.v2.slots import pack_slots
from vdp_chain.protocol.encoding.v2.statement import Statement
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.questions.slot import REPORTED_SLOTS, Slot
from vdp_chain.proving.witness import UnsatisfiedError, WitnessProgram

pytestmark = pytest.mark.slow

SCALE = Window(5, 1, COIN_SCALE // 2)
WIDEST = Window(128, 128, COIN_SCALE - 1)
#: Its answer is the value plus a draw from 0 to 127, so the answers show the noise.
TRANSPARENT = [WIDEST] * REPORTED_SLOTS


def asking(windows, values=None, *, who=None, words=EXAMPLE_SURVEY.words, further=(), **signed):
    return Statement(
        statement_for(who or holder(), words, **signed),
        pack_further_ranges(further),
        pack_slots([each if isinstance(each, Slot) else Slot(each) for each in windows]),
        tuple(values or [0] * len(windows)),
    )


@cache
def program():
    return WitnessProgram(compile_circuit(QUESTIONNAIRE_CIRCUIT).wasm)


def signals_of(inputs):
    witness = program().run(inputs)
    return tuple(witness[wire] for wire in range(1, CODEC_2.signal_count + 1))


def reports(statement):
    """As the circuit gives them. The model isn't asked."""
    words = signals_of(statement.circuit_inputs())[2:4]
    return b"".join(word.to_bytes(24, "little") for word in words)


def fails(inputs, component):
    with pytest.raises(UnsatisfiedError):
        program().run(inputs)
    assert_refused(QUESTIONNAIRE_CIRCUIT, inputs, by=component)


@pytest.mark.parametrize("seed", range(16))
def test_the_model_agrees(seed):
    source = random.Random(seed)
    windows = [
        random_window(source)
        for _ in range(REPORTED_SLOTS if seed % 2 else between(source, 0, REPORTED_SLOTS))
    ]
    statement = asking(
        windows,
        [between(source, 0, each.buckets - 1) for each in windows],
        who=holder(seed=seed),
        words=EXAMPLE_SURVEY.words[: seed % 5],
        further=[Eligibility(0, 36, 36), Eligibility(4, 0, MISSING - 1)][: seed % 3],
        challenge=between(source, 0, 2**160 - 1),
        payees=between(source, 0, 2**220 - 1),
    )
    assert signals_of(statement.circuit_inputs()) == statement.public_signals()


@pytest.mark.parametrize("window", [TWO_COINS, WIDEST, Window(128, 128, 1), Window(78, 26, 9)])
def test_a_slot_at_the_edges_of_its_draws(window):
    report = WitnessProgram(compile_circuit(gadget_source("report", "Report()", "v2")).wasm)
    shape = {
        "threshold": [window.threshold],
        "last": [window.buckets - 1],
        "spread": [window.width - 1],
    }
    for coin in (0, window.threshold - 1, window.threshold, COIN_SCALE - 1):
        for draw in (0, 2**31 - 1, 2**31, 2**32 - 1):
            for value in (0, window.buckets - 1):
                found = report.run({"value": [value], "coin": [coin], "draw": [draw], **shape})[1]
                assert found == window.answer(value, draw << 24 | coin) < window.answer_count


def test_it_fits_the_domain():
    deployed = forger_for(QUESTIONNAIRE_CIRCUIT).deployed
    assert deployed.public == CODEC_2.signal_count
    assert len(deployed.rows) + deployed.public + 1 <= 2**15


def test_the_inputs_fix_every_signal():
    """Given the divisions and the decompositions of 254 bits, which are attacked below."""
    statement = asking([SCALE, WIDEST] * 20, [4, 127] * 20, further=[Eligibility(0, 18, 65)])
    assert_the_inputs_fix_every_signal(QUESTIONNAIRE_CIRCUIT, statement.circuit_inputs())


def test_they_also_do_with_skipped_questions_and_three_ranges():
    assert_the_inputs_fix_every_signal(QUESTIONNAIRE_CIRCUIT, full_statement().circuit_inputs())


def test_no_single_wire_can_take_any_other_value():
    """The holder chooses the values. The two words are public, so the verifier supplies them."""
    inputs, chosen = full_statement().circuit_inputs(), {"values", "furtherRanges", "slots"}
    assert_no_single_wire_is_loose(QUESTIONNAIRE_CIRCUIT, inputs, apart_from=chosen)


def test_every_decomposition_that_could_alias_is_a_strict_one():
    forger = forger_for(QUESTIONNAIRE_CIRCUIT)
    assert {forger.names[each.number] for each in forger.wide_decompositions} == {
        *(f"Answer[{slot}].NoiseBits.Num2Bits_strict.n2b.in" for slot in range(4)),
        *(f"Reports.SlotNoise.SplitSeed[{seed}].CanonicalBits.Num2Bits.in" for seed in range(12)),
        "SignedCredential.EdDSAPoseidonVerifier.h2bits.n2b.in",
    }


def rows_within_gadgets(source):
    """By the names of their signals, so that two circuits' can be compared."""
    forger = forger_for(source)
    return {
        tuple(frozenset((forger.names[wire], side[wire]) for wire in side) for side in row)
        for row in forger.written.rows
        if len(shared_path(forger.written.names[wire] for wire in row.wires)) > 1
    }


def test_it_has_every_row_of_protocol_1s_gadgets():
    """So what test_forgeries.py and test_guards.py show of those gadgets holds here too."""
    shared = rows_within_gadgets(RESPONSE_CIRCUIT)
    assert len(shared) > 2**14
    assert not shared - rows_within_gadgets(QUESTIONNAIRE_CIRCUIT)


def test_circom_inspect_has_no_remark_on_our_templates():
    remarks = compile_unsimplified(QUESTIONNAIRE_CIRCUIT).remarks
    templates = re.findall(r'In template "(\w+)', remarks)
    assert len(templates) == remarks.count("warning") > 0
    assert set(templates) <= {"CompConstant", "EscalarMulAny", "EscalarMulFix", "LessThan"}


def test_slots_with_equal_parameters_share_no_noise():
    runs = [reports(asking(TRANSPARENT, challenge=challenge)) for challenge in range(4)]
    assert len(set(zip(*runs, strict=True))) == REPORTED_SLOTS


def test_the_noise_comes_from_the_secret_the_message_and_the_scope():
    """Each of them, and under the slots' own tag."""
    statement = asking(TRANSPARENT)
    signed = statement.signed
    seeds = wide_poseidon(
        Tag.SLOT_NOISE, signed.secret, signed.credential.message, signed.survey.scope
    )
    # The top seven bits of each slot's 56.
    draws = [seeds[slot // 4] >> (56 * (slot % 4) + 49) & 127 for slot in range(REPORTED_SLOTS)]
    assert list(reports(statement)) == draws


def test_nothing_else_that_the_holder_can_change_draws_it_again():
    first = reports(asking(TRANSPARENT))
    values = [slot + 1 for slot in range(REPORTED_SLOTS)]
    again = reports(asking(TRANSPARENT, values, payees=9, status=StatusList(7)))
    assert [answer - value for answer, value in zip(again, values, strict=True)] == list(first)


@pytest.mark.parametrize(
    ("slot", "value"),
    [(0, 5), (0, SCALAR_ORDER - 1), (1, 128), (1, 256), (2, 1), (47, 1)],
    ids=[
        "one too high",
        "minus one",
        "past the widest",
        "into the next byte",
        "unused",
        "the last",
    ],
)
def test_a_value_that_isnt_an_option(slot, value):
    inputs = asking([SCALE, WIDEST]).circuit_inputs()
    inputs["values"][slot] = value
    fails(inputs, f"Report[{slot}]")


@pytest.mark.parametrize("start", [0, 4, 43])
def test_a_skipped_question_holds_its_middle_values(start):
    question = [TWO_COINS, Slot(TWO_COINS, True), Slot(SCALE, True), Slot(WIDEST, True)]
    slots, before = [*[SCALE] * start, *question, SCALE], [0] * start
    for values in ([1, 1, 4, 0, 0], [0, 0, 2, 63, 4]):
        statement = asking(slots, before + values)
        assert signals_of(statement.circuit_inputs()) == statement.public_signals()
    for place, value in ((1, 1), (2, 3), (3, 0)):
        inputs = statement.circuit_inputs()
        inputs["values"][start + place] = value
        fails(inputs, "AssertSkippedAreMiddle")


def test_an_unused_slot_answers_zero():
    assert reports(asking([WIDEST], [127]))[1:] == bytes(REPORTED_SLOTS - 1)


@pytest.mark.parametrize(
    "signal",
    [
        "nullifier",
        "TaggedHash.in[1]",
        "payload",
        "Answer[3].scope",
        "reports[1]",
        "Reports.Report[0].near",
        "Reports.answers[30]",
        "Reports.coins[0]",
        "Reports.draws[47]",
        "Reports.SlotNoise.secret",
        "Reports.SlotNoise.message",
        "Reports.SlotNoise.scope",
        "Reports.SlotNoise.PoseidonEx.inputs[11]",
    ],
)
def test_a_signal_that_the_prover_chose(signal):
    inputs = asking(TRANSPARENT).circuit_inputs()
    assert_refused(QUESTIONNAIRE_CIRCUIT, inputs, by="main", lies={signal: 2})


@pytest.mark.parametrize("seed", [0, 11])
def test_the_bits_of_a_seed_plus_the_fields_order(seed):
    for challenge in count():
        statement = asking(TRANSPARENT, challenge=challenge)
        signed = statement.signed
        inputs = (signed.secret, signed.credential.message, signed.survey.scope)
        if wide_poseidon(Tag.SLOT_NOISE, *inputs)[seed] + SCALAR_ORDER < 2**254:
            break
    bits = f"Reports.SlotNoise.SplitSeed[{seed}].CanonicalBits"
    assert_refused(QUESTIONNAIRE_CIRCUIT, statement.circuit_inputs(), by=bits, aliased=bits)


def test_canonical_bits_at_every_place_where_a_number_can_pass_the_order():
    source = gadget_source("canonical_bits", "CanonicalBits()", "v2", public="in")
    forger, largest = forger_for(source), SCALAR_ORDER - 1
    for place in range(254):
        # It agrees with the largest element above this bit, differs there, and then leans back.
        above, is_set = largest >> (place + 1) << (place + 1), largest >> place & 1
        if is_set:
            assert not forger.refusals(forger.attempt({"in": [above + 2**place - 1]}))
        else:
            assert_refused(source, {"in": [above + 2**place - SCALAR_ORDER]}, by="main", aliased="")
    assert not forger.refusals(forger.attempt({"in": [largest]}))


@pytest.mark.parametrize("place", range(3))
def test_each_of_the_three_ranges_must_hold(place):
    def inputs(code):
        codes = [code if each == place else 20 for each in range(3)]
        first, *further = (Eligibility(each, 18, 65) for each in range(3))
        who = holder(codes=codes)
        return asking(
            [SCALE], who=who, words=[], eligibility=first, further=further
        ).circuit_inputs()

    for code in (18, 65):
        program().run(inputs(code))
    for code in (17, 66, MISSING):
        fails(inputs(code), "AssertEligible")


@pytest.mark.parametrize(
    ("change", "component"),
    [
        ({"secret": 1}, "EdDSAPoseidonVerifier"),
        ({"issuerKeyHash": 1}, "SignedCredential"),
        ({"statusRoot": 1}, "AssertListed"),
        ({"furtherRanges": 2**138}, "AssertInFurtherRanges.UnpackQuickly"),
        ({"slots": 2**234}, "Reports.UnpackQuickly"),
        ({"payeesHash": 2**220}, "Payload.AssertFits"),
    ],
)
def test_the_other_guards(change, component):
    inputs = asking([SCALE]).circuit_inputs()
    for name, amount in change.items():
        inputs[name][0] += amount
    fails(inputs, component)


def test_an_expired_credential():
    fails(asking([SCALE], who=holder(expiry_day=1)).circuit_inputs(), "AssertUnexpired")


def test_a_revoked_credential():
    fails(asking([SCALE], status=StatusList(1, {0})).circuit_inputs(), "AssertListed")
