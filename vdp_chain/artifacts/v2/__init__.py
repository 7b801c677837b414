"""Protocol 2's released files, whose registry is protocol 1's.

Deployments on chain are checked against these bytes, so never change them.
"""

from pathlib import Path

from vdp_chain.artifacts.pinned import Pinned

_FOLDER = Path(__file__).parent

CONSTRAINTS = Pinned(
    _FOLDER / "questionnaire.r1cs.xz",
    "552647e8713420eef2b165a9b1b3db8f2c07546cb95b81c6cd3bca9b02497893",
)
WITNESS_PROGRAM = Pinned(
    _FOLDER / "questionnaire.wasm",
    "56f5e292d1d2ce88de9100b8723abb773efeb597a40679d07df3d6cc54caeb35",
)
DEVELOPMENT_KEY = Pinned(
    _FOLDER / "development.zkey",
    "2dea1508c85e74d578ec7d33426d003decdd0926b9f419d5ccb30a0947eb8cc2",
)
DEVELOPMENT_VERIFYING_KEY = Pinned(
    _FOLDER / "verification_key.json",
    "23afed6bdb1cdf2d2b9ce5c46fda0ab370fcd2bf3f238f316b5692ff1cd494e0",
)

SURVEYS = Pinned(
    _FOLDER / "contracts/Questionnaires.json",
    "4b24451be7512da139238c7f5edbdd5c7e02eabd682d9f95b1b031640fd35a2a",
)
BATCH_VERIFIER = Pinned(
    _FOLDER / "contracts/QuestionnaireBatchVerifier.json",
    "4e4c769cad0e633aacb0f4d5b3c0d3896c8885daec6c10775018cfd232f6ff53",
)
#: For the development key. Any other key's is made from the template.
VERIFIER = Pinned(
    _FOLDER / "contracts/QuestionnaireVerifier.json",
    "da92ea2dbf9e9d143617318d8100050d773748365458a59e2a9acf34301edd68",
)
VERIFIER_TEMPLATE = Pinned(
    _FOLDER / "verifier_template.json",
    "62a77de853ab95e17db65384f2f928274037bea4626b4b9d7a70e4a05f23dbb4",
)
