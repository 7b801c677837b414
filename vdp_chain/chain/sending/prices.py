"""What a chain charges just now: its gas rules, its price of gas, and on a rollup its other fees."""

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.rpc.errors import NodeRefusedError
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.sending.rollups import Rollup, noise, rollup_of
from vdp_chain.protocol.defaults import MAX_BATCH
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import Proof, Response
from vdp_chain.protocol.encoding.statement import SurveyInputs, Words
from vdp_chain.protocol.relaying.prices import AMSTERDAM, OSAKA, GasRules, Prices, Surcharge
from vdp_chain.protocol.survey.survey import Terms
from vdp_chain.protocol.values import ZERO_ADDRESS, checksummed

#: Creations that differ only in storing a word. Their length is equal, or Arbitrum's gas for data
#: would be taken for the word's.
_STORES_NOTHING, _STORES_A_WORD = "0x6001600050", "0x6001600055"
#: That takes 22,100 gas under Osaka's rules, and five times as much under Amsterdam's.
_DEAR_WORD = 60_000


def prices_on(chain: Chain, words: Words, wording: bytes) -> Prices:
    """Read the chain's current prices for a survey with these words and this wording."""
    rollup = rollup_of(chain.node)
    return Prices(
        chain.version.gas_rates,
        _rules_of(chain.node),
        chain.node.number("eth_gasPrice"),
        _surcharge(chain, rollup, words, wording) if rollup else None,
    )


def _rules_of(node: Node) -> GasRules:
    try:
        without, with_word = (
            node.number("eth_estimateGas", {"data": code})
            for code in (_STORES_NOTHING, _STORES_A_WORD)
        )
    except NodeRefusedError:
        # Some chains let only certain accounts create contracts. The plan names the rules it took.
        return OSAKA
    return AMSTERDAM if with_word - without > _DEAR_WORD else OSAKA


def _surcharge(chain: Chain, rollup: Rollup, words: Words, wording: bytes) -> Surcharge:
    terms = Terms(1, ZERO_ADDRESS, 0, 0, 1, 0, *words)
    responses = [_sample_response(chain, terms, number) for number in range(MAX_BATCH)]
    opening, alone, full = (
        rollup.data_fee(call)
        for call in (
            chain.surveys.open(terms, wording),
            chain.surveys.submit_batch(responses[:1]),
            chain.surveys.submit_batch(responses),
        )
    )
    each = max(full - alone, 0) // (MAX_BATCH - 1)
    constant = rollup.operator_fee(0)
    million_gas = max(rollup.operator_fee(10**6) - constant, 0)
    return Surcharge(opening + constant, max(alone - each, 0) + constant, each, million_gas)


def _sample_response(chain: Chain, terms: Terms, number: int) -> Response:
    """Make up a response that is as random as a real one, since the fee goes by compressed size."""
    encoding = chain.version.encoding
    survey = SurveyInputs(0, 0, 0, terms.questions, terms.further_ranges, terms.slots)
    answers = bytearray(encoding.codec.answer_slots)
    for slot, mechanism in encoding.unpack(survey).slots.items():
        answers[slot] = noise(f"{number} answer {slot}", 1)[0] % mechanism.answer_count
    nullifier, *proof = (int.from_bytes(noise(f"{number} {n}", 32)) >> 3 for n in range(9))
    payees = Payees(*(checksummed(f"0x{noise(x, 20).hex()}") for x in (str(number), "relayer")))
    signals = encoding.public_signals(survey, payees, nullifier, bytes(answers))
    return encoding.response(1, payees, Proof.from_words(proof), signals)
