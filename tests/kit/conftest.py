import pytest

import vdp_chain as vdp
from tests.support.compilers import compiled
from vdp_chain.chain.contracts.abi import Abi

_HASTY = """// SPDX-License-Identifier: GPL-3.0-only
pragma solidity ^0.8.13;

import {Grant} from "./examples/Grant.sol";

contract HastyGrant is Grant {
    constructor(Rule memory rule, address to) payable Grant(rule, to) {}

    function _revealPeriod() internal pure override returns (uint32) {
        return 1 days;
    }
}
"""


@pytest.fixture(scope="session")
def grant_abis(tmp_path_factory):
    """The exported Grant, and one that wants a sealed survey revealed within a day."""
    vdp.export_contracts(folder := tmp_path_factory.mktemp("kit"))
    (folder / "HastyGrant.sol").write_text(_HASTY)
    built = compiled(folder, "newest", evmVersion="cancun")[1]
    return [
        Abi(built[name]["abi"], bytes.fromhex(built[name]["evm"]["bytecode"]["object"]))
        for name in ("Grant", "HastyGrant")
    ]
