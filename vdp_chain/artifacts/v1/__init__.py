"""What reading protocol 1 needs, and the registry that later protocols share.

Deployments on chain are checked against these bytes, so never change them.
"""

from pathlib import Path

from vdp_chain.artifacts.pinned import Pinned

_FOLDER = Path(__file__).parent

DEVELOPMENT_VERIFYING_KEY = Pinned(
    _FOLDER / "verification_key.json",
    "f3f55ce3d840582d5d85178c70f511d64c644d478c9e3598d628eec36a8cdfdd",
)

ISSUER_REGISTRY = Pinned(
    _FOLDER / "contracts/IssuerRegistry.json",
    "0a343a8ad6bcc390175833c1a5935cf9963ef660c971819aa91d5d0bfff96036",
)
SURVEYS = Pinned(
    _FOLDER / "contracts/Surveys.json",
    "67b435db380ed19fd27b88cad0db5d2a96bca169b044b1e0ba54dbf55f7b979b",
)
BATCH_VERIFIER = Pinned(
    _FOLDER / "contracts/BatchVerifier.json",
    "2ef470eda1f038ac015ae07a10f32c559d1c0dece66165db7586d9b47a0017f0",
)
#: For the development key. Any other key's is made from the template.
VERIFIER = Pinned(
    _FOLDER / "contracts/Groth16Verifier.json",
    "aedd937e3836f5ede18d62f01f83bae7d4ebae5a2d0bcf44bdc9e9a258b5ec2c",
)
VERIFIER_TEMPLATE = Pinned(
    _FOLDER / "verifier_template.json",
    "47f8ccbc63849d10685298b6da0ca417e0b5346c00c5fd48b4f00c7accb3ae2c",
)
