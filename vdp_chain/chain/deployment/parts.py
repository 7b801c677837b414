"""The contracts of a deployment, and what each is created from."""

from collections.abc import Mapping

from vdp_chain.artifacts.pinned import Pinned
from vdp_chain.chain.contracts.abi import packaged
from vdp_chain.chain.deployment.deployment import Creation, Part
from vdp_chain.chain.deployment.verifier import filled_template
from vdp_chain.proving.circuits import Circuit
from vdp_chain.proving.groth16 import VerifyingKey
from vdp_chain.proving.keys import development_verifying_key


def parts(
    circuit: Circuit,
    *,
    registry: Pinned,
    verifier: Pinned,
    verifier_template: Pinned,
    batch_verifier: Pinned,
    surveys: Pinned,
    rules: Pinned | None = None,
) -> Mapping[str, Part]:
    """Give the function that makes each contract's creation, by role and in the order of creation."""

    def verifier_for(key: VerifyingKey, _: Mapping[str, str]) -> Creation:
        exported = _creation(verifier)
        if key == development_verifying_key(circuit):
            return exported
        return exported._replace(code=filled_template(verifier_template, key), has_source=False)

    needed: dict[str, Part] = {
        "registry": lambda key, at: _creation(registry),
        "verifier": verifier_for,
        "batch_verifier": lambda key, at: _creation(batch_verifier, key.words),
    }
    if rules is not None:
        needed["rules"] = lambda key, at: _creation(rules)
    return needed | {"surveys": lambda key, at: _creation(surveys, *(at[role] for role in needed))}


def _creation(contract: Pinned, *arguments: object) -> Creation:
    return Creation(contract.path.stem, arguments, packaged(contract).creation_code(arguments))
