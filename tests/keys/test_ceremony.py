"""A real ceremony by snarkjs, on a tiny circuit. benchmarks/ceremony.py runs one at full size."""

import hashlib
import re

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.keys import A, H, key_bytes, negate, sections_of
from tools.node_tools import ROOT, SNARKJS, run
from tools.tiny_circuit import tiny_circuit
from vdp_chain.proving import powers_of_tau

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def ptau(tmp_path_factory):
    with tiny_circuit(tmp_path_factory.mktemp("tiny")) as path:
        yield path


@pytest.fixture(scope="module")
def keys(ptau):
    """The starting key, and the key after each of two parties."""
    paths = [ptau.with_name(f"-{turn}.zkey") for turn in range(3)]
    vdp.new_key(ptau, paths[0], allow_unknown_ptau=True)
    vdp.contribute(paths[0], paths[1], name="Université --verbose")
    vdp.contribute(paths[1], paths[2])
    return paths


@pytest.fixture
def published(ptau, monkeypatch):
    monkeypatch.setitem(powers_of_tau.PUBLISHED, 15, hashlib.blake2b(ptau.read_bytes()).hexdigest())


def test_a_verified_key_is_trusted_and_lists_its_contributions(keys, ptau, published, command):
    done = command.ok("keys", "verify", keys[2], "--ptau", ptau)
    assert done["sha256"] == hashlib.sha256(keys[2].read_bytes()).hexdigest()
    assert [each["name"] for each in done["contributions"]] == ["Université --verbose", ""]
    assert done["contributions"][:1] == command.ok("keys", "show", keys[1])["contributions"]
    assert done["powers_of_tau"] == "Hermez powers of tau, 2^15"
    assert done["protocol"] == 2
    command.ok("keys", "trust", keys[2])
    assert command.ok("keys", "list")["keys"] == [
        {"sha256": done["sha256"], "trust": "verified", "stored": True}
    ]


def test_powers_that_are_too_small_start_no_ceremony(ptau, command, tmp_path):
    # The sealed circuit is still the real one, and the tiny powers don't fit it.
    powers = ("--sealed", "--ptau", ptau, "--allow-unknown-ptau")
    error = command.refused("keys", "new", *powers, "--out", tmp_path / "0.zkey")
    assert error["code"] == "invalid-ptau"
    assert "for 2^5, and protocol 3 needs 2^15" in error["message"]


def test_powers_of_tau_that_lack_their_end(ptau, keys, tmp_path):
    whole, path = ptau.read_bytes(), tmp_path / "cut.ptau"
    cuts = [whole[:end] for end in (6, 20, 80, len(whole) // 2, -1)]
    for content in (*cuts, cuts[3].ljust(len(whole), b"\0")):
        path.write_bytes(content)
        for is_allowed in (False, True):
            with refused("invalid-ptau", "is incomplete"):
                vdp.new_key(path, tmp_path / "0.zkey", allow_unknown_ptau=is_allowed)
        with refused("invalid-ptau", "is incomplete"):
            vdp.Keyring(tmp_path).verify(keys[2], path, allow_unknown_ptau=True)


def test_a_protocol_can_be_asked_for(ptau, command, tmp_path):
    new = ("keys", "new", "--ptau", ptau, "--allow-unknown-ptau", "--out", tmp_path / "0.zkey")
    assert command.refused(*new, "--protocol", 9)["code"] == "unknown-protocol"
    assert command.refused(*new, "--protocol", 2, "--sealed")["code"] == "wrong-protocol"
    assert command.ok(*new, "--protocol", 2)["protocol"] == 2


def test_a_contributions_hash_is_the_one_that_snarkjs_prints(keys, ptau):
    printed = run(*SNARKJS, "zkvi", keys[0], ptau, keys[2])
    for contribution in vdp.read_key(keys[2]).contributions:
        assert contribution.hash in re.sub(r"\s", "", printed)


def test_beacons_alone_make_no_key(keys, ptau, published, command, tmp_path):
    def after_a_beacon(key):
        run(*SNARKJS, "zkey", "beacon", key, tmp_path / "beacon.zkey", "0102030405060708", "10")
        return tmp_path / "beacon.zkey"

    public = after_a_beacon(keys[0])
    assert command.refused("keys", "verify", public, "--ptau", ptau)["code"] == "forgeable-key"
    assert command.refused("keys", "trust", public)["code"] == "forgeable-key"
    sound = after_a_beacon(keys[1])
    assert "2. A public beacon" in command("keys", "show", sound).out
    command.ok("keys", "trust", sound)


def test_the_published_hashes_are_those_in_snarkjss_readme():
    readme = (ROOT / "node_modules/snarkjs/README.md").read_text()
    table = re.findall(r"^\| +(\d+) +\|.*\.ptau\) +\| ([0-9a-f]{128}) \|$", readme, re.MULTILINE)
    assert {int(n): digest for n, digest in table if int(n) >= 15} == powers_of_tau.PUBLISHED
    assert len(powers_of_tau.PUBLISHED) == 14


def test_unknown_powers_need_the_flag(keys, ptau, command, tmp_path):
    out = tmp_path / "new.zkey"
    for arguments in (("new", "--out", out), ("verify", keys[2])):
        error = command.refused("keys", *arguments, "--ptau", ptau)
        assert (error["code"], "--allow-unknown-ptau" in error["message"]) == ("unknown-ptau", True)
    with refused("invalid-ptau"):
        vdp.new_key(keys[0], out, allow_unknown_ptau=True)
    assert list(tmp_path.iterdir()) == []


def test_a_key_with_no_contribution_is_refused_everywhere(keys, ptau, published, world, command):
    nonce = world.nonce()
    for arguments in (
        ("keys", "verify", keys[0], "--ptau", ptau),
        ("keys", "trust", keys[0]),
        ("deploy", "--key", keys[0], "--allow-dev-key"),
    ):
        assert command.refused(*arguments)["code"] == "forgeable-key"
    assert (command.ok("keys", "list")["keys"], world.nonce()) == ([], nonce)


def swap_points(section):
    section[:64], section[64:128] = section[64:128], section[:64]


def leave_the_curve(section):
    section[0] ^= 1


@pytest.mark.parametrize(
    ("section", "alter", "cause"),
    [
        (H, swap_points, "H section does not match"),
        (A, lambda points: negate(points, 32, 64), "A section is not identical"),
        (H, leave_the_curve, "off the curve"),
    ],
)
def test_an_altered_key_fails_and_isnt_trusted(
    keys, ptau, published, tmp_path, section, alter, cause
):
    sections, keyring = sections_of(keys[2].read_bytes()), vdp.Keyring(tmp_path)
    alter(sections[section])
    (tmp_path / "altered.zkey").write_bytes(key_bytes(sections))
    with refused("invalid-key", cause):
        keyring.verify(tmp_path / "altered.zkey", ptau)
    assert keyring.known() == []


def test_unknown_powers_are_themselves_verified(keys, ptau, tmp_path):
    # Its last power in G2, which checking a key never reads.
    content = bytearray(ptau.read_bytes())
    tau_g2 = content.index((3).to_bytes(4, "little") + (32 * 128).to_bytes(8, "little")) + 12
    negate(content, tau_g2 + 31 * 128 + 64, tau_g2 + 32 * 128)
    (tmp_path / "altered.ptau").write_bytes(content)
    with refused("invalid-ptau", "fails verification"):
        vdp.Keyring(tmp_path).verify(keys[2], tmp_path / "altered.ptau", allow_unknown_ptau=True)


def test_no_key_is_overwritten(keys):
    before = keys[2].read_bytes()
    with refused("file-exists"):
        vdp.contribute(keys[1], keys[2])
    with refused("invalid-name"):
        vdp.contribute(keys[1], keys[2].with_name("other.zkey"), name="\x1b[2J")
    assert keys[2].read_bytes() == before
