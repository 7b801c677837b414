"""The contracts of a protocol 1 deployment."""

from vdp_chain.artifacts import v1
from vdp_chain.chain.deployment.parts import parts
from vdp_chain.proving.circuits import CIRCUIT_1

PARTS_1 = parts(
    CIRCUIT_1,
    registry=v1.ISSUER_REGISTRY,
    verifier=v1.VERIFIER,
    verifier_template=v1.VERIFIER_TEMPLATE,
    batch_verifier=v1.BATCH_VERIFIER,
    surveys=v1.SURVEYS,
)
