"""What real nodes and providers do that anvil doesn't, played by a proxy."""

import contextlib
import itertools

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.proxy import Failure
from tests.support.world import new_address
from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.sending import job
from vdp_chain.chain.sending.payer import send
from vdp_chain.chain.sending.transactions import market_fees
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.proving.keys import development_key

pytestmark = pytest.mark.slow

GWEI = 10**9
SEND, BLOCK = "eth_sendRawTransaction", "eth_getBlockByNumber"
TRANSACTION = "eth_getTransactionByBlockNumberAndIndex"
CREATE = ("survey", "create", EXAMPLE / "survey.toml", "--issuer", 1, "--yes")
PRUNED = Failure("pruned history unavailable", 4444)
UNKNOWN = Failure("the method does not exist", -32601)


@pytest.fixture(scope="module", autouse=True)
def published(shared_world):
    shared_world.enrol()


@pytest.fixture
def command(command, rewound, proxy):
    command.variables["VDP_RPC_URL"] = proxy.url
    return command


def saying(replies):
    return lambda method, _, forward: replies[method] if method in replies else forward()


def is_old_block(method, params):
    return method == BLOCK and params[0].startswith("0x") and params[0] != "0x0"


@pytest.mark.parametrize(
    ("transaction", "block"),
    [
        (None, lambda whole: whole),
        (None, lambda whole: whole | {"transactions": []}),
        (None, lambda _: None),
        (PRUNED, lambda _: PRUNED),
    ],
    ids=["no transaction", "only headers", "no block", "an error"],
)
def test_a_node_without_old_transactions_is_blamed(proxy, command, transaction, block):
    def fault(method, params, forward):
        if method == TRANSACTION:
            return transaction
        return block(forward()) if is_old_block(method, params) else forward()

    proxy.fault = fault
    error = command.refused(*CREATE)
    assert error["code"] == "missing-history"
    assert error["message"].endswith("This node lacks the history; use another.")


def test_false_code_is_still_named_by_a_node_without_history(rewound, proxy, command):
    rewound.node.request("anvil_setCode", rewound.deployment.verifier, "0x00")
    proxy.fault = saying({TRANSACTION: None})
    assert command.refused(*CREATE)["code"] == "unknown-contract"


def test_a_pruned_block_never_lets_a_command_pay_again(rewound, proxy, monkeypatch):
    node, call = vdp.Node(proxy.url), Call(new_address(), b"", 1)
    monkeypatch.setattr(job, "_OUTAGE_SECONDS", 0)
    proxy.fault = saying({"eth_getTransactionReceipt": UNKNOWN})
    with refused("transaction-pending"):
        send(node, rewound.account, call)
    rewound.mine(100)
    no_receipt = saying({"eth_getTransactionReceipt": None})
    proxy.fault = lambda *asked: None if is_old_block(*asked[:2]) else no_receipt(*asked)
    with refused("transaction-untraceable", "lacks the history"):
        send(node, rewound.account, call)
    assert rewound.node.balance(call.to) == 1


def test_a_server_tells_browsers_that_its_node_has_pruned(rewound, proxy, tmp_path):
    chain = vdp.Chain(vdp.Node(proxy.url), rewound.deployment)
    asked = {"id": 1, "method": "eth_getBlockByNumber", "params": ["0x1", False]}
    proxy.fault = saying({asked["method"]: PRUNED})
    with (
        contextlib.closing(vdp.Index.in_home(tmp_path, chain)) as index,
        vdp.serving(
            vdp.Services(chain, index, key=development_key(chain.version.circuit))
        ) as server,
        refused("missing-history"),
    ):
        vdp.Node(f"{server.url}/wallet/rpc").request(asked["method"], *asked["params"])


@pytest.mark.parametrize(
    ("history", "price", "tip"),
    [
        (
            {"reward": [["0x0"], [hex(25 * GWEI)], ["0x0"], [hex(90 * GWEI)], [hex(25 * GWEI)]]},
            0,
            25,
        ),
        ({"reward": [["0x0"]]}, 30, 25),
        (UNKNOWN, 30, 25),
        ({"reward": [[hex(10**6 * GWEI)]]}, 0, 100),
        ({}, 5, 1),
    ],
    ids=["busy blocks", "empty blocks", "no history", "an absurd tip", "nothing to go by"],
)
def test_the_tip_where_the_node_suggests_none(rewound, proxy, history, price, tip):
    head = rewound.node.request(BLOCK, "latest", False) | {"baseFeePerGas": hex(5 * GWEI)}
    replies = {"eth_feeHistory": history, "eth_gasPrice": hex(price * GWEI), BLOCK: head}
    proxy.fault = saying(replies | {"eth_maxPriorityFeePerGas": UNKNOWN})
    assert market_fees(vdp.Node(proxy.url)).tip == tip * GWEI


def test_the_tip_follows_a_real_nodes_fee_history(rewound, proxy):
    proxy.fault = saying({"eth_maxPriorityFeePerGas": hex(25 * GWEI)})
    rewound.mine(20)
    send(vdp.Node(proxy.url), rewound.account, Call(new_address(), b""))
    proxy.fault = saying({"eth_maxPriorityFeePerGas": UNKNOWN})
    assert market_fees(vdp.Node(proxy.url)).tip == 25 * GWEI


@pytest.mark.parametrize(("prefix", "status"), [("Reverted ", 200), ("", 400), ("Reverted ", 503)])
def test_a_revert_gives_its_reason_however_it_is_wrapped(proxy, command, prefix, status):
    def rewrapped(method, params, forward):
        if isinstance(found := forward(), Failure):
            found.message, found.status, found.data = (
                "VM execution error",
                status,
                prefix + found.data,
            )
        return found

    proxy.fault = rewrapped
    assert command.refused("withdraw")["code"] == "no-credit"


def test_a_command_says_what_its_transaction_waits_for(
    rewound, proxy, command, monkeypatch, caplog
):
    monkeypatch.setattr(job, "_QUIET_SECONDS", 0)
    rewound.node.request("evm_setAutomine", False)
    looks = itertools.count()

    def spike(method, params, forward):
        is_sent = any(method == SEND for method, _ in proxy.requests)
        if method != BLOCK or not is_sent or (look := next(looks)) > 5:
            return forward()
        if look == 5:
            rewound.mine()
        return forward() | ({"baseFeePerGas": hex(500 * GWEI)} if look < 3 else {})

    proxy.fault = spike
    sent = f"Transaction {command.ok(*CREATE)['transaction']} was sent, and waits for "
    first, second = (each.removeprefix(sent) for each in caplog.messages[:2])
    assert first.startswith("the base fee to fall to the ")
    assert second.startswith("a block to take it")


def test_a_user_sees_that_in_the_terminal(rewound, command):
    rewound.node.request("evm_setAutomine", False)
    with command.spawn(*CREATE) as process:
        said = next(line for line in process.stderr if "waits for" in line)
        rewound.mine()
        assert process.wait() == 0
    (transaction,) = rewound.node.request(BLOCK, "latest", False)["transactions"]
    assert transaction in said


def test_deploy_sends_nothing_unless_it_can_pay_for_all(rewound):
    account = rewound.funded_account()
    rewound.node.request("anvil_setBalance", account.address, hex(4 * 10**6 * GWEI))
    with refused("insufficient-funds"):
        vdp.deploy(rewound.node, account)
    assert rewound.nonce(account) == 0
