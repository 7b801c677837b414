"""brownie run primitives: deploys the verifiers of the paper's two primitives, and measures them."""

from collections.abc import Callable, Sequence
from typing import Any

from brownie import accounts, project

from tools.primitives import PRIMITIVES, Primitive
from vdp_chain.protocol.encoding.response import Proof

# Fixed, so that only the proof's own random bytes can move the figures.
_VALUE, _SECRET, _CHALLENGE = 1, 3**150, 5**100


def deploy(primitive: Primitive, account: Any) -> Any:
    """Deploy a primitive's exported verifier."""
    return project.get_loaded_projects()[0][primitive.contract].deploy({"from": account})


def verifier_arguments(proof: Proof, signals: Sequence[int]) -> tuple[Any, ...]:
    """Arrange a proof and its signals as an exported verifier's `verifyProof` takes them."""
    words = proof.words()
    return words[:2], (words[2:4], words[4:6]), words[6:], list(signals)


def measure(
    account: Any, gas_of: Callable[[Any], int] = lambda sent: sent.gas_used
) -> dict[str, int]:
    """Gas from receipts, for whole transactions. Each zero byte in a proof saves 12."""
    figures = {}
    for primitive in PRIMITIVES:
        verifier = deploy(primitive, account)
        arguments = verifier_arguments(
            *primitive.prove(primitive.inputs(_VALUE, _SECRET, _CHALLENGE))
        )
        # It returns false and doesn't revert, so a receipt alone wouldn't show a bad proof.
        if not verifier.verifyProof(*arguments):
            raise RuntimeError(f"{primitive.contract} refused a valid proof. Run `make generate`.")
        receipt = verifier.verifyProof.transact(*arguments, {"from": account})
        figures[f"deploy {primitive.contract}"] = gas_of(verifier.tx)
        figures[f"{primitive.contract}.verifyProof"] = gas_of(receipt)
    return figures


def main() -> None:
    """Print the gas to deploy each verifier, and to verify a proof with it."""
    for name, gas in measure(accounts[0]).items():
        print(f"{gas:>9,}  {name}")
