"""A sealed survey's words and wording, honest and hostile, and the file of a response to it."""

import copy
import json
import random
from dataclasses import replace

import pytest

from tests.support.checks import refused
from tests.support.offline import asking
from tests.support.questions import random_word
from tests.support.sealed_circuit import exact, sealed_asked
from tests.support.sealed_offline import HAPPY, STAFF, choice, opening_of, read, staff_file
from tools.sealed_statements import part_statements
from tools.statements import address_named, holder
from vdp_chain import Response, VdpError
from vdp_chain.privacy.mechanisms import Window
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import Proof, ProvedPart
from vdp_chain.protocol.encoding.sealed_codec import CODEC_3
from vdp_chain.protocol.encoding.slot_words import pack_slots
from vdp_chain.protocol.encoding.v2.encoding import ENCODING_2
from vdp_chain.protocol.encoding.v3.encoding import ENCODING_3
from vdp_chain.protocol.encoding.v3.signed_word import SignedWord
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.questions.question_word import Bucketing
from vdp_chain.protocol.questions.slot import Slot
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.protocol.values import ZERO_ADDRESS

TABLES = (
    {"attribute": "born", "groups": {"Young": [0, 29], "Old": [60, 127]}},
    {"attribute": "department", "groups": {"Arts": ["Law", "Music"]}},
    {"id": "both", "cross": ["born", "department"]},
)
OPENING = opening_of(staff_file(*TABLES, questions=[asking("member"), HAPPY, choice("c", 5)]))
QUESTION, AGES, DEPARTMENTS, _ = OPENING.terms.questions
SLOTS = [Slot(each) for each in read(OPENING).slots.values()]


def with_terms(**changes):
    return replace(OPENING, terms=replace(OPENING.terms, **changes))


def group(*fields):
    return SignedWord(Bucketing(*fields, missing_bucket=True), False, True).pack()


def in_parts(*parts):
    return tuple(word for part in [*parts, [], [], []][:4] for word in pack_slots(part))


def test_a_signed_word_survives_packing():
    source = random.Random(1)
    for _ in range(100):
        bucketing = random_word(source).bucketing
        for uses in [(True, False), (True, True), *[(False, True)] * bucketing.missing_bucket]:
            word = SignedWord(bucketing, *uses)
            assert SignedWord.unpack(word.pack()) == word


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((QUESTION, AGES, 0, DEPARTMENTS), "with no gaps"),
        ((AGES, QUESTION, DEPARTMENTS, 0), "the signed questions first"),
        ((QUESTION, AGES - 2, DEPARTMENTS, 0), "expected a question, or a group"),
        ((QUESTION, AGES - 8, DEPARTMENTS, 0), "a bucket for a missing value"),
        ((QUESTION + 2**80, AGES, DEPARTMENTS, 0), "at most 80 bits"),
        ((QUESTION + 8 + 256, AGES, DEPARTMENTS, 0), "expected 3 buckets, got 2"),
        ((QUESTION, AGES, 0, 0), 'no signed word gives the groups of table "department"'),
        ((QUESTION + 2, AGES, DEPARTMENTS, 0), "an attribute that no table needs"),
        ((QUESTION, AGES, DEPARTMENTS, DEPARTMENTS), "an attribute that no table needs"),
        ((QUESTION, AGES, DEPARTMENTS, group(5, 255, 0, 1000)), "more finely than its tables need"),
        ((QUESTION, group(4, 255, 19_000_000, 5000), DEPARTMENTS, 0), "more finely"),
    ],
)
def test_hostile_signed_words(words, cause):
    with refused("unreadable-survey", cause):
        read(with_terms(questions=words))


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([[]], "expected a first part"),
        ([SLOTS[:1], [], SLOTS[1:]], "no part after an empty one"),
        ([[*SLOTS, Slot(exact(65))]], "at most 64 answers"),
        ([SLOTS, [Slot(Window(33, 33, 1))]], "at most 64 answers"),
        ([SLOTS, [*[Slot(exact(64))] * 4, Slot(exact(2))]], "at most 252 counters"),
        ([[Slot(exact(3)), *SLOTS[1:]]], "expected 2 buckets, got 3"),
        ([[SLOTS[0], replace(SLOTS[1], is_dependent=True), SLOTS[2]]], "a yes/no slot before"),
        ([SLOTS, SLOTS], "no readable wording describes"),
        ([SLOTS[:2]], "doesn't fit its slots"),
    ],
)
def test_hostile_slots(parts, cause):
    with refused("unreadable-survey", cause):
        read(with_terms(slots=in_parts(*parts)))


@pytest.mark.parametrize(
    ("word", "cause"),
    [(Bucketing(0, 2, 0, 2), "mixes its groups"), (Bucketing(0, 9, 0, 1), "buckets of no value")],
)
def test_a_questions_word_that_doesnt_give_its_tables_groups(word, cause):
    opening = opening_of(staff_file("department", questions=[asking("department")]))
    words = (SignedWord(word, True, True).pack(), 0, 0, 0)
    terms = replace(opening.terms, questions=words, slots=in_parts([Slot(exact(word.buckets))]))
    with refused("unreadable-survey", cause):
        read(replace(opening, terms=terms))


@pytest.mark.parametrize(
    "change",
    [
        lambda wording: wording.pop("sealed"),
        lambda wording: wording.update(version=2),
        lambda wording: wording["sealed"].update(min_group=4),
        lambda wording: wording["sealed"].update(folding=2),
        lambda wording: wording["sealed"].update(folding=True),
        lambda wording: wording["sealed"].pop("min_group"),
    ],
)
def test_sealed_words_need_a_wording_that_seals_them_by_the_known_rules(change):
    opening = opening_of(staff_file(questions=[asking("member")]))
    change(wording := json.loads(opening.wording))
    with refused("unreadable-survey", "no readable wording says to whom"):
        read(replace(opening, wording=json.dumps(wording).encode()))


def test_a_public_survey_cant_call_itself_sealed():
    opening = opening_of(staff_file())
    words = ENCODING_2.pack(replace(read(opening).asked, seal=None))
    terms = replace(opening.terms, questions=words.questions, slots=words.slots)
    with refused("unreadable-survey", "its answers would be public"):
        Survey.read(replace(opening, terms=terms), STAFF, ENCODING_2)


def is_readable(opening):
    """Any other error fails the test. A survey that can be read has a group for everyone."""
    try:
        survey = read(opening)
    except VdpError as error:
        code = error.code
    else:
        for value in (0, 1, 2, 4, 19_900_101, MISSING - 1):
            labels = survey.asked.labels_of([value] * 16)
            assert all(each.group_of(labels) < len(each.groups) for each in survey.tables)
        return True
    assert code == "unreadable-survey"
    return False


def test_no_changed_bit_of_a_word_crashes_a_reader():
    words, slots = OPENING.terms.questions, OPENING.terms.slots
    openings = [
        with_terms(questions=tuple(word ^ (at == place) << bit for at, word in enumerate(words)))
        for place in range(4)
        for bit in range(81)
    ]
    openings += [with_terms(slots=(slots[0] ^ 1 << bit, *slots[1:])) for bit in range(0, 256, 3)]
    assert set(map(is_readable, openings)) == {True, False}


def paths_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths_in(value[key], (*path, key))


def test_no_value_in_the_wordings_seal_crashes_a_reader():
    honest, outcomes = json.loads(OPENING.wording), set()
    texts = ["", "both", "site", "NaN", "-Infinity", "1e999999999", "1e-29", "\ud800", "0001-01-01"]
    hostile = [None, True, -1, 10**30, 1e308, [], {}, ["born", "born"], {"": []}, *texts]
    for *parents, key in [("as_of",), *paths_in(honest["sealed"], ("sealed",))]:
        for value in hostile:
            inside = wording = copy.deepcopy(honest)
            for parent in parents:
                inside = inside[parent]
            inside[key] = value
            outcomes.add(is_readable(replace(OPENING, wording=json.dumps(wording).encode())))
    assert outcomes == {True, False}


@pytest.fixture(scope="module")
def parts():
    groups = {0: Bucketing(0, 3, 0, 50, missing_bucket=True)}
    asked = sealed_asked([exact(64)] * 12 + [exact(2)], groups=groups, sizes=(4, 4, 4, 1))
    return part_statements(holder(), asked)


@pytest.fixture(scope="module")
def response(parts):
    proof = Proof.from_words(range(1, 9))
    first, *further = (ProvedPart(proof=proof, publicSignals=x.public_signals()) for x in parts)
    payees = Payees(ZERO_ADDRESS, ZERO_ADDRESS)
    return ENCODING_3.response(1, payees, proof, first.public_signals, *further)


def test_a_response_of_four_parts_is_a_file_of_version_3(parts, response, tmp_path):
    response.save(tmp_path / "response.json")
    assert Response.load(tmp_path / "response.json") == response
    assert (response.to_json()["version"], len(response.to_json()["furtherParts"])) == (3, 3)
    assert "furtherParts" not in response.model_copy(update={"further_parts": None}).to_json()
    assert (response.answer_words, response.names_its_payees) == ((), True)
    assert not response.model_copy(update={"recipient": address_named(1)}).names_its_payees


def test_a_response_needs_all_its_parts_in_order(parts, response):
    assert response.is_made_for(parts[0].survey)
    second, third, fourth = response.further_parts
    for further in (None, (second, third), (third, second, fourth)):
        assert not response.model_copy(update={"further_parts": further}).is_made_for(
            parts[0].survey
        )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: file.update(version=2), "no furtherParts in protocol 2"),
        (lambda file: file["furtherParts"].append(file["furtherParts"][0]), "the most is 3"),
        (lambda file: file["furtherParts"][2]["publicSignals"].pop(), "expected 51 publicSignals"),
        (lambda file: file["furtherParts"][2]["publicSignals"].reverse(), "the same nullifier"),
    ],
)
def test_a_damaged_response(response, change, cause):
    change(file := response.to_json())
    with refused("damaged-file", cause):
        Response.from_bytes(json.dumps(file).encode())


def test_only_the_words_that_the_slots_use_are_sent(parts):
    sizes = CODEC_3.sizes(parts[0].survey)
    assert sizes == [(2, 21), (0, 21), (0, 21), (0, 1)]
    sent = b"".join(word.to_bytes(32) for x in parts for word in (*range(8), *x.sealed.words))
    assert list(CODEC_3.read_parts(sent, sizes)) == [([*range(8)], x.sealed) for x in parts]
    assert [CODEC_3.read_signals(x.public_signals()) for x in parts] == [x.sealed for x in parts]
    with pytest.raises(ValueError, match="as many words"):
        list(CODEC_3.read_parts(sent[:-32], sizes))
