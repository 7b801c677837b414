"""A sealed survey opens only as both its trustees accepted it, and each key serves once."""

from dataclasses import replace

import pytest

from tools.sealed_samples import HEALTH, SIGNING_KEYS
from tools.statements import address_named
from vdp_chain.crypto.babyjubjub import BASE, IDENTITY, Point
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.protocol.sealing import signatures
from vdp_chain.protocol.values import ZERO_ADDRESS, keccak256

TAG = int.from_bytes(keccak256(b"vdp-chain acceptance"))


@pytest.fixture(scope="module")
def terms(sealed):
    return sealed.terms()


def refusal(sealed, terms, first, second):
    return sealed.refusal(sealed.opening(replace(terms, acceptances=(first, second))))


def signed_for(sealed, terms, place, key, *, as_place=None):
    """Have the trustee in that place truly sign for any key, which its own program never would."""
    proposal = int.from_bytes(sealed.proposal(terms).identifier())
    digest = signatures.hash_of_words(TAG, proposal, place if as_place is None else as_place, *key)
    signature = signatures.sign(SIGNING_KEYS[place], digest)
    return terms.acceptances[place]._replace(key=key, signature=signature)


def with_acceptance(terms, place, acceptance):
    return [acceptance if at == place else each for at, each in enumerate(terms.acceptances)]


def flipped(words, place):
    return tuple(word ^ (at == place) for at, word in enumerate(words))


def test_an_acceptance_of_anything_else_is_refused(sealed, terms):
    assert sealed.refusal(sealed.opening(terms)) is None
    for changes in (
        {"chain_id": 1},
        {"contract": sealed.rules.address},
        {"surveyor": address_named("another")},
        {"issuer": 2},
        {"eligibility": 1},
        {"further_ranges": 1},
        {"further_ranges": 1 << 69},
        {"signed_words": flipped(terms.questions, 3)},
        {"slots": flipped(terms.slots, 0)},
        {"slots": flipped(terms.slots, 31)},
        {"wording": HEALTH.wording.replace(b'"min_group":10', b'"min_group":5')},
        {"wording": HEALTH.wording.replace(b"Under 30", b"Under 20")},
    ):
        for place, other in enumerate(sealed.accepted(terms, **changes).acceptances):
            both = with_acceptance(terms, place, other)
            assert refusal(sealed, terms, *both) == ("InvalidAcceptance", place), changes


def test_nobody_else_can_open_with_them(sealed, terms, accounts):
    assert sealed.refusal(sealed.opening(terms), accounts[1].address) == ("InvalidAcceptance", 0)


def test_the_price_places_and_deadline_arent_covered(sealed, terms):
    other = replace(terms, reward=1, relayer_fee=2, max_responses=3, closes_at=terms.closes_at + 4)
    assert sealed.refusal(sealed.opening(other)) is None


def test_an_acceptance_covers_its_place_and_the_other_trustee(sealed, terms):
    first, second = terms.acceptances
    assert refusal(sealed, terms, second, first) == ("InvalidAcceptance", 0)
    misplaced = signed_for(sealed, terms, 1, second.key, as_place=0)
    assert refusal(sealed, terms, first, misplaced) == ("InvalidAcceptance", 1)
    stranger = second._replace(trustee=address_named("another"))
    assert refusal(sealed, terms, first, stranger) == ("InvalidAcceptance", 0)


@pytest.mark.parametrize("place", [0, 1])
def test_a_changed_key_or_signature_is_refused(sealed, terms, place):
    good = terms.acceptances[place]
    r, s = good.signature
    for bad in (
        good._replace(key=BASE),
        good._replace(key=Point(SCALAR_ORDER - good.key.x, good.key.y)),
        good._replace(signature=(r, s ^ 1 << 255)),
        good._replace(signature=(0, 0)),
        good._replace(signature=terms.acceptances[1 - place].signature),
    ):
        both = with_acceptance(terms, place, bad)
        assert refusal(sealed, terms, *both) == ("InvalidAcceptance", place)


def test_a_signature_that_recovers_nobody_isnt_the_zero_addresses(sealed, terms):
    nobody = terms.acceptances[0]._replace(trustee=ZERO_ADDRESS, signature=(0, 0))
    assert refusal(sealed, terms, nobody, terms.acceptances[1]) == ("InvalidAcceptance", 0)


@pytest.mark.parametrize("place", [0, 1])
def test_a_key_that_would_seal_nothing_is_refused_though_it_is_signed(sealed, terms, place):
    def outcome(key):
        both = with_acceptance(terms, place, signed_for(sealed, terms, place, Point(*key)))
        return refusal(sealed, terms, *both)

    assert outcome(BASE) is None
    for key in (IDENTITY, (0, SCALAR_ORDER - 1), (1, 1), (BASE.x, BASE.y + SCALAR_ORDER)):
        assert outcome(key) == ("InvalidTrusteeKey", place)


def test_one_trustee_or_one_key_cant_take_both_places(sealed, terms):
    first, second = terms.acceptances
    for key in (first.key, Point(SCALAR_ORDER - first.key.x, first.key.y)):
        assert refusal(sealed, terms, first, signed_for(sealed, terms, 1, key)) == ("OneTrustee",)
    assert refusal(sealed, terms, first, second._replace(trustee=first.trustee)) == ("OneTrustee",)


def test_a_key_serves_one_survey(sealed, terms):
    sealed.send(sealed.opening(terms))
    assert sealed.refusal(sealed.opening(terms)) == ("AcceptanceUsed", 0)

    other = sealed.accepted(replace(terms, eligibility=1))
    assert sealed.refusal(sealed.opening(other)) is None
    for place, (_, (x, y), *_) in enumerate(terms.acceptances):
        for key in (Point(x, y), Point(SCALAR_ORDER - x, y)):
            both = with_acceptance(other, place, signed_for(sealed, other, place, key))
            assert refusal(sealed, other, *both) == ("AcceptanceUsed", place)


def test_a_trustee_cant_use_up_anothers_key(sealed, terms):
    first, second = terms.acceptances
    copied = signed_for(sealed, terms, 0, second.key), signed_for(sealed, terms, 1, first.key)
    sealed.send(sealed.opening(replace(terms, acceptances=copied)))
    assert sealed.refusal(sealed.opening(terms)) is None
