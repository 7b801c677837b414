"""The four guides, followed together: a chain with a public id, a key of its own, PostgreSQL."""

import contextlib
import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest

import vdp_chain as vdp
from tests.support.checks import eventually
from tests.support.guides import Reader, blocks
from tests.support.issuing import invitations_in, request_for
from tests.support.keys import key_of_other_powers
from tests.support.rosters import EXAMPLE_ROWS, csv_text, workbook
from tests.support.world import PASSPHRASE, REWARD
from tools.system_packages import find_postgresql
from vdp_chain.chain.devnet import free_port
from vdp_chain.demo.run import EXAMPLE

pytestmark = pytest.mark.slow

SEPOLIA = 11155111
#: Enough for wallets to accept the signed questions of the surveyor's guide.
PEOPLE = 300
ROLES = ("operator", "issuer", "surveyor", "holder")


@pytest.fixture
def node():
    with vdp.devnet() as devnet:
        running = vdp.Node(devnet.url)
        running.request("anvil_setChainId", SEPOLIA)
        running.url = devnet.url
        yield running


@pytest.fixture
def readers(node, postgresql, tmp_path):
    key, ports = key_of_other_powers(tmp_path / "final.zkey"), (free_port(), free_port())
    stand_ins = {
        "https://rpc.example.org": node.url,
        "https://vdp.example.org": f"http://127.0.0.1:{ports[0]}",
        "http://127.0.0.1:8000": f"http://127.0.0.1:{ports[0]}",
        "https://members.example.org": f"http://127.0.0.1:{ports[1]}",
        "--port 8000": f"--port {ports[0]} --batch-wait 0",
        "--port 8001": f"--port {ports[1]}",
        "postgresql://vdp@localhost/vdp": postgresql.new_database(),
        "KEY_HASH": vdp.read_key(key).sha256,
    }
    path = f"{find_postgresql()}{os.pathsep}{os.environ['PATH']}"
    with contextlib.ExitStack() as cleanup:

        def reader(role, folder=None):
            variables = {"VDP_PASSPHRASE": PASSPHRASE, "PATH": path}
            if role != "holder":
                account = vdp.account_from_key(os.urandom(32))
                node.request("anvil_setBalance", account.address, hex(10**20))
                variables["VDP_PRIVATE_KEY"] = account.key.hex()
                stand_ins[f"{role.upper()}_ADDRESS"] = account.address
            found = Reader(f"guides/{role}.md", tmp_path / (folder or role), stand_ins, **variables)
            cleanup.callback(found.stop_servers)
            return found

        yield *map(reader, ROLES), reader("holder", "by-post")


def test_every_command_in_the_guides(node, readers, tmp_path, monkeypatch):
    operator, issuer, surveyor, holder, by_post = readers
    shutil.copy(tmp_path / "final.zkey", operator.folder)
    operator.follow("Settings", "Deploy")
    for reader in readers[1:]:
        shutil.copy(operator.folder / "deployment.json", reader.folder)
    chain = vdp.Chain(node, vdp.Deployment.load(operator.folder / "deployment.json"))

    shutil.copy(EXAMPLE / "schema.toml", issuer.folder)
    (issuer.folder / "roster.csv").write_text(csv_text(EXAMPLE_ROWS[: PEOPLE + 1]))
    issuer.follow("Issuer's guide", "Register")
    operator.follow("Serve")
    issuer.follow("Invite", "Enrol over HTTP")
    (surveyor.folder / "survey.toml").write_text(
        surveyor.localised(blocks(surveyor.text, "toml")[0])
    )
    surveyor.follow("Surveyor's guide", "Find an issuer", "Write and plan the survey", "Open it")

    first, second, *others = invitations_in(issuer.folder / "invitations.csv")
    enrolled = holder.follow("Set up the command line", "Enrol", typing=first["link"])
    assert "to answer: vdp wallet answer 1" in enrolled
    by_post.follow("Set up the command line", "Enrol by file", typing=second["code"])
    shutil.copy(by_post.folder / "request.json", issuer.folder)
    issuer.follow("Enrol by file")
    shutil.copy(issuer.folder / "credentials/request.json", by_post.folder / "credential.json")
    by_post.follow("Import the reply")
    with contextlib.closing(vdp.Issuer(issuer.folder / "issuer-home", chain, PASSPHRASE)) as direct:
        direct.issue_all([request_for(direct, row["code"]) for row in others])
    assert f"{PEOPLE} credentials can answer" in issuer.follow("Publish")

    held = holder.follow("Trust the proving key", "Answer", typing="no\n")
    assert "The relayer holds your response" in held
    surveyor.follow("Extend it", "Close it")
    eventually(lambda: chain.surveys.state(1).responses)
    holder.follow("Budget and rewards", "On a new machine")
    reward = vdp.account_from_keystore(holder.folder / "reward.json", PASSPHRASE)
    assert node.balance(reward.address) == REWARD

    assert "passes every check" in surveyor.follow("Read the results")
    node.request("evm_increaseTime", 3601)
    node.request("evm_mine")
    surveyor.follow("Get the rest back")
    assert node.balance(chain.surveys.address) == 0

    workbook([*EXAMPLE_ROWS[:PEOPLE], EXAMPLE_ROWS[PEOPLE + 1]]).save(issuer.folder / "roster.xlsx")
    issuer.follow("Follow the roster", "Lost wallets and revocation")
    assert "no newer credential" in holder.follow("When your details change")
    issuer.stop_servers()
    issuer.follow("Back up")
    assert chain.issuer(1).crowd == PEOPLE - 1
    assert '"membership": "member"' in issuer.follow("Data protection")
    assert chain.issuer(1).crowd == PEOPLE - 2
    longer = (EXAMPLE / "schema.toml").read_text().replace('"Republican"', '"Republican", "Green"')
    (issuer.folder / "longer-schema.toml").write_text(longer)
    # This chain passes for a public one, but finalizes nothing while it is idle.
    clock = SimpleNamespace(sleep=lambda _: node.request("anvil_mine", hex(64)))
    monkeypatch.setattr("vdp_chain.issuer.extension.time", clock)
    assert "Issuer 2 succeeds issuer 1" in issuer.follow("Extend the schema")

    heir = vdp.account_from_key(os.urandom(32))
    node.request("anvil_setBalance", heir.address, hex(10**20))
    issuer.command.variables["VDP_PRIVATE_KEY"] = heir.key.hex()
    assert "Issuer 3 succeeds issuer 2" in issuer.follow("Change the publishing account")
    place = vdp.Issuer.prepare_move(issuer.folder / "new-home")
    monkeypatch.setitem(issuer.stand_ins, "PLACE", place)
    assert f"{PEOPLE - 2} credentials can answer" in issuer.follow("Move to another machine")

    def is_healthy():
        with contextlib.suppress(subprocess.CalledProcessError):
            return operator.follow("Watch")

    assert "vdp_" in eventually(is_healthy)
    operator.stop_servers()
    shutil.copy(tmp_path / "final.zkey", operator.folder / "final-2.zkey")
    operator.follow("Move to protocol 2")
    assert vdp.Deployment.load(operator.folder / "second.json").surveys in eventually(is_healthy)
    operator.stop_servers()
    operator.follow("Back up")
    assert "Indexed 1 survey and 1 response" in operator.follow("Rebuild the index")
    assert (operator.folder / "vdp.dump").stat().st_size > 0
    # These need a sealed survey, so tests/opening/test_sealed_audit.py follows them.
    surveyor.unread -= {"Read a sealed survey's results", "Reveal it"}
    # tests/support/trustees.py follows these, with the trustee's guide.
    surveyor.unread -= {"Propose a sealed survey", "Open a sealed survey"}
    unread = (operator.unread, issuer.unread, surveyor.unread, holder.unread & by_post.unread)
    assert unread == (set(),) * 4
