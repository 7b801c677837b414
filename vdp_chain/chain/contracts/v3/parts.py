"""The contracts of a protocol 3 deployment."""

from vdp_chain.artifacts import v1, v3
from vdp_chain.chain.deployment.parts import parts
from vdp_chain.proving.circuits import CIRCUIT_3

PARTS_3 = parts(
    CIRCUIT_3,
    registry=v1.ISSUER_REGISTRY,
    verifier=v3.VERIFIER,
    verifier_template=v3.VERIFIER_TEMPLATE,
    batch_verifier=v3.BATCH_VERIFIER,
    rules=v3.RULES,
    surveys=v3.SURVEYS,
)
