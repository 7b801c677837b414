"""A deployment file comes from someone else, who may have deployed something else."""

import contextlib

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.world import World, new_address
from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.deployment.deployment import Place
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.protocol.values import ZERO_ADDRESS, keccak256

LOOT = 10**18


def planting_a_credit(runtime, owner):
    """A constructor that writes `_credits[ether][owner]`, and returns the genuine code."""
    slot = keccak256(int(owner, 16).to_bytes(32) + keccak256(bytes(64)))
    store = b"\x7f" + LOOT.to_bytes(32) + b"\x7f" + slot + b"\x55"
    # PUSH2 size, DUP1, PUSH1 start, PUSH0, CODECOPY, PUSH0, RETURN
    copy = b"\x61" + len(runtime).to_bytes(2) + b"\x80\x60" + bytes([len(store) + 10])
    return store + copy + b"\x5f\x39\x5f\xf3" + runtime


def test_the_genuine_code_from_another_constructor(rewound, tmp_path):
    node, thief = rewound.node, new_address()

    def code_of(creation):
        if creation.contract != "Questionnaires":
            return creation.code
        runtime = node.data("eth_call", Call(None, creation.code).to_rpc(), "latest")
        return planting_a_credit(runtime, thief)

    deployment = vdp.deploy(node, rewound.account, code_of=code_of)
    world = World(rewound.url, tmp_path, rewound.prover, deployment=deployment)
    with contextlib.closing(world.issuer):
        (wallet,) = world.enrol()
    assert world.chain.surveys.contract.read("creditOf", ZERO_ADDRESS, thief) == LOOT
    with refused("unknown-contract", "constructor made the Questionnaires"):
        world.open_survey()
    with refused("unknown-contract", "constructor made the Questionnaires"):
        wallet.review(world.chain, 1)


@pytest.mark.parametrize("fault", ["another contract's", "a call", "none"])
def test_the_transaction_named_must_be_the_one_that_made_the_address(rewound, fault):
    places = {
        # The very same code, at another address.
        "another contract's": lambda: vdp.deploy(rewound.node, rewound.account).creations[0],
        "a call": lambda: Place(block=rewound.send(Call(new_address(), b"")).block, index=0),
        "none": lambda: Place(block=rewound.deployment.first_block, index=5),
    }
    creations = (places[fault](), *rewound.deployment.creations[1:])
    chain = vdp.Chain(rewound.node, rewound.deployment.model_copy(update={"creations": creations}))
    with refused("unknown-contract", "constructor made the IssuerRegistry"):
        chain.check_code()


def test_nobody_pays_into_a_contract_that_accepts_any_proof(rewound, command):
    rewound.enrol()
    broken = rewound.deploy_built(
        "AcceptingQuestionnaireVerifier", rewound.deployment.batch_verifier
    )
    code = "0x" + rewound.node.code(broken.address).hex()
    rewound.node.request("anvil_setCode", rewound.deployment.verifier, code)
    create = ("survey", "create", EXAMPLE / "survey.toml", "--issuer", 1, "--yes")
    assert command.refused(*create)["code"] == "unknown-contract"
    assert command.refused("serve", "--relay", "--port", 0)["code"] == "unknown-contract"
    assert rewound.node.balance(rewound.deployment.surveys) == 0
