"""A deployment with a key of its own: who proves with it, and what they check first."""

import contextlib
import shutil

import pytest
import requests

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.command import Command
from tests.support.keys import another_key, key_of_other_powers
from tests.support.world import PASSPHRASE, REWARD, World
from vdp_chain.chain.deployment.key_trust import trust_in
from vdp_chain.chain.devnet import free_port
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.proving import download
from vdp_chain.proving.circuits import CIRCUIT_2
from vdp_chain.proving.keys import development_key

pytestmark = pytest.mark.slow

REVIEW = ("wallet", "review", 1, "--min-crowd", 1)


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return another_key(tmp_path_factory.mktemp("key") / "final.zkey")


@pytest.fixture(scope="module")
def shared_world(tmp_path_factory, key):
    """Deployed by the command for `key`, with a server that offers it, and an open survey."""
    folder, port = tmp_path_factory.mktemp("world"), free_port()
    with vdp.devnet() as devnet:
        operator = Command(
            VDP_RPC_URL=devnet.url, VDP_HOME=folder, VDP_DEPLOYMENT=folder / "made.json"
        )
        operator.ok("deploy", "--key", key, "--key-url", f"http://127.0.0.1:{port}")
        deployment = vdp.Deployment.load(folder / "made.json")
        served = vdp.Chain(vdp.Node(devnet.url), deployment).trusted_key(folder)
        world = World(devnet.url, folder, vdp.Prover(served), deployment=deployment)
        world.surveyor = vdp.Surveyor(vdp.Chain(world.node, deployment, home=folder), world.account)
        world.wallets = world.enrol(3)
        world.open_survey()
        with (
            contextlib.closing(world.issuer),
            contextlib.closing(vdp.Index.in_home(folder, world.chain)) as index,
            vdp.serving(vdp.Services(world.chain, index, key=served), port=port),
        ):
            yield world


@pytest.fixture
def holder(shared_world, command, tmp_path):
    """The command, in a copy of an enrolled wallet's home."""
    shutil.copytree(shared_world.wallets[0].home, tmp_path / "home")
    return command


def test_a_hash_in_the_deployment_file_is_no_pin(shared_world, holder, tmp_path):
    answer = (
        "wallet",
        "answer",
        1,
        "--min-crowd",
        1,
        "--accept",
        "eligibility",
        "--yes",
        "--direct",
    )
    assert holder.refused(*answer)["code"] == "untrusted-key"
    holder.ok("keys", "download", "--out", tmp_path / "fetched.zkey")
    assert holder.refused(*answer)["code"] == "untrusted-key"
    assert holder.ok("wallet", "status")["answers"] == []

    holder.ok("keys", "trust", shared_world.deployment.key_hash.upper())
    assert shared_world.node.balance(holder.ok(*answer)["recipient"]) == REWARD
    holder.ok("keys", "forget", shared_world.deployment.key_hash)
    assert holder.refused(*REVIEW)["code"] == "untrusted-key"


def test_the_batch_verifier_has_the_key_too(shared_world):
    responses = [shared_world.answer(wallet, 1) for wallet in shared_world.wallets[1:]]
    assert len(shared_world.submit(*responses).transactions) == 1
    assert [shared_world.node.balance(each.recipient) for each in responses] == [REWARD] * 2


def test_a_wallet_with_the_development_key_wont_prove_here(shared_world):
    wallet = vdp.Wallet(shared_world.wallets[0].home, PASSPHRASE, prover=vdp.Prover())
    with refused("unknown-key"):
        shared_world.answer(wallet, 1)


def test_a_download_must_have_its_hash(shared_world, tmp_path, monkeypatch):
    keyring, deployment = vdp.Keyring(tmp_path), shared_world.deployment
    assert (
        requests.get(deployment.key_url, timeout=60).headers["Cache-Control"].endswith("immutable")
    )
    with refused("wrong-key"):
        keyring.fetch("0" * 64, deployment.key_url)
    with refused("download-failed", "HTTP 404"):
        keyring.fetch("0" * 64, deployment.key_url.partition("/keys/")[0])
    with refused("invalid-url"):
        keyring.fetch(deployment.key_hash, "final.zkey")
    with refused("invalid-hash"):
        keyring.pin("../wallet/wallet")
    monkeypatch.setattr(download, "MAX_KEY_BYTES", 1000)
    with refused("download-failed", "too much"):
        keyring.fetch(deployment.key_hash, deployment.key_url)
    assert keyring.known() == []


def test_a_pin_with_nowhere_to_fetch_from_says_what_to_do(shared_world, holder, tmp_path):
    deployment, path = shared_world.deployment, tmp_path / "deployment.json"
    deployment.model_copy(update={"key_url": None}).save(path)
    holder.ok("keys", "trust", deployment.key_hash)
    assert "--url SERVER" in holder.refused(*REVIEW, "--deployment", path)["message"]
    holder.ok("keys", "trust", deployment.key_hash, "--url", deployment.key_url)
    holder.ok(*REVIEW, "--deployment", path)


def test_a_stored_key_that_was_swapped_isnt_used(holder, key, tmp_path):
    sha256 = holder.ok("keys", "trust", key)["sha256"]
    shutil.copyfile(development_key(CIRCUIT_2).path, tmp_path / "home/keys" / f"{sha256}.zkey")
    assert holder.refused(*REVIEW)["code"] == "damaged-file"


def test_a_file_cant_lend_a_trusted_keys_name_to_other_contracts(shared_world, tmp_path):
    keyring = vdp.Keyring(tmp_path)
    named = keyring.trust(vdp.read_key(development_key(CIRCUIT_2).path)).sha256
    chain = vdp.Chain(
        shared_world.node, shared_world.deployment.model_copy(update={"key_hash": named})
    )
    with refused("wrong-key"):
        chain.trusted_key(tmp_path)


def test_a_single_verifier_for_another_key_is_noticed(rewound):
    world = rewound
    vdp.Chain(world.node, world.deployment).check_code()
    other = vdp.deploy(world.node, world.account).verifier
    world.node.request(
        "anvil_setCode", world.deployment.verifier, "0x" + world.node.code(other).hex()
    )
    with refused("unknown-contract", "QuestionnaireVerifier"):
        vdp.Chain(world.node, world.deployment).trusted_key(world.folder)


def test_what_a_home_knows_of_the_key(shared_world, tmp_path):
    world = shared_world
    validities = [
        trust_in(world.chain.verifying_key, world.chain.version.circuit, home)
        for home in (None, tmp_path, world.folder)
    ]
    assert validities == ["unknown", "unknown", "pinned"]
    development = vdp.Chain(world.node, vdp.deploy(world.node, world.account))
    assert trust_in(development.verifying_key, development.version.circuit, None) == "development"


def test_a_surveyor_escrows_nothing_under_a_key_that_it_hasnt_checked(rewound, command, tmp_path):
    create = ("survey", "create", EXAMPLE / "survey.toml", "--issuer", 1, "--yes")
    more_places = ("survey", "extend", 1, "--max-responses", 9999, "--yes")
    nonce = rewound.nonce()
    for arguments in (create, more_places):
        assert command.refused(*arguments)["code"] == "untrusted-key"
    for home in (None, tmp_path / "empty"):
        chain = vdp.Chain(rewound.node, rewound.deployment, home=home)
        surveyor = vdp.Surveyor(chain, rewound.account)
        draft = surveyor.draft(vdp.SurveyFile.from_toml(EXAMPLE / "survey.toml"), 1)
        with refused("untrusted-key", "vdp keys verify"):
            surveyor.open(draft)
        with refused("untrusted-key"):
            surveyor.extend(1, max_responses=9999)
    assert rewound.nonce() == nonce

    # What is in escrow already can be rescued with no trust.
    command.ok("survey", "close", 1, "--yes")
    command.ok("keys", "trust", rewound.deployment.key_hash)
    assert command.ok(*create)["survey"] == 2
    assert "development key's powers of tau" in command.ok("audit", 1)["not_established"][0]


def test_only_a_real_key_needs_no_flag_on_a_public_chain(key, command, tmp_path):
    with vdp.devnet() as devnet:
        node = vdp.Node(devnet.url)
        payer = vdp.development_account(node).key.hex()
        node.request("anvil_setChainId", 11155111)
        public = {
            "VDP_RPC_URL": devnet.url,
            "VDP_PRIVATE_KEY": payer,
            "VDP_DEPLOYMENT": tmp_path / "d.json",
        }
        assert command.refused("deploy", "--yes", **public)["code"] == "development-key"
        derived = command.refused("deploy", "--yes", "--key", key, **public)
        assert derived["code"] == "development-key"
        key = key_of_other_powers(tmp_path / "real.zkey")
        assert command.ok("deploy", "--yes", "--key", key, **public)["chain_id"] == 11155111
        assert command.ok("issuer", "list", **public) == {"issuers": []}
        assert command.refused("deploy", "--yes", "--key", key, **public)["code"] == "file-exists"
