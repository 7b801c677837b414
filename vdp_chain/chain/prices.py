"""What a chain charges just now: its gas rules, its price of gas, and on the OP Stack its fee for data."""

import hashlib

from vdp_chain.chain.abi import Abi
from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contract import Call, Contract
from vdp_chain.chain.rpc.errors import NodeError, NodeRefusedError
from vdp_chain.chain.rpc.node import Node
from vdp_chain.errors import VdpError
from vdp_chain.protocol.defaults import MAX_BATCH
from vdp_chain.protocol.encoding import Payees, Words
from vdp_chain.protocol.prices import AMSTERDAM, OSAKA, GasRules, Prices, Surcharge
from vdp_chain.protocol.response import Proof, Response
from vdp_chain.protocol.statement import SurveyInputs
from vdp_chain.protocol.survey import Terms
from vdp_chain.protocol.values import ZERO_ADDRESS, checksummed

#: GasPriceOracle, which every chain of the OP Stack has here.
OP_ORACLE = "0x420000000000000000000000000000000000000F"

_ORACLE_ABI = Abi(
    [
        {
            "type": "function",
            "name": name,
            "inputs": [{"type": argument}],
            "outputs": [{"type": "uint256"}],
        }
        for name, argument in (("getL1Fee", "bytes"), ("getOperatorFee", "uint256"))
    ]
)
#: An unsigned transaction's, beside its data. The oracle adds a signature's itself.
_ENVELOPE_BYTES = 50
#: Creations that differ only in storing a word.
_STORES_NOTHING, _STORES_A_WORD = "0x00", "0x6001600055"
#: That takes 22,100 gas under Osaka's rules, and five times as much under Amsterdam's.
_DEAR_WORD = 60_000


def prices_on(chain: Chain, words: Words, wording: bytes) -> Prices:
    """For a survey that asks this."""
    is_op_stack = bool(chain.node.code(OP_ORACLE))
    return Prices(
        chain.version.gas_rates,
        _rules_of(chain.node),
        chain.node.number("eth_gasPrice"),
        _surcharge(chain, words, wording) if is_op_stack else None,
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


def _surcharge(chain: Chain, words: Words, wording: bytes) -> Surcharge:
    terms = Terms(1, ZERO_ADDRESS, 0, 0, 1, 0, *words)
    oracle = Contract(chain.node, _ORACLE_ABI, OP_ORACLE)
    responses = [_sample_response(chain, terms, number) for number in range(MAX_BATCH)]
    opening, alone, full = (
        _data_fee(oracle, call)
        for call in (
            chain.surveys.open(terms, wording),
            chain.surveys.submit_batch(responses[:1]),
            chain.surveys.submit_batch(responses),
        )
    )
    each = max(full - alone, 0) // (MAX_BATCH - 1)
    constant, million_gas = _operator_fee(oracle)
    return Surcharge(opening + constant, max(alone - each, 0) + constant, each, million_gas)


def _data_fee(oracle: Contract, call: Call) -> int:
    try:
        return int(oracle.read("getL1Fee", _noise("envelope", _ENVELOPE_BYTES) + call.data))
    except NodeError:
        raise
    except VdpError:
        raise VdpError(
            "unsupported-chain",
            f"The contract at {OP_ORACLE} doesn't give this chain's data fee, as the OP Stack's "
            "does. To plan without that fee, use --schema and --gas-price.",
        ) from None


def _operator_fee(oracle: Contract) -> tuple[int, int]:
    """For each transaction, and for each million gas. There was none before the Isthmus upgrade."""
    try:
        constant, more = oracle.read_each("getOperatorFee", [(0,), (10**6,)])
    except VdpError as error:
        if isinstance(error, NodeError) and not isinstance(error, NodeRefusedError):
            raise
        return 0, 0
    return constant, max(more - constant, 0)


def _sample_response(chain: Chain, terms: Terms, number: int) -> Response:
    """The fee goes by compressed size, so this is as random as a real one, in the same places."""
    encoding = chain.version.encoding
    survey = SurveyInputs(0, 0, 0, terms.questions, terms.further_ranges, terms.slots)
    answers = bytearray(encoding.answer_slots)
    for slot, mechanism in encoding.unpack(survey).slots.items():
        answers[slot] = _noise(f"{number} answer {slot}", 1)[0] % mechanism.answer_count
    nullifier, *proof = (int.from_bytes(_noise(f"{number} {n}", 32)) >> 3 for n in range(9))
    recipient, relayer = (checksummed(f"0x{_noise(x, 20).hex()}") for x in (str(number), "relayer"))
    return Response(
        survey=1,
        recipient=recipient,
        relayer=relayer,
        proof=Proof.from_words(proof),
        publicSignals=encoding.public_signals(
            survey, Payees(recipient, relayer), nullifier, bytes(answers)
        ),
    )


def _noise(name: str, length: int) -> bytes:
    return hashlib.shake_128(name.encode()).digest(length)
