"""EdDSA-Poseidon on Baby Jubjub, as circomlib's EdDSAPoseidonVerifier checks it."""

import hmac
from typing import NamedTuple

from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.poseidon import Tag, poseidon

SEED_BYTES = 32


class Signature(NamedTuple):
    """A signature's nonce point R, and its scalar S."""

    r_x: int
    r_y: int
    s: int


class SigningKey:
    """A private key.

    Its nonces come from the seed and the message, so no two messages share one.
    """

    def __init__(self, seed: bytes) -> None:
        if len(seed) != SEED_BYTES:
            raise ValueError(f"expected a seed of {SEED_BYTES} bytes, got {len(seed)}")
        self._seed = seed
        #: The key's logarithm. A trustee also opens pads with it.
        self.scalar = self._derive(b"key")
        self.public_key = curve.multiply_base(self.scalar)

    def sign(self, message: int) -> Signature:
        """Sign a field element: S = nonce + 8 × Poseidon(R, public key, message) × the secret scalar."""
        nonce = self._derive(b"nonce" + message.to_bytes(32, "big"))
        r = curve.multiply_base(nonce)
        challenge = poseidon(Tag.SIGNATURE, *r, *self.public_key, message)
        s = (nonce + curve.COFACTOR * challenge * self.scalar) % curve.SUBGROUP_ORDER
        return Signature(r.x, r.y, s)

    def _derive(self, label: bytes) -> int:
        # 512 bits reduced to 251 leave no bias that could be measured.
        return int.from_bytes(hmac.digest(self._seed, label, "sha512")) % curve.SUBGROUP_ORDER


def is_valid_key(key: Point) -> bool:
    """Tell whether a key is on the curve and not of small order, which would accept forgeries."""
    return curve.is_on_curve(key) and curve.multiply(key, curve.COFACTOR) != curve.IDENTITY


def key_hash(key: Point) -> int:
    """Hash a public key into the one field element by which a survey names its issuer."""
    return poseidon(Tag.ISSUER_KEY, *key)


def verify(key: Point, message: int, signature: Signature) -> bool:
    """Tell whether the key is valid, S is reduced, and S × BASE = R + 8 × challenge × key."""
    r = Point(signature.r_x, signature.r_y)
    if not (is_valid_key(key) and curve.is_on_curve(r) and 0 <= signature.s < curve.SUBGROUP_ORDER):
        return False
    challenge = poseidon(Tag.SIGNATURE, *r, *key, message)
    expected = curve.add(r, curve.multiply(key, curve.COFACTOR * challenge))
    return curve.multiply_base(signature.s) == expected
