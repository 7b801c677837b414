"""Whatever goes wrong while a command sends, running it again finishes it and pays once."""

import itertools
import json
import signal
import threading
from datetime import UTC, datetime

import pytest

import vdp_chain as vdp
from tests.support.checks import eventually, refused
from tests.support.issuing import redeem
from tests.support.proxy import Failure, HangUp
from tests.support.world import PASSPHRASE, ROSTER, new_address
from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.sending import job
from vdp_chain.chain.sending.journal import digest_of
from vdp_chain.chain.sending.payer import send
from vdp_chain.chain.sending.transactions import Fees, broadcast, sign
from vdp_chain.cli.runtime.terminal import Terminal
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.protocol.values import ZERO_ADDRESS, keccak256

pytestmark = pytest.mark.slow

SEND, RECEIPT = "eth_sendRawTransaction", "eth_getTransactionReceipt"
CREATE = ("survey", "create", EXAMPLE / "survey.toml", "--issuer", 1, "--yes")
ESCROW = 12 * 10**17
WEEK = 7 * 86_400


@pytest.fixture(scope="module", autouse=True)
def wallets(shared_world):
    return shared_world.enrol(2)


@pytest.fixture
def command(command, rewound, proxy):
    command.variables["VDP_RPC_URL"] = proxy.url
    return command


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(job, "_OUTAGE_SECONDS", 0)
    monkeypatch.setattr(job, "_REFUSAL_SECONDS", 0)


def on(wanted, fault, times=None):
    calls = itertools.count()

    def faulty(method, params, forward):
        is_due = method == wanted and (times is None or next(calls) < times)
        return fault(forward) if is_due else forward()

    return faulty


def taken_but(outcome):
    def fault(forward):
        forward()
        return outcome()

    return fault


def hang_up(*_):
    raise HangUp


def dying_after(sends):
    """The node takes that many transactions, and is then out of reach."""
    taken = itertools.count(1)
    is_dead = False

    def fault(method, params, forward):
        nonlocal is_dead
        result = None if is_dead else forward()
        is_dead = is_dead or (method == SEND and next(taken) == sends)
        return hang_up() if is_dead else result

    return fault


def pruned(world):
    """As a node that keeps the state of its last 64 blocks."""
    oldest = world.node.block().number - 64

    def fault(method, params, forward):
        is_old = method == "eth_getTransactionCount" and params[1].startswith("0x")
        return Failure("missing trie node") if is_old and int(params[1], 16) < oldest else forward()

    return fault


def sent(proxy):
    """The hashes of the transactions that reached the proxy."""
    raws = dict.fromkeys(params[0] for method, params in proxy.requests if method == SEND)
    return ["0x" + keccak256(bytes.fromhex(raw[2:])).hex() for raw in raws]


def records(tmp_path):
    return list(tmp_path.rglob("sending/*.json"))


def assert_one_survey(world, tmp_path):
    assert (world.chain.surveys.count(), world.node.balance(world.deployment.surveys)) == (
        1,
        ESCROW,
    )
    assert records(tmp_path) == []


def cut_short(command, proxy, *arguments, sends=1):
    proxy.requests.clear()
    proxy.fault = dying_after(sends)
    error = command.refused(*arguments)
    proxy.fault = None
    assert (error["code"], sent(proxy)[-1] in error["message"]) == ("transaction-pending", True)
    node = vdp.Node(proxy.url)
    # Anvil mines after it has answered, and a test may move the clock next.
    if node.request("anvil_getAutomine"):
        eventually(lambda: node.request(RECEIPT, sent(proxy)[-1]))
    return sent(proxy)[-1]


def refused_by_the_node(command, proxy):
    proxy.fault = on(SEND, lambda _: Failure("txpool is full"))
    error = command.refused(*CREATE)
    proxy.fault = None
    assert "txpool is full" in error["message"] and sent(proxy)[-1] in error["message"]
    return next(params[0] for method, params in proxy.requests if method == SEND)


PASSING_FAULTS = {
    "a 502 on the receipt": (RECEIPT, lambda _: Failure("Bad Gateway", status=502)),
    "indexing": (RECEIPT, lambda _: Failure("transaction indexing is in progress")),
    "a lost reply": (SEND, taken_but(hang_up)),
    "a lost request": (SEND, hang_up),
    "a 502 after it was taken": (SEND, taken_but(lambda: Failure("Bad Gateway", status=502))),
    "a gateway's own retry": (SEND, taken_but(lambda: Failure("nonce too low"))),
    "words that mislead": (SEND, lambda _: Failure("already known")),
    "taken and then dropped": (SEND, lambda _: "0x" + "00" * 32),
}


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_one_run_opens_one_survey_through_a_passing_fault(rewound, proxy, command, tmp_path, fault):
    proxy.fault = on(*PASSING_FAULTS[fault], times=1)
    opened = command.ok(*CREATE)
    assert (opened["survey"], [opened["transaction"]]) == (1, sent(proxy))
    assert_one_survey(rewound, tmp_path)


def test_a_second_run_finishes_the_first_even_days_later(
    rewound, proxy, command, tmp_path, impatient
):
    transaction = cut_short(command, proxy, *CREATE)
    rewound.pass_time(2 * 86_400)
    rewound.mine(100)
    opened = command.ok(*CREATE)
    assert (opened["survey"], opened["transaction"]) == (1, transaction)
    assert opened["closes_at"] == rewound.chain.surveys.state(1).closes_at
    assert "escrows nothing twice" in opened["warnings"][-1]
    assert_one_survey(rewound, tmp_path)
    # Once its result was given, the same command means another survey.
    assert command.ok(*CREATE)["survey"] == 2


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_a_run_that_is_stopped_while_it_waits(rewound, proxy, command, tmp_path, stop):
    rewound.node.request("evm_setAutomine", False)
    with command.spawn(*CREATE) as process:
        eventually(lambda: rewound.node.nonce(rewound.account.address, "pending") > rewound.nonce())
        process.send_signal(stop)
        _, said = process.communicate()
    (transaction,) = sent(proxy)
    assert stop == signal.SIGKILL or f"Transaction {transaction} was sent" in said
    assert records(tmp_path)[0].stat().st_mode & 0o777 == 0o600

    polls = itertools.count()
    proxy.fault = on(RECEIPT, lambda forward: (next(polls) == 3 and rewound.mine()) or forward())
    assert command.ok(*CREATE)["transaction"] == transaction
    rewound.mine()
    assert_one_survey(rewound, tmp_path)


def test_a_run_that_is_stopped_just_before_it_reports(rewound, command, tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Terminal, "result", interrupted)
        assert command(*CREATE).status == 130
    assert command.ok(*CREATE)["survey"] == 1
    assert_one_survey(rewound, tmp_path)


@pytest.mark.parametrize("turns_up", ["before the second run's", "after it"])
def test_a_refused_transaction_that_turns_up_after_all(
    rewound, proxy, command, tmp_path, impatient, monkeypatch, turns_up
):
    first = refused_by_the_node(command, proxy)
    monkeypatch.undo()
    rewound.pass_time(60)

    def overtaken(forward):
        rewound.node.request("eth_sendRawTransactionSync", first)
        return forward()

    if turns_up == "after it":
        opened = command.ok(*CREATE)
        with refused("node-error", "nonce"):
            rewound.node.request(SEND, first)
    else:
        proxy.fault = on(SEND, overtaken, times=1)
        opened = command.ok(*CREATE)
    assert opened["transaction"] == sent(proxy)[turns_up == "after it"]
    assert len(sent(proxy)) == 2
    assert_one_survey(rewound, tmp_path)


@pytest.mark.parametrize(("blocks_since", "is_archive"), [(1, False), (200, False), (200, True)])
def test_another_transaction_took_the_nonce(
    rewound, proxy, command, tmp_path, impatient, blocks_since, is_archive
):
    refused_by_the_node(command, proxy)
    rewound.send(Call(new_address(), b""))
    rewound.mine(blocks_since)
    proxy.fault = None if is_archive else pruned(rewound)
    assert command.ok(*CREATE)["transaction"] == sent(proxy)[1]
    assert_one_survey(rewound, tmp_path)


@pytest.mark.parametrize("is_archive", [True, False])
def test_a_missing_receipt_is_never_taken_to_say_no(
    rewound, proxy, command, tmp_path, impatient, is_archive
):
    transaction = cut_short(command, proxy, *CREATE)
    rewound.mine(200)
    state = pruned(rewound) if not is_archive else on(None, None)
    proxy.fault = lambda method, *rest: None if method == RECEIPT else state(method, *rest)
    error = command.refused(*CREATE)
    assert (error["code"], transaction in error["message"]) == ("transaction-untraceable", True)
    assert "was mined in block" in error["message"]
    proxy.fault = state
    assert command.ok(*CREATE)["transaction"] == transaction
    assert_one_survey(rewound, tmp_path)


def test_a_survey_that_has_ended_since_is_still_reported(
    rewound, proxy, command, tmp_path, impatient
):
    closes = datetime.fromtimestamp(rewound.node.now() + WEEK, UTC).isoformat()
    (file := tmp_path / "survey.toml").write_text(CREATE[2].read_text().replace('"7d"', closes))
    cut_short(command, proxy, "survey", "create", file, *CREATE[3:])
    rewound.pass_time(2 * WEEK)
    assert command.ok("survey", "create", file, *CREATE[3:])["survey"] == 1
    assert command.refused("survey", "create", file, *CREATE[3:])["code"] == "invalid-survey"


def test_a_second_run_while_the_first_still_waits(rewound, command, tmp_path):
    rewound.node.request("evm_setAutomine", False)
    with command.spawn(*CREATE, "--json") as first:
        eventually(lambda: rewound.node.nonce(rewound.account.address, "pending") > rewound.nonce())
        with command.spawn(*CREATE, "--json") as second:
            assert any("Waiting for another command" in line for line in second.stderr)
            eventually(lambda: rewound.mine() or second.poll() is not None)
            assert [json.load(each.stdout)["survey"] for each in (first, second)] == [1, 1]
    assert_one_survey(rewound, tmp_path)


def test_a_second_run_outbids_a_transaction_that_is_too_cheap(
    rewound, proxy, command, tmp_path, impatient
):
    rewound.node.request("evm_setAutomine", False)
    first = cut_short(command, proxy, *CREATE)

    # Anvil drops a transaction that the base fee has passed, where other nodes hold on to it.
    def dearer(method, params, forward):
        answer = forward()
        if method == SEND:
            rewound.mine()
        is_block = method == "eth_getBlockByNumber"
        return {**answer, "baseFeePerGas": hex(500 * 10**9)} if is_block else answer

    proxy.fault = dearer
    assert command.ok(*CREATE)["transaction"] == sent(proxy)[1] != first
    assert_one_survey(rewound, tmp_path)


def test_a_run_that_waited_never_signs_from_what_it_saw_before(rewound, tmp_path):
    account, call = rewound.funded_account(), Call(new_address(), b"", 1)
    first, second = (vdp.Payer(account, tmp_path) for _ in range(2))

    def pay_twice(payer, *, stop=False):
        with payer.job(rewound.node, "pair") as job:
            job.send_once(call)
            if stop:
                raise KeyboardInterrupt
            job.send_once(Call(call.to, b"", 2))

    with pytest.raises(KeyboardInterrupt):
        pay_twice(first, stop=True)
    assert second.unfinished(rewound.node, "pair")
    pay_twice(first)
    with refused("finished-elsewhere"):
        pay_twice(second)
    assert rewound.node.balance(call.to) == 3


def test_a_job_that_another_run_reported_isnt_taken_for_a_later_one(rewound, tmp_path):
    account, call = rewound.funded_account(), Call(new_address(), b"", 1)
    first, second = (vdp.Payer(account, tmp_path) for _ in range(2))
    with pytest.raises(KeyboardInterrupt), first.until_reported():
        send(rewound.node, first, call)
        raise KeyboardInterrupt
    assert second.unfinished(rewound.node, "call", digest_of(call))
    send(rewound.node, first, call)
    assert not second.unfinished(rewound.node, "call", digest_of(call))
    send(rewound.node, second, call)
    assert rewound.node.balance(call.to) == 2


def test_a_job_that_this_program_is_running_isnt_unfinished(rewound, tmp_path):
    first, second = (vdp.Payer(rewound.account, tmp_path) for _ in range(2))
    with first.job(rewound.node, "pay") as job:
        job.send(Call(new_address(), b"", 1))
        assert second.unfinished(rewound.node, "pay") == []


def test_an_error_that_is_caught_before_the_report_keeps_the_record(
    rewound, proxy, tmp_path, impatient
):
    payer, call = vdp.Payer(rewound.funded_account(), tmp_path), Call(new_address(), b"", 1)
    proxy.fault = dying_after(1)
    with payer.until_reported(), refused("transaction-pending"):
        send(vdp.Node(proxy.url), payer, call)
    send(rewound.node, payer, call)
    assert rewound.node.balance(call.to) == 1


def test_the_same_call_twice_before_one_report_is_made_twice(rewound, tmp_path):
    payer, call = vdp.Payer(rewound.funded_account(), tmp_path), Call(new_address(), b"", 1)
    with payer.until_reported():
        send(rewound.node, payer, call)
        send(rewound.node, payer, call)
    assert (rewound.node.balance(call.to), list(tmp_path.glob("sending/*.json"))) == (2, [])


def test_a_displacement_that_a_reorg_undoes(rewound, proxy, monkeypatch):
    monkeypatch.setattr(vdp.Node, "is_local", False)
    account, call, polls = rewound.funded_account(), Call(new_address(), b"", 1), itertools.count()
    theirs = sign(account, 31337, Call(new_address(), b""), 0, 21_000, Fees(10**12, 10**9))
    before = rewound.snapshot()

    def racing(method, params, forward):
        if method == SEND and next(sends) == 0:
            rewound.node.request("eth_sendRawTransactionSync", "0x" + theirs.raw.hex())
        if method == RECEIPT and next(polls) == 4:
            assert len(sent(proxy)) == 1
            rewound.revert(before)
        return forward()

    sends, proxy.fault = itertools.count(), racing
    receipt = send(vdp.Node(proxy.url), account, call)
    assert ([receipt.transaction], rewound.node.balance(call.to)) == (sent(proxy), 1)
    assert next(polls) > 4


def test_a_stale_nonce_from_a_node_that_lags(rewound, proxy):
    account, call = rewound.funded_account(), Call(new_address(), b"", 1)
    send(rewound.node, account, Call(new_address(), b""))
    rewound.mine(3)
    proxy.fault = on("eth_getTransactionCount", lambda _: "0x0", times=1)
    send(vdp.Node(proxy.url), account, call)
    assert (rewound.node.balance(call.to), rewound.nonce(account)) == (1, 2)


def test_deploy_through_a_reorg(rewound):
    before, nonce, asked = rewound.snapshot(), rewound.nonce(), itertools.count()

    def code_of(creation):
        if rewound.nonce() == nonce + 2 and next(asked) == 0:
            rewound.revert(before)
            rewound.mine(5)
        return creation.code

    deployment = vdp.deploy(rewound.node, rewound.account, code_of=code_of)
    assert next(asked) > 0
    vdp.Chain(rewound.node, deployment).check_code()


def test_no_new_transaction_goes_below_a_kept_nonce(rewound, proxy, command, tmp_path, impatient):
    before = rewound.snapshot()
    rewound.send(Call(new_address(), b""))
    refused_by_the_node(command, proxy)
    rewound.revert(before)
    assert "lacks the transactions" in command.refused(*CREATE)["message"]
    rewound.send(Call(new_address(), b""))
    command.ok(*CREATE)
    assert_one_survey(rewound, tmp_path)


def test_a_different_survey_is_warned_of_the_one_that_may_be_open(
    proxy, command, tmp_path, impatient
):
    transaction = cut_short(command, proxy, *CREATE)
    (other := tmp_path / "other.toml").write_text(CREATE[2].read_text().replace("1996", "2000"))
    assert transaction in command("survey", "create", other, "--issuer", 1).err
    assert command.ok("survey", "create", other, *CREATE[3:])["survey"] == 2
    assert command.ok(*CREATE)["survey"] == 1


def test_a_damaged_record_stops_the_command(rewound, proxy, command, tmp_path, impatient):
    cut_short(command, proxy, *CREATE)
    (record,) = records(tmp_path)
    record.write_bytes(record.read_bytes()[:100])
    assert str(record) in command.refused(*CREATE)["message"]
    assert rewound.chain.surveys.count() == 1


def test_a_home_that_cant_be_written_promises_no_safe_second_run(
    proxy, command, tmp_path, impatient
):
    (tmp_path / "file").touch()
    proxy.fault = dying_after(1)
    said = command(*CREATE, "--home", tmp_path / "file/home").err
    assert (sent(proxy)[0] in said, "could pay twice" in said, "pays nothing twice" in said) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize("sends", [1, 2])
def test_a_token_survey_is_funded_once(rewound, proxy, command, tmp_path, impatient, sends):
    token = rewound.deploy_built("TestToken")
    # Just enough, so that a second run can't take the first one's escrow for a lack of funds.
    rewound.send(token.call("mint", rewound.account.address, 1000 * 10**6))
    text = CREATE[2].read_text().replace("0.001 ether", "1").replace("0.0002 ether", "0")
    (file := tmp_path / "survey.toml").write_text(f'token = "{token.address}"\n{text}')
    create, nonce = ("survey", "create", file, *CREATE[3:]), rewound.nonce()
    cut_short(command, proxy, *create, sends=sends)
    assert (command.ok(*create)["survey"], rewound.nonce(), records(tmp_path)) == (1, nonce + 2, [])

    rewound.pass_time(WEEK)

    def broken_by_the_refund(method, params, forward):
        is_refunded = method == "eth_call" and rewound.chain.surveys.state(1).refunded
        is_token = is_refunded and params[0].get("to") == token.address
        return Failure("an error in nobody's words") if is_token else forward()

    proxy.fault = broken_by_the_refund
    assert "Refunded 1,000 TUSD" in command("survey", "refund", 1).out


@pytest.mark.parametrize("sends", [1, 3, 4])
def test_deploy_carries_on_from_where_it_was(rewound, proxy, command, tmp_path, impatient, sends):
    path, nonce = tmp_path / "new.json", rewound.nonce()
    cut_short(command, proxy, "deploy", "--deployment", path, sends=sends)
    assert not path.exists()
    command.ok("deploy", "--deployment", path)
    assert (rewound.nonce(), records(tmp_path)) == (nonce + 4, [])
    vdp.Chain(rewound.node, vdp.Deployment.load(path)).check_code()


def test_every_other_command_that_sends(rewound, wallets, proxy, command, tmp_path, impatient):
    def sends_once(*arguments):
        nonce = rewound.nonce()
        transaction = cut_short(command, proxy, *arguments)
        done = command.ok(*arguments)
        assert (rewound.nonce(), records(tmp_path)) == (nonce + 1, [])
        assert done.get("transactions", [done.get("transaction", transaction)]) == [transaction]
        return done

    assert sends_once("issuer", "init", EXAMPLE / "schema.toml")["issuer"] == 2
    issuer = vdp.Issuer(tmp_path / "home", rewound.chain, PASSPHRASE)
    redeem(issuer, issuer.invite(ROSTER[:2]))
    issuer.close()
    assert sends_once("issuer", "publish")["added"] == 2
    sends_once("issuer", "nominate", rewound.account.address)
    sends_once("issuer", "accept", 2)

    survey, recipient = rewound.open_survey(), rewound.deploy_built("Recipient")
    rewound.send(recipient.call("setManner", 1))
    rewound.answer(wallets[0], survey, to=recipient.address).save(tmp_path / "response.json")
    assert sends_once("submit", tmp_path / "response.json")["accepted"] == 1
    rewound.send(recipient.call("setManner", 0))
    assert sends_once("withdraw", "--for", recipient.address)["amount"] == str(10**15)
    assert rewound.chain.surveys.credit(ZERO_ADDRESS, recipient.address) == 0

    direct = ("wallet", "answer", survey, "--direct", "--yes", "--home", wallets[1].home)
    direct += ("--min-crowd", 1, "--accept", "eligibility")
    assert sends_once(*direct)["status"] == "counted"
    assert list(wallets[1].home.glob("sending/*.json")) == []

    sends_once("survey", "extend", survey, "--closes", "9d", "--max-responses", 1002, "--yes")
    sends_once("survey", "close", survey)
    rewound.pass_time(3600)
    assert sends_once("survey", "refund", survey)["amount"] == str(ESCROW)


def test_an_old_record_doesnt_stand_in_for_a_new_nomination(rewound, proxy, command, impatient):
    nominate = ("issuer", "nominate", first := new_address(), "--home", rewound.issuer_home)
    cut_short(command, proxy, *nominate)
    vdp.nominate_publisher(rewound.chain, rewound.account, 1, new_address())
    command.ok(*nominate)
    assert rewound.chain.registry.state(1).nominee == first


def test_a_program_with_no_home_finishes_its_own_first_call(rewound, proxy, impatient):
    node, call = vdp.Node(proxy.url), Call(new_address(), b"", 1)
    proxy.fault = dying_after(1)
    with refused("transaction-pending"):
        send(node, rewound.account, call)
    proxy.fault = None
    assert [send(node, rewound.account, call).transaction] == sent(proxy)
    assert rewound.node.balance(call.to) == 1


def test_a_restarted_local_chain_knows_nothing_of_the_old_ones_records(
    proxy, command, tmp_path, impatient
):
    deploy = ("deploy", "--deployment", tmp_path / "new.json")
    del command.variables["VDP_PRIVATE_KEY"]
    cut_short(command, proxy, *deploy, sends=2)
    with vdp.devnet() as fresh:
        node = vdp.Node(fresh.url)
        command.ok(*deploy, VDP_RPC_URL=fresh.url)
        assert node.nonce(vdp.development_account(node).address) == 4


def test_it_waits_out_a_strangers_transaction_with_its_nonce(rewound, proxy):
    account, call, node = rewound.funded_account(), Call(new_address(), b"", 1), rewound.node
    theirs = sign(account, node.chain_id, Call(new_address(), b""), 0, 21_000, Fees(10**12, 10**11))
    node.request("evm_setAutomine", False)
    proxy.fault = on(SEND, lambda forward: broadcast(node, theirs) or forward(), times=1)
    sender = threading.Thread(target=send, args=(vdp.Node(proxy.url), account, call))
    sender.start()
    eventually(lambda: [method for method, _ in proxy.requests].count(RECEIPT) > 3)
    assert len(sent(proxy)) == 1
    eventually(lambda: rewound.mine() or not sender.is_alive())
    assert (node.balance(call.to), rewound.nonce(account)) == (1, 2)
