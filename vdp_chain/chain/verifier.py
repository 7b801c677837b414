"""The verifier that snarkjs exports for a key, with no compiler at hand.

The export is one program whose constants are the key's words. The package holds it compiled with
a placeholder in each one's place, so filling those in changes no instruction.
"""

import json
import re

from vdp_chain import artifacts
from vdp_chain.chain.abi import packaged
from vdp_chain.proving.groth16 import VerifyingKey
from vdp_chain.proving.keys import development_key


def verifier_code(key: VerifyingKey) -> bytes:
    """The creation code of this key's Groth16Verifier."""
    if key == development_key().verifying_key:
        return packaged("Groth16Verifier").creation_code(())
    return filled_template(key)


def filled_template(key: VerifyingKey) -> bytes:
    template = json.loads(artifacts.VERIFIER_TEMPLATE.read_bytes())
    words = dict(zip(template["placeholders"], key.words, strict=True))
    # In one pass, so that a hostile key's word is never taken for a placeholder.
    filled = re.sub("|".join(words), lambda found: f"{words[found[0]]:064x}", template["bytecode"])
    return bytes.fromhex(filled)
