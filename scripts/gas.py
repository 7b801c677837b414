"""make gas: measures gas from receipts, and rewrites snapshots/gas.json. It then repeats the same
transactions under Amsterdam's rules, for snapshots/gas-amsterdam.json, but for protocol 3's.
`brownie run gas sealed` measures only those.

The proofs are real. So that they can be kept, and each run gives the very same figures, a survey's
challenge is overwritten in storage with a fixed one after it opens, and so is the point that
the contract works out from it. That changes no cost.
"""

import dataclasses
import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from brownie import accounts, chain, web3

from scripts import primitives, sealed_gas
from tools.gas_meters import Meter, Replay
from tools.kept_proofs import KeptProofs
from tools.node_tools import ROOT
from tools.other_nodes import amsterdam
from tools.stage import STATUS, Opened, Stage, argument
from tools.statements import (
    DAY,
    EXAMPLE_SURVEY,
    FULL_SURVEY,
    address_named,
    answers_of,
    holder,
    response_with,
    varied_holder,
)
from vdp_chain.chain.rpc.node import Node
from vdp_chain.protocol.encoding.codec import CODEC_2, Payees
from vdp_chain.protocol.encoding.scope import Scope, pack_scope
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.values import ZERO_ADDRESS, keccak256
from vdp_chain.proving.circuits import CIRCUIT_2, CIRCUIT_3
from vdp_chain.proving.prover import Prover

SNAPSHOT = ROOT / "snapshots/gas.json"
AMSTERDAM_SNAPSHOT = ROOT / "snapshots/gas-amsterdam.json"
PROOFS = ROOT / "snapshots/proofs.json"
SEALED_PROOFS = ROOT / "snapshots/sealed-proofs.json"
BATCH_SIZES = (1, 8, 32, 64)

_SURVEYS = {"4 questions, protocol 2": EXAMPLE_SURVEY, "52 answers, protocol 2": FULL_SURVEY}
_COUNTERS_A_WORD = 10
_FIXED_SCOPE = pack_scope(Scope(2**160 // 7, DAY, EXAMPLE_SURVEY.eligibility))
_FAR_DEADLINE = 2**39 - 1


def main() -> None:
    """Measure under both sets of rules, rewrite the snapshots, and print them side by side."""
    prover = Prover()
    proofs = KeptProofs(prover, CIRCUIT_2, PROOFS)
    figures = measure(accounts[0], prover, proofs)
    proofs.save()
    _write(SNAPSHOT, figures)
    chain.reset()
    with amsterdam() as copy:
        replayed = measure(accounts[0], prover, proofs, Replay(_node(), Node(copy.url)))
    _write(AMSTERDAM_SNAPSHOT, replayed)
    print(f"{'Osaka':>10}  {'Amsterdam':>10}")
    for name, gas in figures.items():
        print(f"{gas:>10,}  {replayed[name]:>10,}  {name}")
    chain.reset()
    sealed()


def sealed() -> None:
    """Measure protocol 3 alone, under today's rules, and rewrite and print its rows."""
    prover = Prover()
    proofs = KeptProofs(prover, CIRCUIT_3, SEALED_PROOFS)
    figures = sealed_gas.measure(accounts[0], prover, proofs)
    proofs.save()
    rows = json.loads(SNAPSHOT.read_text()).items()
    _write(SNAPSHOT, {name: gas for name, gas in rows if not is_sealed(name)} | figures)
    for name, gas in figures.items():
        print(f"{gas:>10,}  {name}")


def is_sealed(row: str) -> bool:
    """Tell whether a snapshot's row is one of protocol 3's."""
    return "protocol 3" in row


def measure(
    account: Any, prover: Prover, proofs: KeptProofs, meter: Meter | None = None
) -> dict[str, int]:
    """Give the gas of whole transactions, by name. A batch's is divided by its size."""
    meter, stage = meter or Meter(_node()), Stage(account, prover)
    figures = {
        "deploy IssuerRegistry": meter.gas_of(stage.registry.tx.txid),
        "register an issuer": meter.gas_of(stage.registration.txid),
        "publish, the first time": meter.gas_of(stage.publication.txid),
    }
    figures |= _surveys(stage, meter, proofs)
    for number, revoked in enumerate((0, 100), 2):
        serials = b"".join(serial.to_bytes(3) for serial in range(revoked))
        previous = stage.registry.getIssuer(1)["statusRoot"]
        sent = stage.registry.publish(
            1, number, previous, STATUS.root - number, 2000, serials, {"from": stage.account}
        )
        figures[f"publish, {revoked} revocations"] = meter.gas_of(sent.txid)
    return figures | primitives.measure(account, lambda sent: meter.gas_of(sent.txid))


def _surveys(stage: Stage, meter: Meter, proofs: KeptProofs) -> Iterator[tuple[str, int]]:
    for contract in (stage.verifier, stage.batch_verifier, stage.surveys):
        yield f"deploy {contract._name}", meter.gas_of(contract.tx.txid)
    # A contract's first survey also starts its counters.
    stage.open()
    currencies = {"ether": None, "token": stage.token()}
    for questions, asked in _SURVEYS.items():
        responses = None
        for currency, token in currencies.items():
            address = token.address if token else ZERO_ADDRESS
            opened = stage.open(asked=asked, token=address, closes_at=_FAR_DEADLINE)
            yield f"open, {questions}, {currency}", meter.gas_of(opened.transaction.txid)
            survey = _with_fixed_scope(stage, meter, opened)
            responses = responses or _responses(stage, survey, asked, proofs)
            for name, gas in _submissions(stage, meter, survey, token, responses):
                yield f"{name}, {questions}, {currency}", gas


def _responses(stage: Stage, survey: Opened, asked: Asked, proofs: KeptProofs) -> list[Any]:
    """Make the responses to measure, and then others that reach every histogram word that those do."""
    sizes = {slot: mechanism.answer_count for slot, mechanism in asked.slots.items()}
    firsts = dict(zip(sizes, itertools.accumulate(sizes.values(), initial=0), strict=False))
    responses: list[Any] = []
    unused: set[int] = set()
    for serial in range(STATUS.issued):
        payees = Payees(address_named(serial), stage.account.address)
        statement = varied_holder(serial).statement(survey.inputs, STATUS, payees)
        answers = answers_of(statement.public_signals())
        reached = {(first + answers[slot]) // _COUNTERS_A_WORD for slot, first in firsts.items()}
        if serial < max(BATCH_SIZES):
            unused |= reached
        elif unused & reached:
            unused -= reached
        else:
            continue
        proof = proofs.proof_of(statement)
        responses.append(argument(response_with(survey.id, payees, statement, proof)))
        if not unused:
            return responses
    raise RuntimeError("no holder reaches some of the words")


def _submissions(
    stage: Stage, meter: Meter, survey: Opened, token: Any, responses: Sequence[Any]
) -> Iterator[tuple[str, int]]:
    def batch_of(chosen: Sequence[Any]) -> str:
        return str(stage.surveys.submitBatch.encode_input(survey.id, chosen))

    measured = range(max(BATCH_SIZES))
    yield "the first response, new accounts", _gas_of(stage, meter, batch_of(responses[:1]), 1)
    _send(stage, stage.surveys.address, batch_of(responses[len(measured) :]))

    calls = {"submit": (1, stage.surveys.submit.encode_input(survey.id, responses[0]))}
    calls |= {f"batch of {size}": (size, batch_of(responses[:size])) for size in BATCH_SIZES}
    with meter.undoing():
        for kind in ("new", "existing"):
            for name, (size, data) in calls.items():
                yield f"{name}, {kind} accounts", _gas_of(stage, meter, data, size) // size
            for serial in measured if kind == "new" else ():
                if token:
                    _send(stage, token.address, token.mint.encode_input(address_named(serial), 1))
                else:
                    meter.edit("hardhat_setBalance", address_named(serial), "0x1")


def _with_fixed_scope(stage: Stage, meter: Meter, survey: Opened) -> Opened:
    inputs = dataclasses.replace(survey.inputs, scope=_FIXED_SCOPE)
    fixed = dataclasses.replace(survey, inputs=inputs)
    for old, new in zip(_scoped_words(stage, survey), _scoped_words(stage, fixed), strict=True):
        _overwrite(meter, stage.surveys.address, survey.id, old, new)
    return fixed


def _scoped_words(stage: Stage, survey: Opened) -> list[int]:
    """What the contract stores that depends on the survey's scope."""
    statement = holder().statement(survey.inputs, STATUS, Payees(ZERO_ADDRESS, ZERO_ADDRESS))
    combined = stage.batch_verifier.combine(statement.public_signals()[CODEC_2.own_signal_count :])
    return [survey.inputs.scope, *map(int, combined)]


def _overwrite(meter: Meter, address: str, survey: int, old: int, new: int) -> None:
    """Replace a word in storage. It is among a survey's first three, under one of the first mappings."""
    places = (
        int.from_bytes(keccak256(survey.to_bytes(32) + base.to_bytes(32))) + offset
        for base in range(8)
        for offset in range(3)
    )
    (place,) = (p for p in places if int.from_bytes(web3.eth.get_storage_at(address, p)) == old)
    meter.edit("hardhat_setStorageAt", address, hex(place), f"0x{new:064x}")


def _gas_of(stage: Stage, meter: Meter, data: str, responses: int) -> int:
    """Sends the call, checks that it counted and paid them all, and undoes it."""
    with meter.undoing():
        receipt = _send(stage, stage.surveys.address, data)
        own = [log for log in receipt["logs"] if log["address"] == stage.surveys.address]
        if len(own) != responses:
            raise RuntimeError(f"expected {responses} events, got {len(own)}")
        return meter.gas_of(receipt["transactionHash"].to_0x_hex())


def _send(stage: Stage, to: str, data: str) -> Any:
    sent = web3.eth.send_transaction(
        {"from": stage.account.address, "to": to, "data": data, "gas": 2**24, "gasPrice": 0}
    )
    receipt = web3.eth.wait_for_transaction_receipt(sent, poll_latency=0.01)
    if not receipt["status"]:
        raise RuntimeError(f"the transaction to {to} was refused")
    return receipt


def _write(path: Path, figures: dict[str, int]) -> None:
    path.write_text(json.dumps(figures, indent=1) + "\n")


def _node() -> Node:
    return Node(web3.provider.endpoint_uri)
