"""A file from a later version is refused with the advice to upgrade, and is left as it was."""

import contextlib
import json
import shutil
import sqlite3

import pytest

import vdp_chain as vdp
from tests.formats.samples import PASSPHRASE, SAMPLES
from tests.support.checks import refused
from vdp_chain.storage.vault import GeneratedPassphrase, Vault


def later(content):
    fields = json.loads(content)
    assert fields["version"] == 1
    return json.dumps(fields | {"version": 99, "new_key": 1}).encode()


@contextlib.contextmanager
def refused_and_kept(path):
    before = path.read_bytes()
    with refused("newer-format", r"version \d+.*up to version \d. Upgrade vdp-chain"):
        yield
    assert path.read_bytes() == before


READERS = {
    "request.json": lambda path, chain: vdp.CredentialRequest.load(path),
    "credential.json": lambda path, chain: vdp.Credential.load(path),
    "response.json": lambda path, chain: vdp.Response.load(path),
    "deployment.json": lambda path, chain: vdp.Deployment.load(path),
    "results.json": lambda path, chain: vdp.audit_survey(chain, 1, against=path),
    "backup.json": lambda path, chain: vdp.Wallet(path.parent, PASSPHRASE).restore(path),
    "home/wallet/wallet.json": lambda path, chain: vdp.Wallet(path.parents[1], PASSPHRASE),
    "home/issuer/key.json": lambda path, chain: vdp.Issuer(path.parents[1], chain, PASSPHRASE),
    f"home/keys/{'ab' * 32}.json": lambda path, chain: vdp.Keyring(path.parents[1]).known(),
}


@pytest.mark.parametrize("name", READERS)
def test_a_document(chain, tmp_path, name):
    path = shutil.copytree(SAMPLES, tmp_path / "copy") / name
    path.write_bytes(later(path.read_bytes()))
    with refused_and_kept(path):
        READERS[name](path, chain)


def test_what_is_inside_a_wallet_or_a_backup(home, tmp_path):
    path, passphrase = home / "wallet" / "wallet.json", GeneratedPassphrase()
    Vault(path, passphrase, "wallet").write(later((SAMPLES / "wallet-decrypted.json").read_bytes()))
    with refused_and_kept(path):
        vdp.Wallet(home, passphrase)
    with refused_and_kept(path):
        vdp.Wallet(tmp_path, passphrase).restore(path)


def test_what_is_inside_an_issuers_key(chain, home):
    path, passphrase = home / "issuer" / "key.json", GeneratedPassphrase()
    inside = Vault(path, PASSPHRASE, "issuer key").read()
    Vault(path, passphrase, "issuer key").write(later(inside))
    with refused_and_kept(path):
        vdp.Issuer(home, chain, passphrase)


OPENERS = {
    "issuer/issuer.db": vdp.Issuer,
    "index.db": vdp.Index.in_home,
    "relayer.db": lambda home, chain: vdp.Relayer.in_home(
        home, chain, vdp.development_account(chain.node)
    ),
}


@pytest.mark.parametrize("name", OPENERS)
def test_a_database(chain, home, name):
    with contextlib.closing(sqlite3.connect(home / name)) as connection, connection:
        assert connection.execute("UPDATE format_versions SET version = 99").rowcount == 1
    with refused_and_kept(home / name):
        OPENERS[name](home, chain)


@pytest.mark.parametrize(
    ("kind", "name"), [(vdp.Schema, "schema.toml"), (vdp.SurveyFile, "survey.toml")]
)
def test_a_file_that_people_write_may_state_its_version(tmp_path, kind, name):
    path, content = tmp_path / name, (SAMPLES / name).read_bytes()
    path.write_bytes(b"version = 1\n" + content)
    assert kind.from_toml(path) == kind.from_toml(SAMPLES / name)
    path.write_bytes(b"version = 2\nnew_key = 1\n" + content)
    with refused_and_kept(path):
        kind.from_toml(path)


def test_a_document_is_written_in_the_newest_version_unless_the_chain_hashes_it():
    plain = vdp.Schema.from_toml(SAMPLES / "schema.toml")
    named = vdp.Schema(**dict(plain) | {"encoding": "cp1250"})
    assert named.to_json() == plain.to_json() | {"encoding": "cp1250"}
    assert (plain.to_json()["version"], "encoding" in plain.to_json()) == (2, False)
    for schema in (plain, named):
        assert vdp.Schema.from_bytes(schema.to_bytes()) == schema
    assert named.published() == plain.published()
    assert json.loads(named.published())["version"] == 1
    # Released wallets and the browser must be able to read whatever is taken from the registry.
    with refused("newer-format"):
        vdp.Schema.from_published(named.to_bytes())
