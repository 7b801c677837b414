import json

import pytest

from scripts import gas

SNAPSHOT = json.loads(gas.SNAPSHOT.read_text())


def test_the_snapshot_is_current(accounts, prover):
    """After a change that is meant, `make gas` rewrites it."""
    proofs = gas.KeptProofs(prover)
    # The primitives' proofs are made afresh, and each zero byte in one saves 12 gas.
    assert gas.measure(accounts[0], prover, proofs) == {
        name: pytest.approx(figure, abs=12 * 16 if name.endswith("verifyProof") else 0)
        for name, figure in SNAPSHOT.items()
    }
    assert proofs.used == json.loads(gas.PROOFS.read_text())


def test_amsterdams_snapshot_has_the_same_rows():
    assert json.loads(gas.AMSTERDAM_SNAPSHOT.read_text()).keys() == SNAPSHOT.keys()


@pytest.mark.parametrize("currency", ["ether", "token"])
def test_the_budgets_hold(currency):
    assert (
        SNAPSHOT[f"batch of 64, existing accounts, 52 answers, protocol 2, {currency}"] <= 115_000
    )
    assert SNAPSHOT[f"batch of 64, new accounts, 52 answers, protocol 2, {currency}"] <= 140_000
    assert SNAPSHOT[f"batch of 1, new accounts, 4 questions, protocol 2, {currency}"] <= 400_000
