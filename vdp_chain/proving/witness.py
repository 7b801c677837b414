"""Runs the witness program that circom compiles, in wasmtime."""

import contextlib
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import wasmtime

from vdp_chain.crypto.field import SCALAR_ORDER

_ELEMENT_BYTES = 32
_PAGE_BYTES = 65_536

# The program hands over an element in eight 32-bit limbs. Calling it for each from Python takes
# forty times as long as computing the witness, so these loops do it inside the engine.
_COPIER = """
(module
  (import "circuit" "getWitness" (func $select (param i32)))
  (import "circuit" "readSharedRWMemory" (func $read (param i32) (result i32)))
  (import "circuit" "writeSharedRWMemory" (func $write (param i32 i32)))
  (memory (export "memory") 1)

  (func (export "stage") (local $limb i32)
    (loop $limbs
      (call $write (local.get $limb) (i32.load (i32.shl (local.get $limb) (i32.const 2))))
      (local.set $limb (i32.add (local.get $limb) (i32.const 1)))
      (br_if $limbs (i32.lt_u (local.get $limb) (i32.const 8)))))

  (func (export "collect") (param $wires i32) (local $at i32) (local $limb i32)
    (loop $limbs
      (local.set $limb (i32.and (local.get $at) (i32.const 7)))
      (if (i32.eqz (local.get $limb))
        (then (call $select (i32.shr_u (local.get $at) (i32.const 3)))))
      (i32.store (i32.shl (local.get $at) (i32.const 2)) (call $read (local.get $limb)))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (br_if $limbs (i32.lt_u (local.get $at) (i32.shl (local.get $wires) (i32.const 3)))))))
"""

# What the program imports. A failed constraint writes its place, then calls one of these, and the
# trap leaves that first message in place to be read.
_RUNTIME = """
(module
  (func (export "exceptionHandler") (param i32) unreachable)
  (func (export "printErrorMessage") unreachable)
  (func (export "writeBufferMessage"))
  (func (export "showSharedRWMemory")))
"""


class UnsatisfiedError(Exception):
    """No witness exists for these inputs. The message names the template, never the values."""


class Witness:
    """Every wire's value. It holds the secret, so it has no repr and never touches a disk."""

    def __init__(self, wires: bytes) -> None:
        self._wires = wires

    def __len__(self) -> int:
        return len(self._wires) // _ELEMENT_BYTES

    def __getitem__(self, wire: int) -> int:
        """Give a wire's value.

        Wire 0 is the constant 1; the outputs and the public inputs follow.
        """
        if not 0 <= wire < len(self):
            raise IndexError(wire)
        start = wire * _ELEMENT_BYTES
        return int.from_bytes(self._wires[start : start + _ELEMENT_BYTES], "little")

    def to_wtns(self) -> bytes:
        """Give the wires in the .wtns format, which snarkjs and other provers read."""
        prime = SCALAR_ORDER.to_bytes(_ELEMENT_BYTES, "little")
        header = struct.pack("<I", _ELEMENT_BYTES) + prime + struct.pack("<I", len(self))
        sections = (
            struct.pack("<IQ", number, len(content)) + content
            for number, content in enumerate((header, self._wires), 1)
        )
        return b"wtns" + struct.pack("<II", 2, 2) + b"".join(sections)


class WitnessProgram:
    """A circuit's witness program, compiled once. Each run has its own instance, for threads."""

    def __init__(self, path: Path) -> None:
        config = wasmtime.Config()
        # Optimising adds half to the first run's compiling, and the program runs no faster.
        config.cranelift_opt_level = "none"
        # Compiling takes seconds. Where no cache folder can be made, it is only slower.
        with contextlib.suppress(wasmtime.WasmtimeError):
            config.cache = True
        self._engine = wasmtime.Engine(config)
        self._circuit = wasmtime.Module.from_file(self._engine, path)
        self._copier = wasmtime.Module(self._engine, _COPIER)
        self._runtime = wasmtime.Module(self._engine, _RUNTIME)

    def run(self, inputs: Mapping[str, Sequence[int]]) -> Witness:
        """Work out every wire from the input signals, or raise UnsatisfiedError."""
        with wasmtime.Store(self._engine) as store:
            circuit = self._start(store)
            imports = [circuit[needed.name or ""] for needed in self._copier.imports]
            copier: Any = wasmtime.Instance(store, self._copier, imports).exports(store)
            memory = copier["memory"]

            circuit["init"](store, 1)
            if sum(map(len, inputs.values())) != circuit["getInputSize"](store):
                raise ValueError(f"expected {circuit['getInputSize'](store)} input values")
            for name, values in inputs.items():
                signal = _signal_id(name)
                if circuit["getInputSignalSize"](store, *signal) != len(values):
                    raise ValueError(f"the circuit has no input {name} of {len(values)} values")
                for position, value in enumerate(values):
                    memory.write(store, (value % SCALAR_ORDER).to_bytes(_ELEMENT_BYTES, "little"))
                    copier["stage"](store)
                    try:
                        # The last input sets the whole computation going.
                        circuit["setInputSignal"](store, *signal, position)
                    except (wasmtime.Trap, wasmtime.WasmtimeError):
                        raise UnsatisfiedError(_last_message(store, circuit)) from None

            wires = circuit["getWitnessSize"](store)
            memory.grow(store, wires * _ELEMENT_BYTES // _PAGE_BYTES)
            copier["collect"](store, wires)
            return Witness(bytes(memory.read(store, 0, wires * _ELEMENT_BYTES)))

    def _start(self, store: wasmtime.Store) -> Any:
        runtime = wasmtime.Instance(store, self._runtime, []).exports(store)
        imports = [runtime[needed.name or ""] for needed in self._circuit.imports]
        return wasmtime.Instance(store, self._circuit, imports).exports(store)


def _last_message(store: wasmtime.Store, circuit: Any) -> str:
    characters = iter(lambda: circuit["getMessageChar"](store), 0)
    return "".join(map(chr, characters))


def _signal_id(name: str) -> tuple[int, int]:
    """The name's 64-bit FNV-1a hash, as two signed halves."""
    digest = 0xCBF29CE484222325
    for byte in name.encode():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    high, low = struct.unpack(">ii", digest.to_bytes(8))
    return high, low
