"""The batch verifier accepts exactly the batches whose every proof the exported one accepts."""

import itertools
import random

import pytest
from brownie import web3

from tests.support.curve import DAMAGES, replaced, with_a_and_b_negated, with_aliased_a
from tools.statements import FULL_SURVEY, address_named
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.values import keccak256

# Enough for any honest call. A bad point burns it all.
GAS = 3_000_000
INVALID_SIGNAL = keccak256(b"InvalidSignal(uint256)")[:4]
#: How many public signals are a response's own, and how many a survey's responses share.
OWN, SHARED = 4, 16


@pytest.fixture(scope="module")
def claims(stage):
    """For the longest survey and one of a single question: (shared inputs, claims)."""
    found = []
    for asked in (FULL_SURVEY, Asked((), FULL_SURVEY.words[1:2])):
        responses = stage.respond(stage.open(asked=asked), [address_named(n) for n in range(2)])
        made = [(*each.proof.words(), *each.public_signals[:OWN]) for each in responses]
        found.append((responses[0].public_signals[OWN:], made))
    return found


def call(contract, function, *arguments, gas=GAS):
    data = getattr(contract, function).encode_input(*arguments)
    return web3.eth.call({"to": contract.address, "data": data, "gas": gas})


def accepts(verifier, shared, words, gas=GAS):
    """The verifier takes the shared inputs combined, and refuses bad ones at that step."""
    data = verifier.combine.encode_input(shared)
    request = {"to": verifier.address, "data": data, "gas": hex(gas)}
    reply = web3.provider.make_request("eth_call", [request, "latest"])
    if "error" in reply:
        assert reply["error"]["data"].startswith("0x" + INVALID_SIGNAL.hex())
        return False
    point = bytes.fromhex(reply["result"][2:])
    combined = (int.from_bytes(point[:32]), int.from_bytes(point[32:]))
    return any(call(verifier, "verifyBatch", combined, words, gas=gas))


@pytest.fixture(scope="module")
def verdicts(stage):
    def both(shared, batch):
        singly = all(
            any(
                call(
                    stage.verifier,
                    "verifyProof",
                    c[:2],
                    (c[2:4], c[4:6]),
                    c[6:8],
                    (*c[8:], *shared),
                )
            )
            for c in batch
        )
        return singly, accepts(stage.batch_verifier, shared, [word for c in batch for word in c])

    return both


def test_it_holds_the_same_key(stage):
    assert tuple(stage.batch_verifier.verifyingKey()) == stage.key.verifying_key.words


def test_a_plain_batch_holds_until_one_signal_changes(claims, verdicts):
    shared, good = claims[0]
    assert verdicts(shared, good) == (True, True)
    assert verdicts(shared, [good[0], (*good[1][:-1], good[1][-1] ^ 1)]) == (False, False)


@pytest.mark.parametrize("name", DAMAGES)
def test_each_damage_in_each_place(claims, verdicts, name):
    shared, good = claims[0]
    bad = (*DAMAGES[name](good[0][:8]), *good[0][8:])
    for batch in ([bad], [bad, good[1]], [good[1], bad]):
        assert verdicts(shared, batch) == (False, False)


def test_any_input_plus_the_fields_order(claims, verdicts):
    for (shared, good), place in itertools.product(claims, range(OWN + SHARED)):
        signals = [
            value + SCALAR_ORDER * (i == place) for i, value in enumerate((*good[0][8:], *shared))
        ]
        bad = (*good[0][:8], *signals[:OWN])
        for batch in ([bad], [good[1], bad]):
            assert verdicts(signals[OWN:], batch) == (False, False)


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
                victim[source.randrange(len(victim))] ^= 1 << source.randrange(256)
            case 1:
                part = slice(*source.choice([(0, 2), (2, 6), (6, 8), (8, 9), (9, 12), (0, 12)]))
                victim[part] = donor[part]
            case 2:
                shared = source.sample(shared, len(shared))
        singly, together = verdicts(shared, batch)
        assert singly == together
        accepted += singly
    assert 20 < accepted < 60


def test_a_point_that_a_precompile_refuses_is_never_just_left_out(
    stage, QuestionnaireBatchVerifier
):
    def verifier_of(key):
        return QuestionnaireBatchVerifier.deploy(key, {"from": stage.account})

    def holds(key, claim):
        # Enough to finish, even after a precompile has burnt all that it was given.
        return accepts(verifier_of(key), (1,) + (0,) * (SHARED - 1), claim, gas=2**24)

    # With every point at infinity the equation holds, so nothing but the refusal can fail it.
    key, claim = (0,) * len(stage.key.verifying_key.words), (0,) * 8 + (1,) * OWN
    off_the_curve = (1, 1)
    assert holds(key, claim)
    assert not holds(key, replaced(claim, 6, off_the_curve))
    # Alpha, and the points for the constant, the claim's own inputs and the first shared one.
    for place in (0, *range(14, 18 + 2 * OWN, 2)):
        assert not holds(replaced(key, place, off_the_curve), claim)
    # The caller supplies the point for the shared inputs.
    assert not any(call(verifier_of(key), "verifyBatch", off_the_curve, claim, gas=2**24))


def test_an_empty_or_ragged_batch_proves_nothing(stage, claims):
    shared, good = claims[0]
    assert accepts(stage.batch_verifier, shared, good[0])
    assert not accepts(stage.batch_verifier, shared, [])
    assert not accepts(stage.batch_verifier, shared, [*good[0], 0])
