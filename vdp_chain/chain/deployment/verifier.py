"""The verifier that snarkjs exports for a key, with no compiler at hand.

The export is one program whose constants are the key's words. The package holds it compiled with
a placeholder in each one's place, so filling those in changes no instruction.
"""

import json
import re

from vdp_chain.artifacts.pinned import Pinned
from vdp_chain.proving.groth16 import VerifyingKey


def filled_template(file: Pinned, key: VerifyingKey) -> bytes:
    """The creation code of this key's verifier."""
    template = json.loads(file.read())
    words = dict(zip(template["placeholders"], key.words, strict=True))
    # In one pass, so that a hostile key's word is never taken for a placeholder.
    filled = re.sub("|".join(words), lambda found: f"{words[found[0]]:064x}", template["bytecode"])
    return bytes.fromhex(filled)
