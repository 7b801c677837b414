"""What an acceptance covers, and which keys a wallet takes from one."""

import pytest

from tests.support.checks import refused
from tests.support.sealed_offline import TRUSTEES, proposal_of, staff_file
from tools.statements import address_named
from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.protocol.sealing.acceptance import Acceptance, Proposal
from vdp_chain.protocol.sealing.card import Card
from vdp_chain.protocol.sealing.signatures import is_signed_by, sign

PROPOSAL = proposal_of(staff_file("gender"))
FIRST, SECOND = (each.accept(PROPOSAL).trustee_key for each in TRUSTEES)
OF_ORDER_TWO = Point(0, SCALAR_ORDER - 1)


def second_with(public_key, scalar):
    """The second trustee vouches for this point, and proves what it can with this scalar."""
    key = eddsa.SigningKey(bytes(32))
    key.public_key, key.scalar = public_key, scalar
    return PROPOSAL.accepted_by(1, TRUSTEES[1].signing_key, key).trustee_key


def test_cards_proposals_and_acceptances_survive_their_files(tmp_path):
    acceptance = TRUSTEES[1].accept(PROPOSAL)
    for kind, each in ((Card, TRUSTEES[0].card), (Proposal, PROPOSAL), (Acceptance, acceptance)):
        each.save(tmp_path / kind.KIND)
        assert kind.load(tmp_path / kind.KIND) == each
    PROPOSAL.check_keys((FIRST, Acceptance.load(tmp_path / "acceptance").trustee_key))


@pytest.mark.parametrize(
    "change",
    [
        {"chain_id": 2},
        {"contract": address_named("another")},
        {"surveyor": address_named("another")},
        {"issuer": 2},
        {"eligibility": 1},
        {"further_ranges": 1},
        {"further_ranges": 1 << 69},
        {"signed_words": (*PROPOSAL.signed_words[:-1], 1)},
        {"slots": (*PROPOSAL.slots[:-1], 1)},
        {"wording": PROPOSAL.wording.replace('"min_group":10', '"min_group":5')},
        {"wording": PROPOSAL.wording.replace(SECOND.trustee, address_named("another"))},
    ],
    ids=lambda change: next(iter(change)),
)
def test_an_acceptance_holds_for_no_other_proposal(change):
    with refused("invalid-acceptance", "isn't signed by that trustee, for this survey"):
        PROPOSAL.model_copy(update=change).check_key(0, FIRST)


def test_an_acceptance_holds_for_no_other_place_key_or_trustee():
    signer, key = TRUSTEES[0].signing_key, eddsa.SigningKey(bytes(32))
    for_the_other_place = PROPOSAL.accepted_by(1, signer, key).trustee_key
    for keys in (
        (SECOND, FIRST),
        (FIRST, for_the_other_place),
        (for_the_other_place._replace(trustee=FIRST.trustee), SECOND),
        (FIRST._replace(key=key.public_key), SECOND),
    ):
        with refused("invalid-acceptance", "isn't signed by that trustee"):
            PROPOSAL.check_keys(keys)
    with refused("invalid-acceptance", "needs two"):
        PROPOSAL.check_keys((FIRST,))


@pytest.mark.parametrize(
    ("key", "scalar"),
    [
        (curve.IDENTITY, 0),
        (OF_ORDER_TWO, 0),
        (curve.add(curve.BASE, OF_ORDER_TWO), 1),
        (Point(1, 1), 1),
    ],
    ids=["the identity", "of small order", "outside the subgroup", "off the curve"],
)
def test_a_key_that_seals_nothing(key, scalar):
    with refused("invalid-acceptance", "would seal nothing"):
        PROPOSAL.check_keys((FIRST, second_with(key, scalar)))


def test_a_key_that_is_derived_from_the_others():
    with refused("invalid-acceptance", "doesn't show that the trustee knows its key"):
        PROPOSAL.check_keys((FIRST, second_with(curve.multiply(FIRST.key, 2), 2)))


@pytest.mark.parametrize("sign_of_key", [1, -1])
def test_the_others_key_or_its_negative(sign_of_key):
    scalar = sign_of_key * TRUSTEES[0].keys[FIRST.key].scalar
    with refused("invalid-acceptance", "the same key"):
        PROPOSAL.check_keys((FIRST, second_with(curve.multiply_base(scalar), scalar)))


def test_a_wording_that_names_one_trustee_twice():
    wording = PROPOSAL.wording.replace(SECOND.trustee, FIRST.trustee.lower())
    with refused("invalid-proposal", "one trustee twice"):
        PROPOSAL.model_copy(update={"wording": wording}).check_keys((FIRST, FIRST))


def test_a_signature_has_one_spelling_and_junk_is_no_signature():
    order = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141
    r, s = sign(TRUSTEES[0].signing_key, bytes(32))
    assert is_signed_by(FIRST.trustee, bytes(32), (r, s))
    for junk in ((r, s ^ 1 << 255), (0, s), (r, 0), (order, s), (5, s), (2**256 - 1,) * 2):
        assert not is_signed_by(FIRST.trustee, bytes(32), junk)
