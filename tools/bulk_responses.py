"""Responses in bulk for a real relayer, contract and payments. Only their proofs are stubbed."""

import contextlib
from collections.abc import Iterable, Iterator
from unittest import mock

import vdp_chain as vdp
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import Proof
from vdp_chain.protocol.survey.survey import SurveyState
from vdp_chain.protocol.values import checksummed, keccak256

_NO_PROOF = Proof.from_words([1] * 8)


def stub_the_verifier(chain: vdp.Chain) -> None:
    """Replace the batch verifier with code that still gives its key, and accepts any batch."""
    verifier = chain.deployment.batch_verifier
    call = {"to": verifier, "data": f"0x{keccak256(b'verifyingKey()')[:4].hex()}"}
    key = chain.node.data("eth_call", call, "latest")
    # A call with arguments gets true. One with none gets the key, which follows these 26 bytes.
    code = f"6004361160115761{len(key):04x}80601a5f395ff35b60015f5260205ff3"
    chain.node.request("anvil_setCode", verifier, f"0x{code}{key.hex()}")


@contextlib.contextmanager
def proofs_unchecked(chain: vdp.Chain) -> Iterator[None]:
    """Make the contract and this process accept any proof until the block ends."""
    real = chain.node.code(chain.deployment.batch_verifier)
    stub_the_verifier(chain)
    try:
        with mock.patch.object(type(chain.verifying_key), "accepts", return_value=True):
            yield
    finally:
        chain.node.request("anvil_setCode", chain.deployment.batch_verifier, f"0x{real.hex()}")


def unproved_response(
    chain: vdp.Chain, survey: SurveyState, number: int, relayer: str, answers: bytes = b""
) -> vdp.Response:
    """Make a response whose nullifier and recipient follow from its survey and its number."""
    encoding = chain.version.encoding
    digest = keccak256(survey.inputs.scope.to_bytes(32) + number.to_bytes(4))
    payees = Payees(checksummed(f"0x{keccak256(digest)[:20].hex()}"), relayer)
    answers = answers.ljust(encoding.codec.answer_slots, b"\0")
    nullifier = int.from_bytes(digest) >> 3
    signals = encoding.public_signals(survey.inputs, payees, nullifier, answers)
    return encoding.response(survey.id, payees, _NO_PROOF, signals)


def set_time(node: vdp.Node, timestamp: int) -> None:
    """Mine a block at that time, or as soon after it as the chain allows."""
    node.request("evm_mine", max(timestamp, node.block().timestamp + 1))


def relay_over_time(
    node: vdp.Node, relayer: vdp.Relayer, arrivals: Iterable[tuple[int, vdp.Response]]
) -> None:
    """Hand each response over at its time on the chain, and go on until all have been sent.

    A running relayer looks all the time. This one looks at each arrival, and when a promise is due.
    """
    promised: dict[int, int] = {}

    def send_what_is_due() -> None:
        if not relayer.step():
            return
        while relayer.step():
            pass
        for ticket in filter(None, map(relayer.ticket, list(promised))):
            if ticket.status != "queued":
                del promised[ticket.nullifier]

    def keep_promises(until: float) -> None:
        while promised and (due := min(promised.values())) <= until:
            set_time(node, due)
            send_what_is_due()
            if due in promised.values():
                raise RuntimeError("a response wasn't sent by the time promised")

    for arrival, response in arrivals:
        keep_promises(arrival)
        set_time(node, arrival)
        promised[response.nullifier] = relayer.accept(response).send_by or 0
        send_what_is_due()
    keep_promises(float("inf"))
