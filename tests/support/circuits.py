"""Compiles small circuits round single gadgets, and checks witnesses against an R1CS itself."""

import hashlib
import struct
from functools import cache

from tools.node_tools import BUILD, compile_circuit
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.proving.witness import WitnessProgram


@cache
def gadget(file, instance):
    """The witness program of a circuit whose main component is `instance`."""
    text = f'pragma circom 2.2.0;\ninclude "lib/{file}.circom";\ncomponent main = {instance};\n'
    source = (
        BUILD / "gadgets" / hashlib.sha256(text.encode()).hexdigest()[:16] / f"{file}_main.circom"
    )
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(text)
    return WitnessProgram(compile_circuit(source).wasm)


class R1cs:
    """Reads the binary format that circom writes."""

    def __init__(self, path):
        content, sections, at = path.read_bytes(), {}, 12
        while at < len(content):
            kind, size = struct.unpack_from("<IQ", content, at)
            sections[kind] = content[at + 12 : at + 12 + size]
            at += 12 + size
        self.wires, outputs, inputs, _, _, count = struct.unpack_from("<IIIIQI", sections[1], 36)
        self.public = outputs + inputs

        body, at, self.constraints = sections[2], 0, []
        for _ in range(count):
            combinations = []
            for _ in "ABC":
                end = at + 4 + 36 * struct.unpack_from("<I", body, at)[0]
                terms = struct.iter_unpack("<I32s", body[at + 4 : end])
                combinations.append(
                    [(wire, int.from_bytes(factor, "little")) for wire, factor in terms]
                )
                at = end
            self.constraints.append(combinations)

    def is_satisfied_by(self, wires):
        for constraint in self.constraints:
            a, b, c = (sum(wires[wire] * factor for wire, factor in terms) for terms in constraint)
            if (a * b - c) % SCALAR_ORDER:
                return False
        return True
