"""The developer's guide, in a new Brownie project outside the checkout."""

import os
import sys
from pathlib import Path

import pytest

import vdp_chain as vdp
from tests.support.checks import eventually
from tests.support.guides import Reader, blocks
from tests.support.issuing import invitations_in
from tests.support.proxy import proxy_to
from tests.support.world import PASSPHRASE
from tools.node_tools import ROOT

pytestmark = pytest.mark.slow

SAVED = {
    "solidity": ["contracts/Proposal.sol"],
    "yaml": ["brownie-config.yaml"],
    "toml": ["schema.toml", "vote.toml"],
    "python": ["scripts/proposal.py"],
}


@pytest.fixture
def node_url():
    """It replies to a send only once there is a receipt, or Brownie may call that dropped."""
    with vdp.devnet() as devnet, proxy_to(devnet.url) as proxy:
        node = vdp.Node(devnet.url)

        def await_mining(method, _, forward):
            reply = forward()
            if method == "eth_sendTransaction":
                eventually(lambda: node.request("eth_getTransactionReceipt", reply))
            return reply

        proxy.fault = await_mining
        yield proxy.url


def test_from_nothing_to_a_contract_that_acts_on_a_vote(node_url, tmp_path):
    stand_ins = {"http://127.0.0.1:8545": node_url}
    reader = Reader(
        "guides/developer.md",
        tmp_path / "project",
        stand_ins,
        VDP_PASSPHRASE=PASSPHRASE,
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        # Where Brownie keeps its networks, and finds the compiler that it would download.
        HOME=tmp_path,
        SOLCX_BINARY_PATH=ROOT / "tools/solc",
    )
    reader.follow("Write the contract")
    for language, names in SAVED.items():
        for name, content in zip(names, blocks(reader.text, language), strict=True):
            assert f"`{name}`" in reader.text
            (reader.folder / name).write_text(content, encoding="utf-8")
    reader.follow("Open a vote", "Bind the contract to it")

    voters = invitations_in(reader.folder / "invitations.csv")
    for voter, line in zip(voters, ["Open. Adopted: False", "Passed. Adopted: True"], strict=True):
        stand_ins["VDP_HOME=ann"] = f"VDP_HOME={voter['id']}"
        reader.follow("Vote", typing=voter["code"])
        assert line in reader.follow("Act")
        assert f"`{line}`" in reader.text
    assert not reader.unread
