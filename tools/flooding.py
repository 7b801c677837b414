"""A survey that takes any number of responses with no proofs, through QuestionnaireFlood.sol."""

import json
import time
from collections.abc import Sequence
from typing import Any

import vdp_chain as vdp
from tools.local_chain import register_issuer
from tools.node_tools import BUILD
from tools.statements import SCHEMA, address_named
from vdp_chain.chain.contracts.abi import Abi
from vdp_chain.chain.contracts.contract import Call, Contract
from vdp_chain.chain.sending.payer import send
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.protocol.encoding.codec import CODEC_2
from vdp_chain.protocol.values import ZERO_ADDRESS, keccak256

#: A block of 60 million gas holds about as many real responses.
_RESPONSES_A_BLOCK = 500


def built_abi(name: str) -> Abi:
    """Read a contract of contracts/test, as `brownie compile` left it."""
    built = json.loads((BUILD / "contracts" / f"{name}.json").read_bytes())
    return Abi(built["abi"], bytes.fromhex(built["bytecode"]))


def unproved(number: int, answers: bytes = bytes(CODEC_2.answer_slots)) -> tuple[Any, ...]:
    """Make the contract's Response, with a nullifier and a recipient that follow from the number."""
    nullifier = int.from_bytes(keccak256(number.to_bytes(4))) >> 3
    signed, *reports = CODEC_2.answer_words(answers)
    return ((0,) * 8, nullifier, signed, reports, address_named(number), ZERO_ADDRESS)


class FloodedSurvey:
    """The first survey of a new deployment, whose surveys contract has the flood in front of it."""

    ID = 1

    def __init__(
        self, url: str, file: vdp.SurveyFile, schema: vdp.Schema = SCHEMA, crowd: int = 1
    ) -> None:
        node = vdp.Node(url)
        self._account = account = vdp.development_account(node)
        real, abi = vdp.deploy(node, account), built_abi("QuestionnaireFlood")
        address = send(node, account, Call(None, abi.creation_code([real.surveys]))).contract
        self._flood = Contract(node, abi, str(address))
        self.chain = chain = vdp.Chain(node, real.model_copy(update={"surveys": address}))

        register_issuer(chain, account, StatusList(crowd), schema)
        draft = vdp.Surveyor(chain, account).draft(file, 1)
        # `Surveyor.open` would refuse the flood, which isn't the packaged contract.
        send(node, account, chain.surveys.open(draft.terms, draft.wording.published()))
        # This adds no response, but lays out the survey's histograms.
        self._send(self._flood.call("flood", self.ID, 0, 0))

    def add(self, count: int, a_block: int = _RESPONSES_A_BLOCK) -> None:
        """Count so many responses with made-up answers."""
        for done in range(0, count, a_block):
            self._send(self._flood.call("flood", self.ID, min(a_block, count - done), 0))

    def record(self, responses: Sequence[tuple[Any, ...]]) -> None:
        """Count these responses, from `unproved`, in one block."""
        send(self.chain.node, self._account, self._flood.call("record", self.ID, responses))

    def _send(self, call: Call) -> None:
        node = self.chain.node
        fields = {"from": self._account.address, "gas": hex(16_000_000), **call.to_rpc()}
        # Waiting for the receipt would have anvil write out every log once more.
        mined = node.number("eth_blockNumber") + 1
        node.request("eth_sendTransaction", fields)
        while node.number("eth_blockNumber") < mined:
            time.sleep(0.005)
