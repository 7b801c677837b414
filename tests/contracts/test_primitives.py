import pytest

from scripts.primitives import deploy, measure, verifier_arguments
from tools.primitives import PRIMITIVES
from vdp_chain.crypto.field import SCALAR_ORDER


@pytest.mark.parametrize("primitive", PRIMITIVES, ids=lambda each: each.name)
def test_a_verifier_accepts_only_the_signals_that_were_proved(primitive, accounts):
    verifier = deploy(primitive, accounts[0])
    proof, signals = primitive.prove(primitive.inputs(value=1, secret=2, challenge=3))
    assert verifier.verifyProof(*verifier_arguments(proof, signals))
    for place, signal in enumerate(signals):
        for other in (signal ^ 1, signal + SCALAR_ORDER):
            changed = [*signals[:place], other, *signals[place + 1 :]]
            assert not verifier.verifyProof(*verifier_arguments(proof, changed))


def test_gas_is_below_the_papers(accounts):
    figures = measure(accounts[0])
    for primitive in PRIMITIVES:
        assert figures[f"deploy {primitive.contract}"] < 1_150_000
        # The pairing check alone costs 181,000.
        assert 181_000 < figures[f"{primitive.contract}.verifyProof"] < 300_000
