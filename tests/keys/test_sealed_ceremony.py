"""A ceremony for sealed surveys, on a tiny circuit, from its first key to a holder's download."""

import contextlib
import hashlib

import pytest

import vdp_chain as vdp
from tools.node_tools import SNARKJS, run
from tools.tiny_circuit import tiny_circuit
from vdp_chain.chain.devnet import free_port
from vdp_chain.chain.versions import SEALED
from vdp_chain.proving import powers_of_tau

pytestmark = pytest.mark.slow


def test_a_key_for_sealed_surveys_is_made_verified_deployed_and_fetched(
    tmp_path, command, monkeypatch
):
    first, second, final, fetched = (tmp_path / f"{turn}.zkey" for turn in range(4))
    deployment, port = tmp_path / "deployment.json", free_port()
    with tiny_circuit(tmp_path, SEALED) as ptau, vdp.devnet() as devnet:
        monkeypatch.setitem(
            powers_of_tau.PUBLISHED, 15, hashlib.blake2b(ptau.read_bytes()).hexdigest()
        )
        assert (
            command.ok("keys", "new", "--sealed", "--ptau", ptau, "--out", first)["protocol"] == 3
        )
        mine = command.ok("keys", "contribute", first, second, "--name", "Union")["contribution"]
        run(*SNARKJS, "zkey", "beacon", second, final, "0102030405060708", "10")
        verified = command.ok("keys", "verify", final, "--ptau", ptau)
        assert (verified["protocol"], verified["contributions"][0]["hash"]) == (3, mine)
        assert [each["is_beacon"] for each in verified["contributions"]] == [False, True]

        command.variables |= {"VDP_RPC_URL": devnet.url, "VDP_DEPLOYMENT": deployment}
        command.ok("deploy", "--key", final, "--key-url", f"http://127.0.0.1:{port}")
        chain = vdp.Chain(vdp.Node(devnet.url), vdp.Deployment.load(deployment))
        key = chain.trusted_key(tmp_path / "home")
        assert (chain.version.number, key.sha256) == (3, verified["sha256"])

        command.variables["VDP_HOME"] = tmp_path / "holder"
        with (
            contextlib.closing(vdp.Index.in_home(tmp_path, chain)) as index,
            vdp.serving(vdp.Services(chain, index, key=key), port=port),
        ):
            command.ok("keys", "download", "--out", fetched)
        command.ok("keys", "trust", fetched)
        listed = {"sha256": key.sha256, "trust": "pinned", "stored": True}
        assert command.ok("keys", "list")["keys"] == [listed]
        assert chain.trusted_key(tmp_path / "holder").sha256 == key.sha256
