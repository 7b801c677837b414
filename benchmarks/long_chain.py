"""A deployment with a long past, on Hardhat's node, which can mine a million empty blocks at once.

QuestionnaireFlood.sol stands in for the surveys contract while the past is made. Then the real code
is put back, so that a wallet meets what it would on any chain.
"""

import contextlib
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import vdp_chain as vdp
from tools.flooding import built_abi
from vdp_chain.chain.contracts.contract import Call, Contract
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.storage.vault import GeneratedPassphrase

_SPARE_ADDRESS = "0x" + "11" * 20
_BLOCK_SECONDS = 12
_BATCH = 50


@dataclass(frozen=True)
class Size:
    """How much past a chain is given."""

    surveys: int
    responses: int
    blocks: int


class LongChain:
    """A deployment whose surveys are all one issuer's, which is the worst case for a wallet."""

    def __init__(self, url: str, folder: Path) -> None:
        self.node = vdp.Node(url)
        self.account = vdp.development_account(self.node)
        self.deployment = vdp.deploy(self.node, self.account)
        self.chain = vdp.Chain(self.node, self.deployment)
        schema = vdp.Schema.from_toml(EXAMPLE / "schema.toml")
        self.people = vdp.read_roster(EXAMPLE / "roster.csv", schema)
        self.issuer = vdp.Issuer.create(
            folder / "issuer", self.chain, GeneratedPassphrase(), self.account, schema
        )
        fields = dict(vdp.SurveyFile.from_toml(EXAMPLE / "survey.toml"))
        fields |= {"closes": "3d", "reward": "1 gwei", "relayer_fee": "1 gwei", "eligibility": None}
        health = vdp.SurveyFile.from_toml(EXAMPLE.parent / "health/survey.toml")
        own = [each for each in health.questions if hasattr(each, "type")]
        fields |= {"questions": [fields["questions"][1], *own]}
        # With no mixing, a measured command can wait for its response to be counted.
        fields |= {"scales": health.scales, "epsilon": health.epsilon, "hide_among": 1}
        #: Of those up to its last, each that may have a log.
        self.busy_blocks: list[int] = []
        self._file = vdp.SurveyFile(**fields)
        self._surveyor = vdp.Surveyor(self.chain, self.account)

    def open_survey(self) -> int:
        """Open a survey that lasts three days, and give its number."""
        return self._surveyor.open(self._surveyor.draft(self._file, self.issuer.id)).survey

    def mine(self, blocks: int) -> None:
        """Mine so many empty blocks, twelve seconds apart."""
        self.node.request("hardhat_mine", hex(blocks), hex(_BLOCK_SECONDS))

    @contextlib.contextmanager
    def flooding(self) -> Iterator[Contract]:
        """Put the flood in the place of the surveys contract, until the block ends."""
        surveys, real = self.deployment.surveys, self.node.code(self.deployment.surveys)
        abi = built_abi("QuestionnaireFlood")
        creation = Call(None, abi.creation_code([_SPARE_ADDRESS])).to_rpc()
        self.node.request("hardhat_setCode", _SPARE_ADDRESS, "0x" + real.hex())
        self.node.request("hardhat_setCode", surveys, self.node.request("eth_call", creation))
        self.mine(1)
        self.busy_blocks += range(self.node.block().number + 1)
        yield Contract(self.node, abi, surveys)
        self.node.request("hardhat_setCode", surveys, "0x" + real.hex())
        self.mine(1)

    def grow(self, flood: Contract, size: Size) -> None:
        """Open and fill surveys one after another, spread evenly over the blocks."""
        draft = self._surveyor.draft(self._file, self.issuer.id)
        wording, share = draft.wording.published(), size.responses // size.surveys
        batches = [min(_BATCH, share - done) for done in range(0, share, _BATCH)]
        gap = size.blocks // size.surveys // (len(batches) + 1)
        first = self.chain.surveys.count() + 1
        for survey in range(first, first + size.surveys):
            closes_at = self.node.block().timestamp + 3 * 86_400
            terms = dataclasses.replace(draft.terms, closes_at=closes_at)
            self._send(self.chain.surveys.open(terms, wording))
            for count in batches:
                self.mine(gap)
                self._send(flood.call("flood", survey, count, survey))
            self.mine(gap)

    def _send(self, call: Call) -> None:
        fields = {"from": self.account.address, "gas": hex(16_000_000), **call.to_rpc()}
        self.node.request("eth_sendTransaction", fields)
        self.busy_blocks.append(self.node.number("eth_blockNumber"))
