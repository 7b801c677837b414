"""A circuit so small that a whole ceremony on it takes seconds."""

import contextlib
import lzma
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from tools.node_tools import ROOT, compile_circuit, run
from vdp_chain import artifacts
from vdp_chain.proving import zkey

_TINY_SETUP = """
const { powersOfTau, zKey, curves } = require("snarkjs");
const [r1cs, ptau, key] = process.argv.slice(1);
(async () => {
  const empty = { type: "mem" }, contributed = { type: "mem" };
  await powersOfTau.newAccumulator(await curves.getCurveFromName("bn128"), 4, empty);
  await powersOfTau.contribute(empty, contributed, "test", "test");
  await powersOfTau.preparePhase2(contributed, ptau);
  await zKey.newZKey(r1cs, ptau, key);
  process.exit(0);
})();
"""


@contextlib.contextmanager
def tiny_circuit(folder: Path) -> Iterator[Path]:
    """Puts a tiny circuit in the response circuit's place, and gives powers of tau for it."""
    r1cs = compile_circuit(ROOT / "tests/data/tiny.circom").r1cs
    packed, ptau, key = (folder / name for name in ("tiny.r1cs.xz", "tiny.ptau", "tiny.zkey"))
    packed.write_bytes(lzma.compress(r1cs.read_bytes()))
    run("node", "--eval", _TINY_SETUP, r1cs, ptau, key)
    shape = zkey._shape(zkey._sections(key.read_bytes()))
    with (
        mock.patch.object(artifacts, "CONSTRAINTS", packed),
        mock.patch.object(zkey, "circuit_shape", lambda: shape),
    ):
        yield ptau
