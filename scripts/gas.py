"""brownie run gas: measures gas from receipts, and rewrites snapshots/gas.json.

The proofs are real. So that they can be kept, and each run gives the very same figures, a survey's
challenge is overwritten in storage with a fixed one after it opens. That changes no cost.
"""

import dataclasses
import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any

from brownie import accounts, web3

from scripts import primitives
from tools.node_tools import ROOT
from tools.stage import STATUS, Opened, Stage, address_named, argument
from tools.statements import DAY, EXAMPLE_SURVEY, holder
from vdp_chain.protocol.question_word import QuestionWord
from vdp_chain.protocol.response import Proof, Response
from vdp_chain.protocol.scope import Scope
from vdp_chain.protocol.statement import SurveyInputs
from vdp_chain.protocol.v1.encoding import ENCODING_1
from vdp_chain.protocol.v1.scope import pack_scope
from vdp_chain.protocol.v1.signals import payees_hash
from vdp_chain.protocol.v1.statement import Statement
from vdp_chain.protocol.values import ZERO_ADDRESS, keccak256
from vdp_chain.proving.circuits import CIRCUIT_1
from vdp_chain.proving.prover import Prover

SNAPSHOT = ROOT / "snapshots/gas.json"
PROOFS = ROOT / "snapshots/proofs.json"
BATCH_SIZES = (1, 8, 32, 64)

_QUESTIONS = {"1 question": EXAMPLE_SURVEY.words[1:2], "4 questions": EXAMPLE_SURVEY.words}
_FIXED_SCOPE = pack_scope(Scope(2**160 // 7, DAY, EXAMPLE_SURVEY.eligibility))
_FAR_DEADLINE = 2**39 - 1
_COUNTERS_A_SLOT = 8


class KeptProofs:
    """By their public signals. One that the key doesn't accept is made again."""

    def __init__(self, prover: Prover) -> None:
        self._prover = prover
        self._kept: dict[str, str] = json.loads(PROOFS.read_text()) if PROOFS.exists() else {}
        self.used: dict[str, str] = {}

    def proof_of(self, statement: Statement) -> Proof:
        signals = statement.public_signals()
        name = keccak256(repr(signals).encode())[:8].hex()
        words = self.used.get(name) or self._kept.get(name, "0" * 512)
        proof = Proof.from_words([int(words[i : i + 64], 16) for i in range(0, 512, 64)])
        if not self._prover.key_for(CIRCUIT_1).verifying_key.accepts(proof, signals):
            proof = self._prover.prove(CIRCUIT_1, statement)
        self.used[name] = "".join(f"{word:064x}" for word in proof.words())
        return proof


def main() -> None:
    prover = Prover()
    proofs = KeptProofs(prover)
    figures = measure(Stage(accounts[0], prover), proofs)
    PROOFS.write_text(json.dumps(proofs.used, indent=0) + "\n")
    SNAPSHOT.write_text(json.dumps(figures, indent=1) + "\n")
    for name, gas in figures.items():
        print(f"{gas:>10,}  {name}")


def measure(stage: Stage, proofs: KeptProofs) -> dict[str, int]:
    """Whole transactions. A batch's figure is divided by its size."""
    deployed = (stage.registry, stage.verifier, stage.batch_verifier, stage.surveys)
    figures = {f"deploy {contract._name}": contract.tx.gas_used for contract in deployed}
    figures["register an issuer"] = stage.registration.gas_used
    figures["publish, the first time"] = stage.publication.gas_used
    # A contract's first survey also starts its counters.
    stage.open()
    currencies = {"ether": None, "token": stage.token()}
    for questions, words in _QUESTIONS.items():
        for currency, token in currencies.items():
            address = token.address if token else ZERO_ADDRESS
            opened = stage.open(
                questions=ENCODING_1.pack_questions(words), token=address, closes_at=_FAR_DEADLINE
            )
            figures[f"open, {questions}, {currency}"] = opened.transaction.gas_used
            for name, gas in _submissions(stage, _with_fixed_scope(stage, opened), token, proofs):
                figures[f"{name}, {questions}, {currency}"] = gas

    for number, revoked in enumerate((0, 100), 2):
        serials = b"".join(serial.to_bytes(3) for serial in range(revoked))
        previous = stage.registry.getIssuer(1)["statusRoot"]
        sent = stage.registry.publish(
            1, number, previous, STATUS.root - number, 2000, serials, {"from": stage.account}
        )
        figures[f"publish, {revoked} revocations"] = sent.gas_used
    return figures | primitives.measure(stage.account)


def _submissions(
    stage: Stage, survey: Opened, token: Any, proofs: KeptProofs
) -> Iterator[tuple[str, int]]:
    def response(serial: int) -> Any:
        statement = _statement(stage, survey.inputs, serial)
        made = Response(
            survey=survey.id,
            recipient=address_named(serial),
            relayer=stage.account.address,
            proof=proofs.proof_of(statement),
            publicSignals=statement.public_signals(),
        )
        return argument(made)

    measured = range(max(BATCH_SIZES))
    responses = list(map(response, measured))
    first = [
        response(serial) for serial in _serials_that_use_the_slots(stage, survey.inputs, measured)
    ]
    stage.surveys.submitBatch(survey.id, first, {"from": stage.account})

    calls = {"submit": (1, stage.surveys.submit.encode_input(survey.id, responses[0]))}
    for size in BATCH_SIZES:
        calls[f"batch of {size}"] = (
            size,
            stage.surveys.submitBatch.encode_input(survey.id, responses[:size]),
        )
    start = _rpc("evm_snapshot")
    for kind in ("new", "existing"):
        for name, (size, data) in calls.items():
            yield f"{name}, {kind} accounts", _gas_of(stage, data, size) // size
        for serial in measured if kind == "new" else ():
            if token:
                _send(stage, token.address, token.mint.encode_input(address_named(serial), 1))
            else:
                _rpc("anvil_setBalance", address_named(serial), "0x1")
    _rpc("evm_revert", start)


def _statement(stage: Stage, inputs: SurveyInputs, serial: int) -> Statement:
    who = holder(serial, (18 + serial * 7 % 78, serial % 2, serial % 3, serial % 7))
    return who.statement(inputs, STATUS, payees_hash(address_named(serial), stage.account.address))


def _serials_that_use_the_slots(
    stage: Stage, inputs: SurveyInputs, measured: Sequence[int]
) -> Iterator[int]:
    """Other holders, whose answers reach every histogram slot that the measured ones do."""

    sizes = [QuestionWord.unpack(word).mechanism.answer_count for word in inputs.questions if word]
    firsts = list(itertools.accumulate(sizes[:-1], initial=0))

    def slots(serial: int) -> set[int]:
        answers = _statement(stage, inputs, serial).answers()
        return {
            (first + answer) // _COUNTERS_A_SLOT
            for first, answer in zip(firsts, answers, strict=False)
        }

    unused = set().union(*map(slots, measured))
    for serial in range(len(measured), STATUS.issued):
        if not unused:
            return
        if unused & (reached := slots(serial)):
            unused -= reached
            yield serial
    raise RuntimeError("no holder reaches some of the slots")


def _with_fixed_scope(stage: Stage, survey: Opened) -> Opened:
    address = stage.surveys.address
    # The scope is a survey's third word, under a mapping in one of the contract's first slots.
    places = (
        int.from_bytes(keccak256(survey.id.to_bytes(32) + base.to_bytes(32))) + 2
        for base in range(8)
    )
    (place,) = (
        p
        for p in places
        if int.from_bytes(web3.eth.get_storage_at(address, p)) == survey.inputs.scope
    )
    _rpc("anvil_setStorageAt", address, hex(place), f"0x{_FIXED_SCOPE:064x}")
    return dataclasses.replace(
        survey, inputs=dataclasses.replace(survey.inputs, scope=_FIXED_SCOPE)
    )


def _gas_of(stage: Stage, data: str, responses: int) -> int:
    """Sends the call, checks that it counted and paid them all, and undoes it."""
    before = _rpc("evm_snapshot")
    receipt = _send(stage, stage.surveys.address, data)
    own = [log for log in receipt["logs"] if log["address"] == stage.surveys.address]
    if len(own) != responses:
        raise RuntimeError(f"expected {responses} events, got {len(own)}")
    _rpc("evm_revert", before)
    return int(receipt["gasUsed"])


def _send(stage: Stage, to: str, data: str) -> Any:
    sent = web3.eth.send_transaction(
        {"from": stage.account.address, "to": to, "data": data, "gas": 2**24, "gasPrice": 0}
    )
    return web3.eth.wait_for_transaction_receipt(sent, poll_latency=0.01)


def _rpc(method: str, *params: Any) -> Any:
    return web3.provider.make_request(method, list(params))["result"]
