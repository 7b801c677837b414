"""The contracts of a protocol 2 deployment."""

from vdp_chain.artifacts import v1, v2
from vdp_chain.chain.deployment.parts import parts
from vdp_chain.proving.circuits import CIRCUIT_2

PARTS_2 = parts(
    CIRCUIT_2,
    registry=v1.ISSUER_REGISTRY,
    verifier=v2.VERIFIER,
    verifier_template=v2.VERIFIER_TEMPLATE,
    batch_verifier=v2.BATCH_VERIFIER,
    surveys=v2.SURVEYS,
)
