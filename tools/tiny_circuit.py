"""A circuit so small that a whole ceremony on it takes seconds."""

import contextlib
import dataclasses
import hashlib
import lzma
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from tools.node_tools import ROOT, compile_circuit, run
from vdp_chain.artifacts.pinned import Pinned
from vdp_chain.chain.versions import PUBLIC, VERSIONS, Version
from vdp_chain.proving.circuits import CIRCUITS, provable
from vdp_chain.proving.zkey import shape_of

_TINY_SETUP = """
const { powersOfTau, zKey, curves } = require("snarkjs");
const [r1cs, ptau, key, bits] = process.argv.slice(1);
(async () => {
  const empty = { type: "mem" }, contributed = { type: "mem" };
  await powersOfTau.newAccumulator(await curves.getCurveFromName("bn128"), Number(bits), empty);
  await powersOfTau.contribute(empty, contributed, "test", "test");
  await powersOfTau.preparePhase2(contributed, ptau);
  await zKey.newZKey(r1cs, ptau, key);
  process.exit(0);
})();
"""


@contextlib.contextmanager
def tiny_circuit(folder: Path, version: Version = PUBLIC) -> Iterator[Path]:
    """Put a tiny circuit in the place of a protocol's, and give powers of tau for it."""
    # It has as many public signals as the real one, and Groth16 needs a row for each.
    signals = version.encoding.codec.signal_count
    r1cs, bits = (
        compile_circuit(ROOT / f"tests/data/tiny_{signals}.circom").r1cs,
        signals.bit_length(),
    )
    packed, ptau, key = (folder / name for name in ("tiny.r1cs.xz", "tiny.ptau", "tiny.zkey"))
    packed.write_bytes(lzma.compress(r1cs.read_bytes()))
    run("node", "--eval", _TINY_SETUP, r1cs, ptau, key, str(bits))
    tiny = dataclasses.replace(
        provable(version.circuit),
        constraints=Pinned(packed, hashlib.sha256(packed.read_bytes()).hexdigest()),
        shape=shape_of(key.read_bytes()),
        domain_bits=bits,
    )
    CIRCUITS.append(tiny)
    try:
        with mock.patch.dict(
            VERSIONS, {version.number: dataclasses.replace(version, circuit=tiny)}
        ):
            yield ptau
    finally:
        CIRCUITS.remove(tiny)
