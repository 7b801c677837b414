"""Sealed surveys, honest and not: their words, their tables, their acceptances and their cards."""

import json
import random
from collections.abc import Callable, Iterator
from typing import Any

from vdp_chain.crypto import babyjubjub, eddsa
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.errors import VdpError
from vdp_chain.privacy.mechanisms import Window
from vdp_chain.protocol.encoding.statement import Words
from vdp_chain.protocol.encoding.v3.encoding import ENCODING_3
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.asked import Asked, Seal
from vdp_chain.protocol.questions.slot import Slot
from vdp_chain.protocol.sealing import signatures
from vdp_chain.protocol.sealing.acceptance import Proposed, TrusteeKey
from vdp_chain.protocol.sealing.spec import NamedTrustee
from vdp_chain.protocol.survey.compiler import compile_survey
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.wallet.review.trustees import check_trustees

Accepting = Callable[[Proposed], tuple[TrusteeKey, ...]]

# These keys are no secret: nothing made here may ever guard anything.
_SIGNING_KEYS = (bytes([1] * 32), bytes([2] * 32))
_SURVEY_KEYS = (eddsa.SigningKey(bytes([3] * 32)), eddsa.SigningKey(bytes([4] * 32)))
_TRUSTEES = [
    {"name": name, "address": signatures.address_of(key), "url": f"https://{name}.example"}
    for name, key in zip(("union", "office"), _SIGNING_KEYS, strict=True)
]
_SIZE = 'Größe "cm":'
_DRAWN_TABLES = 120
_YES_NO = {"id": "happy", "text": "Why?", "type": "yes-no", "epsilon": 4}


def _wording(questions: list[dict[str, Any]], *by: dict[str, Any], **keys: Any) -> dict[str, Any]:
    sealed = {"min_group": 10, "folding": 1, "by": by, "trustees": _TRUSTEES, **keys}
    heading = {"version": 3, "title": "Sealed", "as_of": "2024-02-29"}
    return heading | {"questions": questions, "sealed": sealed}


def _numbers(count: int, epsilon: int = 4) -> list[dict[str, Any]]:
    """Give questions that each take over a sixth of a part's counters."""
    keys = {"text": "Why?", "type": "number", "min": 0, "max": 45, "step": 1, "epsilon": epsilon}
    return [{"id": f"n{number}", **keys} for number in range(count)]


#: It has four parts, a word that is both a question and a group, and a cross of two tables.
_FULL = _wording(
    [
        {"text": "Why?", "attribute": "age", "epsilon": 4},
        {"text": "Why?", "attribute": "2024", "epsilon": 4},
        _YES_NO,
        *_numbers(13, epsilon=5),
        {**_YES_NO, "id": "ticks", "type": "multiple", "options": [*"abcdefgh"], "optional": True},
    ],
    {"attribute": "2024"},
    {"attribute": "born", "groups": {"Young": [0, 29], "__proto__": [30, 49]}},
    {"attribute": "grade"},
    {"id": "both", "cross": ["2024", "grade"]},
    public_results=True,
) | {"eligibility": [{"attribute": "age", "at_least": 10}, {"attribute": "age", "at_most": 99}]}
_SMALL = _wording([_YES_NO], {"attribute": "grade"})


def _compiled(wording: dict[str, Any], schema: Schema) -> tuple[Asked, bytes]:
    content = json.dumps(wording, ensure_ascii=False).encode()
    return compile_survey(Wording.from_bytes(content), schema), content


def _accepted(
    proposed: Proposed, keys: tuple[eddsa.SigningKey, ...] = _SURVEY_KEYS
) -> tuple[TrusteeKey, ...]:
    return tuple(
        proposed.accepted_by(place, _SIGNING_KEYS[place], key).trustee_key
        for place, key in enumerate(keys)
    )


class _OutsideTheSubgroup(eddsa.SigningKey):
    """A key plus a point of order 2. A signature ignores that point, so only one check sees it."""

    def __init__(self) -> None:
        super().__init__(bytes([5] * 32))
        self.public_key = babyjubjub.add(self.public_key, Point(0, SCALAR_ORDER - 1))


def _with_second(change: Callable[[TrusteeKey], dict[str, Any]]) -> Accepting:
    def accepting(proposed: Proposed) -> tuple[TrusteeKey, ...]:
        first, second = _accepted(proposed)
        return first, second._replace(**change(second))

    return accepting


def sealed_surveys(schema: Schema) -> Iterator[tuple[Asked, bytes, Accepting]]:
    """Give what each asks, its wording, and how its trustees accept it. The first is honest."""
    yield *_compiled(_FULL, schema), _accepted
    yield *_compiled(_wording([_YES_NO | {"epsilon": 6}]), schema), _accepted
    asked, wording = _compiled(_SMALL, schema)
    first_key = _SURVEY_KEYS[0]
    faults: list[Accepting] = [
        _accepted,
        lambda proposed: _accepted(proposed)[::-1],
        lambda proposed: _accepted(proposed.model_copy(update={"chain_id": 1})),
        lambda proposed: _accepted(proposed, (first_key, first_key)),
        lambda proposed: _accepted(proposed, (first_key, _OutsideTheSubgroup())),
        _with_second(lambda _: {"knowledge": first_key.sign(1)}),
        _with_second(lambda _: {"trustee": _TRUSTEES[0]["address"]}),
        _with_second(lambda _: {"signature": (0, 0)}),
    ]
    for accepting in faults:
        yield asked, wording, accepting
    for trustees in (None, [_TRUSTEES[0]] * 2):
        unnamed = _compiled(_wording([_YES_NO], {"attribute": "grade"}, trustees=trustees), schema)
        yield (
            *unnamed,
            lambda each: _accepted(each.model_copy(update={"wording": wording.decode()})),
        )


def sealed_words(schema: Schema) -> Iterator[tuple[Words, bytes]]:
    """Give words and wordings that test how a sealed survey is read. Many make no sense."""
    for asked, wording in (*_unusual(schema), *_drawn_tables(schema)):
        yield ENCODING_3.pack(asked), wording
    signed = [{"text": "Why?", "attribute": "grade", "epsilon": 4}]
    asked, wording = _compiled(_wording([*signed, _YES_NO], {"attribute": "age"}), schema)
    words = ENCODING_3.pack(asked)
    question, group, *_ = words.questions
    for bit in (0, 1, 2, 3, 4, 8, 16, 48, 80):
        for pair in ((question ^ 1 << bit, group), (question, group ^ 1 << bit)):
            yield words._replace(questions=(*pair, 0, 0)), wording
    for questions in (
        (group, question, 0, 0),
        (question, 0, group, 0),
        (question, group, group, 0),
    ):
        yield words._replace(questions=questions), wording
    # These bits are of the first slot's buckets and width, and of whether the second is dependent.
    for bit in (24, 31, 77):
        yield words._replace(slots=(words.slots[0] ^ 1 << bit, *words.slots[1:])), wording
    yield words._replace(slots=(*words.slots[-8:], *words.slots[:-8])), wording


def _unusual(schema: Schema) -> Iterator[tuple[Asked, bytes]]:
    asked, _ = _compiled(_SMALL, schema)
    by = _SMALL["sealed"]["by"]
    sealings: list[Any] = [
        *({"min_group": size} for size in (4, 5, "5", 2**20)),
        *({"folding": 2}, {"public_results": 1}, {"unknown": 1}, {"by": []}),
        {"by": [*by, {"attribute": "GRADE"}]},
        {"by": [*by, {"attribute": "GRADE", "id": "again"}]},
        {"by": [*by, {"id": "x", "cross": ["grade", "grade"]}]},
        {"by": [*by, {"id": "x", "cross": ["grade", "nothing"]}]},
        {"by": [*by, {"attribute": "nothing"}]},
        {"trustees": _TRUSTEES[:1]},
        {"trustees": [_TRUSTEES[0], _TRUSTEES[1] | {"url": "https://a@b.example"}]},
    ]
    changes: list[dict[str, Any]] = [{"sealed": _SMALL["sealed"] | each} for each in sealings]
    for change in (*changes, {"sealed": None}, {"version": 2}, {"hide_among": 20}):
        yield asked, json.dumps(_SMALL | change).encode()
    yield asked, b""

    # A signed number gets fewer values by default than in a public survey.
    number = {"text": "Why?", "attribute": "age", "epsilon": 4}
    asked, _ = _compiled(_wording([number]), schema)
    for keys in ({}, {"step": 1}, {"step": 2}, {"step": 3}, {"repeat": "same-answer"}):
        yield asked, json.dumps(_wording([number | keys])).encode()

    # The slots have exactly 252 counters, one more, and then exactly 64 answers, and one more.
    for sizes in ((64, 64, 64, 64), (64, 64, 64, 64, 2), (64,), (65,)):
        slots = tuple(Slot(Window(size, 1, 1)) for size in sizes)
        questions = [
            own | {"max": size - 1} for own, size in zip(_numbers(len(sizes)), sizes, strict=True)
        ]
        yield (
            Asked((), (), slots, Seal({}, (len(slots),))),
            json.dumps(_wording(questions)).encode(),
        )


def _drawn_tables(schema: Schema) -> Iterator[tuple[Asked, bytes]]:
    """Give random tables, under their own words if they have any, or under the last that did."""
    draw = random.Random(10)  # noqa: S311 - public test data
    last: dict[str, Asked] = {}
    for _ in range(_DRAWN_TABLES):
        attribute = draw.choice(list(schema.attributes))
        tables = [_drawn_table(attribute, f"t{n}", draw) for n in range(draw.choice([1, 1, 2]))]
        wording = _wording([_YES_NO], *tables, trustees=None)
        try:
            own = _compiled(wording, schema)[0]
        except VdpError:
            own = None
        if attribute not in last:
            last[attribute] = _compiled(_wording([_YES_NO], {"attribute": attribute}), schema)[0]
        is_own = own is not None and draw.random() < 0.7
        yield own if own and is_own else last[attribute], json.dumps(wording).encode()
        last[attribute] = own or last[attribute]


def _drawn_table(attribute: str, name: str, draw: random.Random) -> dict[str, Any]:
    names = draw.sample(["A", "B", "C", "a", "7", "Not stated", "Second"], draw.randrange(4))
    members: list[Any] = ["1", "second", "Third - last", "ẞ", 1]
    if attribute == "2024":
        members = [True, "no"]
    groups: dict[str, list[Any]] = {x: draw.sample(members, draw.choice([1, 1, 2])) for x in names}
    if attribute in ("age", "born", _SIZE):
        cuts = sorted(draw.sample([-5, 0, 10, 18, 20, 30, 45, 60, 100, 128], len(names) + 1))
        short = draw.choice([1, 1, 0.1, 0, 6])
        groups = {x: [cuts[n], f"{cuts[n + 1] - short:.1f}"] for n, x in enumerate(names)}
    return {"id": name, "attribute": attribute, "groups": groups}


def card_cases() -> Iterator[dict[str, Any]]:
    """Give a trustee's site, its card and the server that enrolled, with what Python makes of them."""
    union, office = _TRUSTEES
    places = [
        ("https://union.example", "https://issuer.example"),
        ("https://Issuer.example./union/", "https://issuer.example/surveys"),
        ("https://issuer.example:8443", "https://issuer.example"),
        ("http://localhost:8000", "http://127.0.0.1:8000"),
        ("http://127.0.0.1:8001", "http://127.0.0.1:8000"),
        (None, "https://issuer.example"),
    ]
    cards = [None, union, union | {"name": "Union"}, union | {"address": office["address"]}]
    for url, server in places:
        for card in cards:
            named = union | {"url": url}
            given = card and NamedTrustee.model_validate(card)
            (check,) = check_trustees(
                [NamedTrustee.model_validate(named)], [given or None], [server]
            )
            yield {"named": named, "card": card, "server": server, "status": check.status}
