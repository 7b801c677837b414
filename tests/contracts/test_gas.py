import json

import pytest

from scripts import gas, sealed_gas
from tools.kept_proofs import KeptProofs
from vdp_chain.proving.circuits import CIRCUIT_2, CIRCUIT_3

_ROWS = json.loads(gas.SNAPSHOT.read_text())
SNAPSHOT = {name: figure for name, figure in _ROWS.items() if not gas.is_sealed(name)}
SEALED = {name: figure for name, figure in _ROWS.items() if gas.is_sealed(name)}


def test_the_snapshot_is_current(accounts, prover):
    """After a change that is meant, `make gas` rewrites it."""
    proofs = KeptProofs(prover, CIRCUIT_2, gas.PROOFS)
    # The primitives' proofs are made afresh, and each zero byte in one saves 12 gas.
    assert gas.measure(accounts[0], prover, proofs) == {
        name: pytest.approx(figure, abs=12 * 16 if name.endswith("verifyProof") else 0)
        for name, figure in SNAPSHOT.items()
    }
    assert proofs.used == json.loads(gas.PROOFS.read_text())


def test_the_sealed_rows_are_current(accounts, prover):
    """After a change that is meant, `brownie run gas sealed` rewrites them."""
    proofs = KeptProofs(prover, CIRCUIT_3, gas.SEALED_PROOFS)
    assert sealed_gas.measure(accounts[0], prover, proofs) == SEALED
    assert proofs.used == proofs.kept


def test_amsterdams_snapshot_has_the_same_rows():
    assert json.loads(gas.AMSTERDAM_SNAPSHOT.read_text()).keys() == SNAPSHOT.keys()


@pytest.mark.parametrize("currency", ["ether", "token"])
def test_the_budgets_hold(currency):
    assert (
        SNAPSHOT[f"batch of 64, existing accounts, 52 answers, protocol 2, {currency}"] <= 115_000
    )
    assert SNAPSHOT[f"batch of 64, new accounts, 52 answers, protocol 2, {currency}"] <= 140_000
    assert SNAPSHOT[f"batch of 1, new accounts, 4 questions, protocol 2, {currency}"] <= 400_000


def test_the_sealed_budgets_hold():
    assert SEALED["batch of 64, new accounts, health, protocol 3, ether"] <= 150_000
    assert SEALED["batch of 32, new accounts, 192 scales, protocol 3, ether"] <= 192 * 2_200
    assert SEALED["reveal, health, protocol 3, ether"] <= 4_000_000
    assert SEALED["reveal, 192 scales, protocol 3, ether"] <= 4 * 4_000_000
    assert SEALED["the dearest reveal, 1 part, protocol 3"] <= 4_000_000
    assert SEALED["the dearest reveal, 4 parts, protocol 3"] <= 4 * 4_000_000
