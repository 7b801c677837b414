"""The reference pages' commands and programs."""

import contextlib
import functools
import hashlib
import re
import shutil

import pytest

import vdp_chain as vdp
from tests.support.guides import DOCS, Reader, blocks
from tools.tiny_circuit import tiny_circuit
from vdp_chain.chain.deployment.key_trust import trust_in
from vdp_chain.chain.devnet import free_port
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.proving import powers_of_tau
from vdp_chain.proving.circuits import CIRCUIT_2

pytestmark = pytest.mark.slow

API = (DOCS / "python-api.md").read_text(encoding="utf-8")


def test_the_roster_page_prints_what_it_says(tmp_path):
    reader = Reader("rosters.md", tmp_path, {})
    (tmp_path / "schema.toml").write_text(*blocks(reader.text, "toml"), encoding="utf-8")
    (tmp_path / "staff.csv").write_text(*blocks(reader.text, "csv"), encoding="utf-8")
    assert [reader.follow("An example")] == blocks(reader.text, "text")
    assert not reader.unread


def test_the_keys_page_with_a_tiny_circuit(tmp_path, monkeypatch):
    port = free_port()
    with tiny_circuit(tmp_path) as ptau, vdp.devnet() as devnet:
        monkeypatch.setitem(
            powers_of_tau.PUBLISHED, 15, hashlib.blake2b(ptau.read_bytes()).hexdigest()
        )
        ptau.rename(tmp_path / powers_of_tau.smallest_for(CIRCUIT_2))
        stand_ins = {"https://vdp.example.org": f"http://127.0.0.1:{port}"}
        reader = Reader("keys.md", tmp_path, stand_ins, VDP_RPC_URL=devnet.url)
        hashes = re.findall(r"\b[0-9a-f]{128}\b", reader.follow("Run a ceremony"))
        assert hashes[:2] == hashes[2:]

        chain = vdp.Chain(vdp.Node(devnet.url), vdp.Deployment.load(tmp_path / "deployment.json"))
        key = chain.trusted_key(tmp_path / "home")
        reader.command.variables["VDP_HOME"] = "another"
        with (
            contextlib.closing(vdp.Index.in_home(tmp_path, chain)) as index,
            vdp.serving(vdp.Services(chain, index, key=key), port=port),
        ):
            assert f"{key.sha256}  verified" in reader.follow("Verify a deployment's key")
        assert (
            trust_in(chain.verifying_key, chain.version.circuit, tmp_path / "another") == "verified"
        )
    assert not reader.unread


def test_the_api_pages_program(tmp_path, monkeypatch, capsys):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    names = {}
    try:
        exec("".join(blocks(API, "python")), names)
    finally:
        names["cleanup"].close()
    assert "'estimate'" in capsys.readouterr().out


def test_the_api_page_names_what_exists():
    rows = re.findall(r"^\| `.*\| (.*) \|$", API, re.MULTILINE)
    names = re.findall(r"`([\w.]+)`", " ".join(rows))
    assert len(names) > 50
    for name in names:
        assert callable(functools.reduce(getattr, name.split("."), vdp))
