"""Runs the compilers that npm installs."""

import hashlib
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
QUESTIONNAIRE_CIRCUIT = ROOT / "circuits/v2/questionnaire.circom"
SEALED_CIRCUIT = ROOT / "circuits/v3/sealed_part.circom"
CIRCOM = ("node", str(ROOT / "node_modules/circom2/cli.js"))
SNARKJS = ("node", str(ROOT / "node_modules/snarkjs/build/cli.cjs"))


@dataclass(frozen=True)
class CompiledCircuit:
    """The paths of a circuit's simplified constraints, and of its witness program."""

    r1cs: Path
    wasm: Path


@dataclass(frozen=True)
class UnsimplifiedCircuit:
    """A row for each constraint as it is written, and what `circom --inspect` said of them."""

    r1cs: Path
    remarks: str


def run(*command: str | Path, stdin: str | None = None) -> str:
    """Run a command in the project's root and return what it printed."""
    return _run(*command, stdin=stdin).stdout


def _run(*command: str | Path, stdin: str | None = None) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        command, cwd=ROOT, input=stdin, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        shown = " ".join(map(str, command))
        raise RuntimeError(f"{shown} failed:\n{done.stdout}{done.stderr}")
    return done


def compile_circuit(source: Path) -> CompiledCircuit:
    """Compile a circuit as it is deployed, or find that build."""
    folder, name = _build(source, "--O2", "--wasm"), source.stem
    return CompiledCircuit(folder / f"{name}.r1cs", folder / f"{name}_js" / f"{name}.wasm")


def compile_unsimplified(source: Path) -> UnsimplifiedCircuit:
    """Compile a circuit with no constraint solved away, or find that build."""
    folder = _build(source, "--O0", "--inspect")
    return UnsimplifiedCircuit(folder / f"{source.stem}.r1cs", (folder / "output.txt").read_text())


def _build(source: Path, *flags: str) -> Path:
    """Compile a circuit, or find the build of exactly these sources."""
    digest = hashlib.sha256(" ".join(flags).encode())
    includable = sorted(ROOT.glob("circuits/*/*.circom"))
    for path in [source, ROOT / "package-lock.json", *includable]:
        digest.update(path.read_bytes())
    folder = BUILD / "circuits" / f"{source.stem}-{digest.hexdigest()[:16]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Checks and tests run side by side, and only one of them should do the work.
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            scratch = Path(tempfile.mkdtemp(dir=folder.parent))
            try:
                paths = ("-l", "node_modules", "-l", "circuits", "-o", scratch)
                printed = _run(*CIRCOM, source, *flags, "--r1cs", "--sym", *paths)
                (scratch / "output.txt").write_text(printed.stdout + printed.stderr)
                scratch.rename(folder)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    return folder
