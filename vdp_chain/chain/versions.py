"""The protocols. This is the only place that tells them apart: parties get one from their `Chain`."""

from collections.abc import Mapping
from dataclasses import dataclass

from vdp_chain.chain.deployment import Deployment, Part
from vdp_chain.chain.surveys import Surveys
from vdp_chain.chain.v1.parts import PARTS_1
from vdp_chain.chain.v1.surveys import Surveys1
from vdp_chain.protocol.encoding import Encoding
from vdp_chain.protocol.v1.encoding import ENCODING_1
from vdp_chain.proving.circuits import CIRCUIT_1, Circuit


@dataclass(frozen=True, eq=False)
class Version:
    encoding: Encoding
    circuit: Circuit
    surveys: type[Surveys]
    #: By their keys in the deployment file, in the order in which they are created.
    parts: Mapping[str, Part]


VERSIONS = {1: Version(ENCODING_1, CIRCUIT_1, Surveys1, PARTS_1)}
#: What is deployed when no key says otherwise.
NEWEST = VERSIONS[max(VERSIONS)]


def version_of(deployment: Deployment) -> Version:
    return VERSIONS[deployment.protocol]


def version_with(circuit: Circuit) -> Version:
    return next(version for version in VERSIONS.values() if version.circuit == circuit)
