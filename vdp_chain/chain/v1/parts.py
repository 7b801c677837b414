"""The four contracts of a protocol 1 deployment, and what each is created from."""

from collections.abc import Mapping

from vdp_chain.artifacts import v1 as released
from vdp_chain.artifacts.pinned import Pinned
from vdp_chain.chain.abi import packaged
from vdp_chain.chain.deployment import Creation, Part
from vdp_chain.chain.verifier import filled_template
from vdp_chain.proving.circuits import CIRCUIT_1
from vdp_chain.proving.groth16 import VerifyingKey
from vdp_chain.proving.keys import development_key


def _creation(contract: Pinned, *arguments: object) -> Creation:
    return Creation(contract.path.stem, arguments, packaged(contract).creation_code(arguments))


def _verifier(key: VerifyingKey, _: Mapping[str, str]) -> Creation:
    exported = _creation(released.VERIFIER)
    if key == development_key(CIRCUIT_1).verifying_key:
        return exported
    return exported._replace(
        code=filled_template(released.VERIFIER_TEMPLATE, key), has_source=False
    )


PARTS_1: Mapping[str, Part] = {
    "registry": lambda key, at: _creation(released.ISSUER_REGISTRY),
    "verifier": _verifier,
    "batch_verifier": lambda key, at: _creation(released.BATCH_VERIFIER, key.words),
    "surveys": lambda key, at: _creation(
        released.SURVEYS, at["registry"], at["verifier"], at["batch_verifier"]
    ),
}
