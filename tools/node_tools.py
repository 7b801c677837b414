"""Runs the compilers that npm installs."""

import hashlib
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CIRCOM = ("node", str(ROOT / "node_modules/circom2/cli.js"))
SNARKJS = ("node", str(ROOT / "node_modules/snarkjs/build/cli.cjs"))


@dataclass(frozen=True)
class CompiledCircuit:
    r1cs: Path
    wasm: Path
    symbols: Path


def run(*command: str | Path, stdin: str | None = None) -> str:
    """Run a command in the project's root and return what it printed."""
    done = subprocess.run(
        command, cwd=ROOT, input=stdin, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        shown = " ".join(map(str, command))
        raise RuntimeError(f"{shown} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def compile_circuit(source: Path) -> CompiledCircuit:
    """Compile a circuit, or find the build of exactly these sources."""
    digest = hashlib.sha256()
    for path in [source, ROOT / "package-lock.json", *sorted(ROOT.glob("circuits/lib/*.circom"))]:
        digest.update(path.read_bytes())
    name = source.stem
    folder = BUILD / "circuits" / f"{name}-{digest.hexdigest()[:16]}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=folder.parent))
        try:
            outputs = ("--r1cs", "--wasm", "--sym", "-o", scratch)
            run(*CIRCOM, source, "--O2", "-l", "node_modules", "-l", "circuits", *outputs)
            # A parallel test run may have built the same circuit meanwhile.
            if not folder.exists():
                scratch.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return CompiledCircuit(
        r1cs=folder / f"{name}.r1cs",
        wasm=folder / f"{name}_js" / f"{name}.wasm",
        symbols=folder / f"{name}.sym",
    )
