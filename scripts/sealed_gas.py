"""Protocol 3's rows of snapshots/gas.json. `brownie run gas sealed` writes them.

The proofs are real. So that they can be kept, the trustees' keys and the holders' scalars are
seeded, and a survey's challenge is overwritten in storage as scripts/gas.py does it.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from tools.kept_proofs import KeptProofs
from tools.local_chain import undoing
from tools.sealed_samples import (
    HEALTH,
    SCALES,
    Questionnaire,
    fullest,
    openings_for,
    openings_of,
)
from tools.sealed_stage import SealedStage
from tools.statements import DAY
from vdp_chain.chain.contracts.contract import Call
from vdp_chain.protocol.encoding.scope import Scope, pack_scope
from vdp_chain.protocol.sealing.limits import MAX_SEALED_RESPONSES
from vdp_chain.proving.prover import Prover

#: The sizes of batch to measure. A 33rd response of 192 scales would take a transaction over 128 KB.
_SURVEYS = {"health": (HEALTH, (1, 8, 32, 64)), "192 scales": (SCALES, (1, 8, 32))}
_POSTING_BYTES = (10_000, 100_000)
_FIXED_SCOPE = pack_scope(Scope(2**160 // 7, DAY, None))
_FAR_DEADLINE = 2**39 - 1
#: A scalar none of whose hexadecimal digits is 0, so that each costs an addition.
_DENSE_BLINDING = int("5" * 63, 16)


def measure(account: Any, prover: Prover, proofs: KeptProofs) -> dict[str, int]:
    """Give the gas of whole transactions, by name. A batch's is divided by its size."""
    stage = SealedStage(account, prover)
    figures = {
        f"deploy {contract._name}, protocol 3": int(contract.tx.gas_used)
        for role, contract in stage.deployed.contracts.items()
        if role != "registry"
    }
    # A contract's first survey also starts its counters.
    stage.open()
    for questions, (questionnaire, sizes) in _SURVEYS.items():
        for name, gas in _whole_survey(stage, questionnaire, sizes, proofs):
            figures[f"{name}, {questions}, protocol 3, ether"] = gas
    revealed = stage.surveys.read("surveyCount")
    for length in _POSTING_BYTES:
        # A byte that isn't 0 is the dearer kind.
        posting = stage.surveys.call("postTables", revealed, b"\xff" * length)
        figures[f"post {length} bytes of tables, protocol 3"] = stage.send(posting).gas_used
    for name, parts in (("1 part", 1), ("4 parts", 4)):
        figures[f"the dearest reveal, {name}, protocol 3"] = _dearest_reveal(stage, parts)
    return figures


def _whole_survey(
    stage: SealedStage, questionnaire: Questionnaire, sizes: Sequence[int], proofs: KeptProofs
) -> Iterator[tuple[str, int]]:
    places = 1 + max(sizes)
    opened = stage.open(questionnaire, max_responses=places, closes_at=_FAR_DEADLINE)
    yield "open", opened.receipt.gas_used
    survey = stage.with_scope(opened, _FIXED_SCOPE)
    made = [stage.respond(survey, n, proofs.proof_of, stage.account) for n in range(places)]
    first, *rest = (response for response, _ in made)

    yield "the first response, new accounts", _gas_of(stage, stage.batch(survey, [first]), 1)
    calls = {"submit": (1, stage.surveys.call("submit", survey.id, rest[0]))}
    calls |= {f"batch of {size}": (size, stage.batch(survey, rest[:size])) for size in sizes}
    for kind, balance in (("new", 0), ("existing", 1)):
        for response in rest if balance else ():
            stage.node.request("hardhat_setBalance", response.recipient, hex(balance))
        for name, (size, call) in calls.items():
            with undoing(stage.node):
                yield f"{name}, {kind} accounts", _gas_of(stage, call, size) // size

    stage.send(stage.batch(survey, rest))
    openings = openings_of(survey.asked, [parts for _, parts in made])
    yield "reveal", stage.send(stage.revealing(survey, openings)).gas_used
    # The next survey's recipients are the same, and must be new accounts again.
    for response in (first, *rest):
        stage.node.request("hardhat_setBalance", response.recipient, "0x0")


def _dearest_reveal(stage: SealedStage, parts: int) -> int:
    """Reveal full parts with the most responses, spread so that no counter has a digit of 0."""
    most = MAX_SEALED_RESPONSES
    survey = stage.open(fullest(parts), max_responses=most, reward=1, relayer_fee=0)
    histograms = {
        slot: [most // (window.answer_count - 1)] * window.answer_count
        for slot, window in survey.asked.slots.items()
    }
    openings = openings_for(survey.asked, histograms, [_DENSE_BLINDING] * parts)
    stage.suppose(survey, most, [each.commitment for each in openings])
    return stage.send(stage.revealing(survey, openings)).gas_used


def _gas_of(stage: SealedStage, call: Call, responses: int) -> int:
    """Send the call, and check that it counted and paid them all."""
    receipt = stage.send(call)
    if len(receipt.logs) != responses:
        raise RuntimeError(f"expected {responses} events, got {len(receipt.logs)}")
    return receipt.gas_used
