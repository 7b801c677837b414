import hashlib

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.keys import MATRICES, key_bytes, sections_of
from vdp_chain.artifacts import v1, v2, v3
from vdp_chain.chain.deployment.verifier import filled_template
from vdp_chain.chain.versions import VERSIONS
from vdp_chain.proving.circuits import CIRCUIT_1, CIRCUIT_2, CIRCUIT_3
from vdp_chain.proving.groth16 import VerifyingKey
from vdp_chain.proving.keys import (
    development_key,
    development_verifying_key,
    has_development_powers,
)
from vdp_chain.proving.zkey import MAX_KEY_BYTES, parse_key

CONTENT = v2.DEVELOPMENT_KEY.path.read_bytes()
TEMPLATES = {
    CIRCUIT_1: v1.VERIFIER_TEMPLATE,
    CIRCUIT_2: v2.VERIFIER_TEMPLATE,
    CIRCUIT_3: v3.VERIFIER_TEMPLATE,
}

for_each_protocol = pytest.mark.parametrize("circuit", TEMPLATES, ids=lambda each: each.protocol)
for_each_packaged_key = pytest.mark.parametrize("circuit", [CIRCUIT_2, CIRCUIT_3], ids=[2, 3])


@for_each_packaged_key
def test_the_verifying_key_is_the_one_that_snarkjs_exports(circuit):
    content = circuit.development_key.path.read_bytes()
    key = parse_key(content, "The file")
    assert (key.circuit, key.verifying_key) == (circuit, development_verifying_key(circuit))
    assert key.sha256 == hashlib.sha256(content).hexdigest() == circuit.development_key_hash


@for_each_packaged_key
def test_a_keyring_finds_the_development_key(tmp_path, circuit):
    key = development_key(circuit)
    assert vdp.Keyring(tmp_path).find(key.verifying_key) == key


@for_each_protocol
def test_the_development_keys_powers_are_known(circuit):
    assert has_development_powers(development_verifying_key(circuit))


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"<html>Not found</html>",
        lambda content: content[:-1],
        lambda content: content + b"\0",
        lambda content: content[:16] + b"\xff" * 8 + content[24:],
        lambda content: content[:12] + b"\x02" + content[13:],
        lambda content: content[:24] + b"\x02" + content[25:],
    ],
    ids=["empty", "a page", "cut", "longer", "endless section", "repeated section", "plonk"],
)
def test_a_damaged_file_is_refused(damage):
    with refused("invalid-key"):
        parse_key(damage(CONTENT), "The file")


def test_a_key_for_another_circuit_is_refused():
    sections = sections_of(CONTENT)
    sections[MATRICES][-1] ^= 1
    with refused("wrong-circuit"):
        parse_key(key_bytes(sections), "The file")


def test_an_oversized_file_isnt_read(tmp_path):
    with (tmp_path / "huge.zkey").open("wb") as file:
        file.truncate(MAX_KEY_BYTES + 1)
    with refused("file-too-large"):
        vdp.read_key(tmp_path / "huge.zkey")


def instructions(code):
    """The code's operations, with each PUSH's operand but not its width."""
    code = code[: -(int.from_bytes(code[-2:]) + 2)]
    at, found = 0, []
    while at < len(code):
        width = code[at] - 0x5F if 0x60 <= code[at] <= 0x7F else 0
        operand = int.from_bytes(code[at + 1 : at + 1 + width])
        # Two-byte operands are offsets, which move with the metadata and with a word's leading zero.
        found.append(("push", operand if width != 2 else None) if width else code[at])
        at += 1 + width
    return found


@for_each_protocol
def test_the_filled_template_is_the_compiled_export(circuit):
    key = development_verifying_key(circuit)
    compiled = instructions(VERSIONS[circuit.protocol].parts["verifier"](key, {}).code)
    assert instructions(filled_template(TEMPLATES[circuit], key)) == compiled
    assert all(("push", word) in compiled for word in key.words)


@for_each_protocol
def test_any_words_fit_the_template(circuit):
    key = development_verifying_key(circuit)
    words = tuple(range(len(key.words)))
    small = filled_template(TEMPLATES[circuit], VerifyingKey(words))
    assert len(small) == len(filled_template(TEMPLATES[circuit], key))
    assert all(small.count(b"\x7f" + word.to_bytes(32)) == 1 for word in words)
