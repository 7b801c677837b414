"""Verifies again the proofs that a survey's events hold, for an audit or a trustee."""

import itertools
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.events import Accepted
from vdp_chain.chain.contracts.surveys import every_response
from vdp_chain.chain.rpc.logs import Log, incomplete_logs
from vdp_chain.protocol.encoding.codec import Payees, ResponseCodec
from vdp_chain.protocol.encoding.response import Proof
from vdp_chain.protocol.encoding.sealed_codec import SealedCodec, SealedPart
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.survey.survey import SurveyState
from vdp_chain.proving.groth16 import VerifyingKey
from vdp_chain.proving.prover import usable_cores

#: A verification runs without the GIL, but must then wait for it while the caller works on earlier
#: responses. The spare threads keep the cores busy meanwhile.
_THREADS_A_CORE = 4
#: How many responses are in memory at once.
_READ_AHEAD = 256


class CheckedResponse(NamedTuple):
    """A logged response, and whether all of its proofs hold."""

    event: Accepted
    log: Log
    is_valid: bool
    #: What a valid sealed response carries. Any other response has none.
    parts: tuple[SealedPart, ...] = ()


def checked_responses(chain: Chain, state: SurveyState) -> Generator[CheckedResponse, None, None]:
    """Yield the responses that `state` counts, in order, each with its proofs verified.

    It uses every core, and holds few responses at a time. It raises if the node leaves one out.
    """
    checker = ProofChecker(chain.verifying_key, chain.version.encoding.codec, state.inputs)
    accepted = chain.surveys.accepted(state.id, state.responses)
    pool = ThreadPoolExecutor(_THREADS_A_CORE * usable_cores())
    try:
        started = (pool.submit(checker.check, event, log) for event, log in accepted)
        running: deque[Future[CheckedResponse]] = deque(itertools.islice(started, _READ_AHEAD))
        for _ in range(state.responses):
            if not running:
                raise incomplete_logs(chain.node, every_response(state.id))
            running.extend(itertools.islice(started, 1))
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


class ProofChecker:
    """Verifies the logged responses of one survey. Threads may share it."""

    def __init__(
        self, key: VerifyingKey, codec: ResponseCodec | SealedCodec, survey: SurveyInputs
    ) -> None:
        self._codec = codec
        self._sizes = codec.sizes(survey) if isinstance(codec, SealedCodec) else []
        #: One for each of a response's proofs.
        self._keys = [key.with_last_signals(shared) for shared in codec.shared_signals(survey)]

    def check(self, event: Accepted, log: Log) -> CheckedResponse:
        """Verify a response against its own nullifier, payees and answers, as the contract did."""
        nullifier = int.from_bytes(event.nullifier)
        payees = Payees("0x" + event.recipient.hex(), "0x" + event.relayer.hex()).hash
        if isinstance(self._codec, ResponseCodec):
            words = [int.from_bytes(event.proof[at : at + 32]) for at in range(0, 256, 32)]
            signals = self._codec.own_signals(nullifier, event.answers, payees)
            return CheckedResponse(event, log, self._holds(0, words, signals))

        try:
            proved = list(self._codec.read_parts(event.parts, self._sizes))
        except ValueError:
            return CheckedResponse(event, log, is_valid=False)
        is_valid = all(
            self._holds(number, proof, part.own_signals(nullifier, payees))
            for number, (proof, part) in enumerate(proved)
        )
        return CheckedResponse(event, log, is_valid, tuple(x for _, x in proved if is_valid))

    def _holds(self, part: int, proof: Sequence[int], own_signals: Sequence[int]) -> bool:
        key = self._keys[part]
        return key is not None and key.accepts(Proof.from_words(proof), own_signals)
