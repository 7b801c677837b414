"""A trustee's signatures, which a contract can check: Ethereum's, of a 32-byte digest."""

from eth_keys.datatypes import PrivateKey, Signature
from eth_keys.exceptions import BadSignature

from vdp_chain.protocol.values import keccak256

#: The r, and then the s with the parity in its top bit, as in ERC-2098.
CompactSignature = tuple[int, int]

_CURVE_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141
_PARITY = 1 << 255


def address_of(private_key: bytes) -> str:
    """Give the address that a key's signatures recover to."""
    return PrivateKey(private_key).public_key.to_checksum_address()


def sign(private_key: bytes, digest: bytes) -> CompactSignature:
    """Sign a digest. The same digest always gets the same signature."""
    signature = PrivateKey(private_key).sign_msg_hash(_as_message(digest))
    return signature.r, signature.v * _PARITY + signature.s


def is_signed_by(address: str, digest: bytes, signature: CompactSignature) -> bool:
    """Tell whether that address signed the digest. As in the contract, s must be the lesser one."""
    r, (parity, s) = signature[0], divmod(signature[1], _PARITY)
    if not (0 < r < _CURVE_ORDER and 0 < s <= _CURVE_ORDER // 2):
        return False
    try:
        signer = Signature(vrs=(parity, r, s)).recover_public_key_from_msg_hash(_as_message(digest))
    except BadSignature:
        return False
    return signer.to_checksum_address() == address


def hash_of_words(*words: int) -> bytes:
    """Give keccak256(abi.encode(...)) of values that each take one word."""
    return keccak256(b"".join(word.to_bytes(32) for word in words))


def _as_message(digest: bytes) -> bytes:
    """Add EIP-191's prefix, so that no signature can pass for that of a transaction."""
    return keccak256(b"\x19Ethereum Signed Message:\n32" + digest)
