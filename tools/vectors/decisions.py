"""Vectors for what both wallets decide: budgets, charges, consents, warnings and merges."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from tools.statements import KEY
from tools.vectors.protocol import (
    CONTRACT,
    EVERY_KIND,
    SCHEMA,
    SOMEONE,
    STATUS,
    cast,
    first_sealed,
    read,
)
from vdp_chain.chain.contracts.registry import Registration
from vdp_chain.chain.versions import PUBLIC, SEALED, Version
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import ETHER, Currency
from vdp_chain.protocol.defaults import LEAST_CROWD
from vdp_chain.protocol.encoding.response import Proof, Response
from vdp_chain.protocol.identity.credential import Credential
from vdp_chain.protocol.identity.succession import Succession
from vdp_chain.protocol.survey.live_survey import LiveSurvey
from vdp_chain.protocol.survey.survey import Opening, SurveyState
from vdp_chain.wallet.records.ledger import charges_for, merged
from vdp_chain.wallet.records.state import Entry, Holding, TrueValues, WalletState
from vdp_chain.wallet.review.review import Facts, assess
from vdp_chain.wallet.review.warnings import warnings_for

_REGISTRATION = Registration(KEY.public_key, SCHEMA, SCHEMA.published())
#: Places in the list of surveys: two with the same same-answer question, and one without.
_REPEATED, _REPEATED_AGAIN, _PLAIN = 6, 7, 0
_DRAWN_REVIEWS = 400
#: Either side of the warnings that a survey closes soon, of the last mix and of the last batch.
_LAST_SECONDS = (7201, 7200, 3901, 3900, 3601, 3600, 301, 300, 0)


def vectors() -> dict[str, Any]:
    """Give the sample wallets, with Python's reviews from them and its merge of each pair."""
    wallets = _wallets()
    return {
        "schema_hash": _REGISTRATION.schema_hash,
        "wallets": [{"name": name, "file": each.to_json()} for name, each in wallets.items()],
        "reviews": [_review(wallets, **case) for case in _review_cases(list(wallets))],
        "merges": [_merge(wallets, *pair) for pair in itertools.product(wallets, repeat=2)],
    }


def _wallets() -> dict[str, WalletState]:
    holders, openings = cast()
    valid, lacking, last_day, expired, revoked, unpublished = (
        Holding(
            issuer=credential.issuer,
            secret=secret,
            code_hash="",
            schema_hash=_REGISTRATION.schema_hash,
            credential=credential,
        )
        for secret, credential in holders
    )

    def wallet(*holdings: Holding, **limits: Any) -> WalletState:
        return WalletState(holdings=holdings, **limits)

    def with_credential(**changes: Any) -> Holding:
        return valid.model_copy(update={"credential": holders[0][1].model_copy(update=changes)})

    def answered(state: WalletState, survey: int, **changes: Any) -> WalletState:
        return state.with_entry(_entry(state, openings[survey]).model_copy(update=changes))

    plain, repeated = answered(wallet(valid), _PLAIN), answered(wallet(valid), _REPEATED)
    (entry,) = plain.ledger
    proved = {"response": _response(20), "true_values": TrueValues(values=(1, 0), closes_at=9)}
    elsewhere = valid.issuer.model_copy(update={"id": 2})

    def resigned(**changes: Any) -> Credential:
        unsigned = holders[0][1].model_copy(update=changes)
        return unsigned.model_copy(update={"signature": tuple(KEY.sign(unsigned.message))})

    old, new = resigned(serial=holders[4][1].serial, salt=3), resigned()
    refreshed = valid.model_copy(update={"credential": old, "renewals": (new,), "server": "s"})
    newer_option = (
        tuple(
            attribute.last_code + 1 if attribute.type == "choice" else code
            for attribute, code in zip(SCHEMA.attributes.values(), new.attributes, strict=False)
        )
        + new.attributes[len(SCHEMA.attributes) :]
    )
    longer = "0x" + "1" * 64
    step = Succession.signed(KEY, valid.issuer, _REGISTRATION.schema_hash, elsewhere.id, longer)
    moved = valid.model_copy(update={"issuer": elsewhere, "schema_hash": longer})
    return {
        "empty": wallet(),
        "requested": wallet(valid.model_copy(update={"credential": None})),
        "valid": wallet(valid),
        "lacking values": wallet(lacking),
        "expired and unpublished": wallet(expired, unpublished),
        "revoked": wallet(revoked),
        "a newer one unpublished": wallet(unpublished, last_day, revoked),
        "forged": wallet(with_credential(salt=1)),
        "badly signed": wallet(with_credential(signature=(1, 2, 3))),
        "another schema": wallet(valid.model_copy(update={"schema_hash": "0x" + "0" * 64})),
        "lenient": wallet(valid, budget=100, question_limit=10, response_limit=200, least_crowd=2),
        "strict": wallet(valid, budget=Decimal("2.5"), question_limit=3, response_limit=20),
        "wary": wallet(valid, least_crowd=500),
        "just enough": wallet(valid, budget=entry.epsilon),
        "just short": wallet(valid, budget=entry.epsilon - Decimal("1e-9")),
        "overspent": plain.model_copy(update={"budget": Decimal(1)}),
        "spent elsewhere": answered(wallet(valid), _REPEATED, issuer=elsewhere, commitment=1),
        "answered": plain,
        "answered, with the response": answered(wallet(valid), _PLAIN, response=_response(9)),
        "answered other words": answered(wallet(valid), _PLAIN, charges=entry.charges[::-1]),
        "answered fewer words": answered(wallet(valid), _PLAIN, charges=entry.charges[:1]),
        "answered as another": answered(wallet(last_day), _PLAIN),
        "repeated": answered(repeated, _REPEATED_AGAIN),
        "repeated the other way": answered(answered(wallet(valid), _REPEATED_AGAIN), _REPEATED),
        "replied": answered(wallet(valid), EVERY_KIND),
        "replied, with the values": answered(wallet(valid), EVERY_KIND, **proved),
        "replied to other slots": answered(wallet(valid), EVERY_KIND, reported_epsilon=Decimal(1)),
        "sealed": answered(wallet(valid), first_sealed(), response=_response(51)),
        "sealed to other slots": answered(wallet(valid), first_sealed(), sealed_epsilon=Decimal(1)),
        "ready to repeat": repeated,
        "refreshed": wallet(refreshed),
        "not yet refreshed": wallet(refreshed.model_copy(update={"renewals": ()})),
        "enrolled after the refresh": wallet(valid.model_copy(update={"server": "s"})),
        "one serial twice": wallet(refreshed.model_copy(update={"renewals": (resigned(salt=2),)})),
        "repeated before a refresh": answered(wallet(refreshed), _REPEATED, serial=old.serial),
        "repeated since a refresh": answered(wallet(refreshed), _REPEATED, serial=new.serial),
        "repeated by a copy": answered(wallet(refreshed), _REPEATED),
        "answered before a refresh": answered(wallet(refreshed), _PLAIN, serial=old.serial),
        "with a newer option": wallet(
            valid.model_copy(update={"credential": resigned(attributes=newer_option)})
        ),
        "followed": answered(wallet(moved, successions=(step,)), _REPEATED),
        "not followed": answered(wallet(moved), _REPEATED),
        "followed unsigned": wallet(
            moved, successions=(step.model_copy(update={"successor_schema": "0x" + "2" * 64}),)
        ),
    }


def _version(opening: Opening) -> Version:
    """Give the protocol whose rules decide. A sample of protocol 1 stands for a public survey."""
    return SEALED if opening.terms.acceptances else PUBLIC


def _entry(state: WalletState, opening: Opening) -> Entry:
    holding, asked = state.holdings[0], read(opening).asked
    scheme = _version(opening).scheme
    return Entry(
        scope=opening.scope,
        contract=CONTRACT,
        survey=opening.survey,
        issuer=holding.issuer,
        commitment=holding.commitment,
        charges=charges_for(state, holding, scheme, asked),
        reported_epsilon=scheme.privacy_cost(asked).reported,
        sealed_epsilon=scheme.privacy_cost(asked).sealed,
    )


def _response(signals: int) -> Response:
    """Make a response with so many signals and no real proof, since merging verifies none."""
    proof = Proof.from_words(range(8))
    return Response(
        protocol={9: 1, 20: 2, 51: 3}[signals],
        survey=1,
        recipient=SOMEONE,
        relayer=SOMEONE,
        proof=proof,
        publicSignals=tuple(range(signals)),
    )


def _review_cases(wallets: list[str]) -> Iterator[dict[str, Any]]:
    """Each wallet on an ordinary day, and then random mixtures, with values on each boundary."""
    ordinary = {
        "responses": 0,
        "seconds_left": 7201,
        "in_token": False,
        "is_counted": False,
        "is_copy": False,
        "least_crowd": LEAST_CROWD,
    }
    usual = (_PLAIN, _REPEATED_AGAIN, EVERY_KIND, first_sealed())
    for wallet, survey in itertools.product(wallets, usual):
        yield {"wallet": wallet, "survey": survey, **ordinary}
    readable = [place for place, opening in enumerate(cast()[1]) if _is_readable(opening)]
    for wallet, survey in itertools.product(
        ("lacking values", "with a newer option", "valid"), readable
    ):
        yield {"wallet": wallet, "survey": survey, **ordinary}
    draw = random.Random(9)  # noqa: S311 - public test data
    for _ in range(_DRAWN_REVIEWS):
        yield {
            "wallet": draw.choice([draw.choice(wallets), "valid", "lenient"]),
            "survey": draw.choice(readable),
            "responses": draw.choice([0, 0, 94, 95, 99, 100]),
            "seconds_left": draw.choice([10**6, 10**6, 10**6, *_LAST_SECONDS]),
            "in_token": draw.random() < 0.2,
            "is_counted": draw.random() < 0.1,
            "is_copy": draw.random() < 0.3,
            "least_crowd": draw.choice([1, 19, 20, 20, 21, len(STATUS), len(STATUS) + 1]),
        }


def _is_readable(opening: Opening) -> bool:
    try:
        read(opening)
    except VdpError:
        return False
    return True


def _review(wallets: dict[str, WalletState], **case: Any) -> dict[str, Any]:
    holders, openings = cast()
    opening = openings[case["survey"]]
    terms = opening.terms
    state = SurveyState(
        id=opening.survey,
        inputs=opening.inputs,
        surveyor=opening.surveyor,
        token=terms.token,
        reward=terms.reward,
        relayer_fee=terms.relayer_fee,
        max_responses=terms.max_responses,
        responses=case["responses"],
        closes_at=terms.closes_at,
        refunded=False,
        now=terms.closes_at - case["seconds_left"],
    )
    currency = Currency(SOMEONE, "X", 6) if case["in_token"] else ETHER
    live = LiveSurvey(read(opening), state, currency)
    facts = Facts(
        live, holders[0][1].issuer, _REGISTRATION, STATUS, case["is_counted"], case["is_copy"]
    )
    # Every trustee's card is confirmed. The browser checks cards apart, and has vectors for that.
    facts = replace(facts, version=_version(opening), contract=CONTRACT, cards=live.survey.trustees)
    found = assess(facts, wallets[case["wallet"]], case["least_crowd"])
    review, credential = found.review, found.member and found.member.credential
    expected = {
        "serial": credential.serial if credential else None,
        "charges": [f"{charge.epsilon:.9f}" for charge in found.charges],
        "cost": f"{review.cost:.9f}",
        "budget_left": f"{review.budget_left:.9f}",
        "consents": list(review.consents),
        "warnings": [each.code for each in warnings_for(live, review.crowd)],
        "obstacle": review.obstacle and review.obstacle.code,
    }
    return case | {"status": state.status, "expected": expected}


def _merge(wallets: dict[str, WalletState], own: str, backup: str) -> dict[str, Any]:
    """Give the case of merging two wallets. Long numbers are cut to digits that tell these apart."""
    expected: dict[str, Any]
    try:
        both = merged(wallets[own], wallets[backup])
    except VdpError as error:
        expected = {"refusal": error.code}
    else:
        expected = {
            "limits": [
                f"{each:.9f}" for each in (both.budget, both.question_limit, both.response_limit)
            ],
            "crowd": both.least_crowd,
            "renewals": [len(each.renewals) for each in both.holdings],
            "successions": len(both.successions),
            "holdings": [
                [each.secret % 1000, each.credential and each.credential.signature[2] % 1000]
                for each in both.holdings
            ],
            "ledger": [
                [
                    each.scope >> 243,
                    f"{each.epsilon:.9f}",
                    each.response is not None,
                    each.true_values is not None,
                ]
                for each in both.ledger
            ],
        }
    return {"own": own, "backup": backup, "expected": expected}
