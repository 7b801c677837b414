"""The batch verifier accepts exactly the batches whose every proof the exported one accepts."""

import random

import pytest

from tests.support.curve import DAMAGES, replaced, with_a_and_b_negated, with_aliased_a
from tools.stage import address_named
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.protocol.v1.signals import survey_signals
from vdp_chain.proving.circuits import CIRCUIT_1
from vdp_chain.proving.keys import development_key

# Enough for any honest call. A bad point burns it all.
GAS = {"gas": 3_000_000}


@pytest.fixture(scope="module")
def claims(stage):
    """For a survey of four questions and one of a single question: (shared inputs, claims)."""
    found = []
    for words in (stage.terms().questions, (stage.terms().questions[1], 0, 0, 0)):
        survey = stage.open(questions=words)
        responses = stage.respond(survey, [address_named(n) for n in range(3)])
        own = [(*response.proof.words(), *response.public_signals[:2]) for response in responses]
        found.append((survey_signals(survey.inputs), own))
    return found


@pytest.fixture(scope="module")
def verdicts(stage, web3):
    def holds(contract, function, *arguments):
        data = getattr(contract, function).encode_input(*arguments)
        return int.from_bytes(web3.eth.call({"to": contract.address, "data": data, **GAS})) == 1

    def both(shared, batch):
        singly = all(
            holds(stage.verifier, "verifyProof", c[:2], (c[2:4], c[4:6]), c[6:8], (*c[8:], *shared))
            for c in batch
        )
        flat = [word for claim in batch for word in claim]
        return singly, holds(stage.batch_verifier, "verifyBatch", shared, flat)

    return both


def test_it_holds_the_same_key(stage):
    assert (
        tuple(stage.batch_verifier.verifyingKey()) == development_key(CIRCUIT_1).verifying_key.words
    )


@pytest.mark.parametrize("name", DAMAGES)
def test_each_damage_in_each_place(claims, verdicts, name):
    shared, good = claims[0]
    bad = (*DAMAGES[name](good[0][:8]), *good[0][8:])
    for batch in ([bad], [bad, good[1]], [good[1], bad]):
        assert verdicts(shared, batch) == (False, False)


@pytest.mark.parametrize("place", range(9))
def test_any_input_plus_the_fields_order(claims, verdicts, place):
    for shared, good in claims:
        signals = [
            value + SCALAR_ORDER * (i == place) for i, value in enumerate((*good[0][8:], *shared))
        ]
        bad = (*good[0][:8], *signals[:2])
        for batch in ([bad], [good[1], bad]):
            assert verdicts(signals[2:], batch) == (False, False)


def test_seeded_batches(claims, verdicts):
    source, accepted = random.Random(3), 0
    harmless = [lambda proof: proof, with_a_and_b_negated, with_aliased_a]
    for _ in range(80):
        shared, good = source.choice(claims)
        batch = [
            [*source.choice(harmless)(c[:8]), *c[8:]]
            for c in source.choices(good, k=source.randint(1, 5))
        ]
        victim, donor = source.choice(batch), source.choice(source.choice(claims)[1])
        match source.randrange(5):
            case 0:
                victim[source.randrange(10)] ^= 1 << source.randrange(256)
            case 1:
                part = slice(*source.choice([(0, 2), (2, 6), (6, 8), (8, 9), (9, 10), (0, 10)]))
                victim[part] = donor[part]
            case 2:
                shared = source.sample(shared, 7)
        singly, together = verdicts(shared, batch)
        assert singly == together
        accepted += singly
    assert 20 < accepted < 60


def test_a_point_that_a_precompile_refuses_is_never_just_left_out(BatchVerifier, stage, web3):
    def holds(key, claim):
        verifier = BatchVerifier.deploy(key, {"from": stage.account})
        data = verifier.verifyBatch.encode_input((1,) + (0,) * 6, claim)
        # Enough to finish, even after a precompile has burnt all that it was given.
        return any(web3.eth.call({"to": verifier.address, "data": data, "gas": 2**24}))

    # With every point at infinity the equation holds, so nothing but the refusal can fail it.
    key, claim, off_the_curve = (0,) * 34, (0,) * 8 + (1, 1), (1, 1)
    assert holds(key, claim)
    assert not holds(key, replaced(claim, 6, off_the_curve))
    # Alpha, and the points for the constant, the nullifier, the payload and the first shared input.
    for place in (0, 14, 16, 18, 20):
        assert not holds(replaced(key, place, off_the_curve), claim)


def test_an_empty_or_ragged_batch_proves_nothing(stage, claims):
    shared, good = claims[0]
    assert stage.batch_verifier.verifyBatch(shared, good[0])
    assert not stage.batch_verifier.verifyBatch(shared, [])
    assert not stage.batch_verifier.verifyBatch(shared, [*good[0], 0])
