"""The accounts that pay for transactions."""

import json

from eth_account import Account
from eth_account.signers.local import LocalAccount

from vdp_chain.chain.rpc.node import Node
from vdp_chain.errors import VdpError
from vdp_chain.storage.files import KIB, PathLike, read_text

# The first account of anvil's and Hardhat's default mnemonic. Everyone knows it.
_DEVELOPMENT_KEY = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80"


def account_from_key(key: str | bytes) -> LocalAccount:
    """Make an account from a private key. A refusal never quotes the key."""
    try:
        account: LocalAccount = Account.from_key(key.strip() if isinstance(key, str) else key)
    except Exception:
        # The library raises several kinds, and some of them quote the key.
        raise VdpError(
            "invalid-key", "A private key is 64 hex digits, with or without 0x."
        ) from None
    return account


def account_from_keystore(path: PathLike, passphrase: str) -> LocalAccount:
    """Decrypt an account from an Ethereum keystore file."""
    text = read_text(path, "keystore", 64 * KIB)
    try:
        return account_from_key(bytes(Account.decrypt(json.loads(text), passphrase)))
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        RecursionError,
        NotImplementedError,
    ) as error:
        if "MAC mismatch" in str(error):
            raise VdpError(
                "wrong-passphrase",
                f"That passphrase doesn't open the keystore at {path}. Try again, or check "
                "the variable or file that it came from.",
            ) from None
        raise VdpError("damaged-file", f"{path} is damaged, or is no Ethereum keystore.") from None


def development_account(node: Node) -> LocalAccount:
    """Give the funded account of a local chain. Its key is public, so other chains are refused."""
    if not node.is_local:
        raise VdpError(
            "no-account",
            f"Chain {node.chain_id} isn't a local one, so it needs an account of yours. "
            "Pass --account KEYSTORE.json, or set VDP_PRIVATE_KEY.",
        )
    return account_from_key(_DEVELOPMENT_KEY)
