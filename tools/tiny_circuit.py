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
from vdp_chain.chain.versions import PUBLIC, VERSIONS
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

#: The circuit has the real one's twenty public signals, which need this power of 2.
_DOMAIN_BITS = 5


@contextlib.contextmanager
def tiny_circuit(folder: Path) -> Iterator[Path]:
    """Put a tiny circuit in the place of the newest protocol's, and give powers of tau for it."""
    r1cs = compile_circuit(ROOT / "tests/data/tiny.circom").r1cs
    packed, ptau, key = (folder / name for name in ("tiny.r1cs.xz", "tiny.ptau", "tiny.zkey"))
    packed.write_bytes(lzma.compress(r1cs.read_bytes()))
    run("node", "--eval", _TINY_SETUP, r1cs, ptau, key, str(_DOMAIN_BITS))
    tiny = dataclasses.replace(
        provable(PUBLIC.circuit),
        constraints=Pinned(packed, hashlib.sha256(packed.read_bytes()).hexdigest()),
        shape=shape_of(key.read_bytes()),
        domain_bits=_DOMAIN_BITS,
    )
    CIRCUITS.append(tiny)
    try:
        with mock.patch.dict(VERSIONS, {PUBLIC.number: dataclasses.replace(PUBLIC, circuit=tiny)}):
            yield ptau
    finally:
        CIRCUITS.remove(tiny)
