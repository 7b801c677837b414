"""What changes where new state is dear, and a transaction may ask for more than 2²⁴ gas."""

import itertools

import pytest

import vdp_chain as vdp
from tests.support.checks import eventually, refused
from tests.support.health import FORTY_EIGHT
from tests.support.world import EXAMPLE_SURVEY, REWARD, World, new_address
from tools.other_nodes import amsterdam
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import Proof, Response
from vdp_chain.protocol.relaying.prices import GAS_CAP
from vdp_chain.protocol.values import ZERO_ADDRESS
from vdp_chain.proving.groth16 import VerifyingKey

pytestmark = pytest.mark.slow

#: PUSH1 1, PUSH0, SSTORE: on its first payment it stores a new word.
STORES_A_WORD = bytes.fromhex("60015f55")

_nullifiers = itertools.count(1)


@pytest.fixture(scope="module")
def shared_world(tmp_path_factory, prover):
    with amsterdam() as running:
        world = World(running.url, tmp_path_factory.mktemp("world"), prover)
        world.enrol()
        world.chain.check_code()
        # The stand-in will take the batch verifier's place, so it needs another to imitate.
        imitated = world.deploy_built("QuestionnaireBatchVerifier", world.chain.verifying_key.words)
        broken = world.deploy_built("AcceptingQuestionnaireVerifier", imitated.address)
        world.accepting_code = world.node.code(broken.address)
        yield world
        world.issuer.close()


@pytest.fixture
def amsterdams(shared_world):
    snapshot = shared_world.snapshot()
    yield shared_world
    shared_world.revert(snapshot)


@pytest.fixture
def unproved(amsterdams, monkeypatch):
    """Opens a survey, and gives a response for each recipient. Only the proofs are left out."""
    monkeypatch.setattr(VerifyingKey, "accepts", lambda *_: True)

    def make(recipients, **changes):
        world = amsterdams
        survey, encoding = world.open_survey(**changes), world.chain.version.encoding
        set_code(world, world.deployment.batch_verifier, world.accepting_code)
        inputs = world.chain.surveys.state(survey).inputs
        return [
            Response(
                protocol=encoding.protocol,
                survey=survey,
                recipient=recipient,
                relayer=ZERO_ADDRESS,
                proof=Proof.from_words([1] * 8),
                publicSignals=encoding.public_signals(
                    inputs,
                    Payees(recipient, ZERO_ADDRESS),
                    next(_nullifiers),
                    bytes(encoding.codec.answer_slots),
                ),
            )
            for recipient in recipients
        ]

    return make


def set_code(world, address, code):
    world.node.request("hardhat_setCode", address, "0x" + code.hex())


def relay(world, responses, folder, url=None):
    """The transactions that counted them."""
    chain = vdp.Chain(vdp.Node(url or world.url), world.deployment)
    relayer = vdp.Relayer.in_home(folder, chain, world.account, vdp.RelayPolicy(wait=0))
    try:
        for response in responses:
            relayer.accept(response)
        eventually(lambda: not relayer.step() and relayer.totals()["confirmed"] == len(responses))
        return {relayer.ticket(each.nullifier).transaction for each in responses}
    finally:
        relayer.close()


def gas_limit(world, transaction):
    return int(world.node.request("eth_getTransactionByHash", transaction)["gas"], 16)


def test_a_creation_takes_the_gas_that_the_node_asks(amsterdams):
    block = amsterdams.deployment.creations[-1].block
    used = amsterdams.node.request("eth_getBlockByNumber", hex(block), False)["gasUsed"]
    assert int(used, 16) > 2 * GAS_CAP


def test_a_node_that_wont_simulate_the_last_creation(amsterdams, proxy):
    def capped(method, params, forward):
        if method not in {"eth_call", "eth_estimateGas"}:
            return forward()
        return forward([params[0] | {"gas": hex(25 * 10**6)}, *params[1:]])

    proxy.fault, node, nonce = capped, vdp.Node(proxy.url), amsterdams.nonce()
    with refused("over-gas-cap", "Creating Questionnaires .* sent nothing"):
        vdp.deploy(node, amsterdams.account)
    assert amsterdams.nonce() == nonce

    # A wallet can still check the contracts, by the transactions that made them.
    vdp.Chain(node, amsterdams.deployment).check_code()
    creations = amsterdams.deployment.creations
    false = amsterdams.deployment.model_copy(update={"creations": (*creations[:3], creations[0])})
    with refused("unknown-contract", "constructor made the Questionnaires"):
        vdp.Chain(node, false).check_code()


def test_a_full_batch_of_52_answers_goes_in_two_halves(amsterdams, unproved, tmp_path):
    questions = [*EXAMPLE_SURVEY.questions, *FORTY_EIGHT]
    responses = unproved([new_address() for _ in range(64)], questions=questions)
    transactions = relay(amsterdams, responses, tmp_path)
    assert [gas_limit(amsterdams, each) for each in transactions] == [GAS_CAP, GAS_CAP]
    assert {amsterdams.node.balance(each.recipient) for each in responses} == {REWARD}


def test_a_token_reaches_a_new_holder_within_the_contracts_cap(amsterdams, unproved):
    token, holder = amsterdams.deploy_built("TestToken"), new_address()
    amsterdams.send(token.call("mint", amsterdams.account.address, 10**12))
    amsterdams.submit(*unproved([holder], token=token.address, reward="1", relayer_fee="0"))
    assert token.read("balanceOf", holder) == 10**6


def test_a_recipient_that_stores_a_word_is_credited_and_can_withdraw(amsterdams, unproved):
    set_code(amsterdams, recipient := new_address(), STORES_A_WORD)
    amsterdams.submit(*unproved([recipient]))
    assert amsterdams.chain.surveys.credit(ZERO_ADDRESS, recipient) == REWARD
    vdp.withdraw(amsterdams.chain, amsterdams.account, owner=recipient)
    assert amsterdams.node.balance(recipient) == REWARD


def test_a_recipient_cant_spend_the_senders_gas_on_state(amsterdams, unproved):
    # PUSH2 20,000, PUSH0, RETURN is the code of a creation that leaves 20,000 bytes behind.
    set_code(amsterdams, greedy := new_address(), bytes.fromhex("64614e205ff35f526005601b5ff0"))
    (response,) = unproved([greedy])
    call = amsterdams.chain.surveys.submit([response])
    assert amsterdams.node.number("eth_estimateGas", call.to_rpc()) > 30 * 10**6
    assert amsterdams.submit(response).gas_used < 2 * 10**6


def test_recipients_that_turn_greedy_after_the_simulation(amsterdams, unproved, proxy, tmp_path):
    recipients, nonce = [new_address() for _ in range(16)], amsterdams.nonce
    for each in recipients:
        set_code(amsterdams, each, b"\x00")

    def turning(method, params, forward):
        for each in recipients if method == "eth_sendRawTransaction" else ():
            set_code(amsterdams, each, b"\xfe")
        return forward()

    responses = unproved(recipients)
    proxy.fault, before = turning, nonce()
    relay(amsterdams, responses, tmp_path, proxy.url)
    assert nonce() == before + 1
    assert {amsterdams.chain.surveys.credit(ZERO_ADDRESS, each) for each in recipients} == {REWARD}
