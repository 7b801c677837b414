"""The protocols. This is the only place that tells them apart: parties get one from their `Chain`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from vdp_chain.chain.contracts.surveys import Surveys
from vdp_chain.chain.contracts.v1.parts import PARTS_1
from vdp_chain.chain.contracts.v1.surveys import Surveys1
from vdp_chain.chain.contracts.v2.parts import PARTS_2
from vdp_chain.chain.contracts.v2.surveys import Surveys2
from vdp_chain.chain.deployment.deployment import Deployment, Part
from vdp_chain.errors import VdpError
from vdp_chain.protocol.encoding.encoding import Encoding
from vdp_chain.protocol.encoding.v1.encoding import ENCODING_1
from vdp_chain.protocol.encoding.v2.encoding import ENCODING_2
from vdp_chain.protocol.relaying.prices import GAS_RATES_1, GAS_RATES_2, GasRates
from vdp_chain.proving.circuits import CIRCUIT_1, CIRCUIT_2, Circuit


@dataclass(frozen=True, eq=False)
class Version:
    number: Literal[1, 2]
    encoding: Encoding
    circuit: Circuit
    surveys: type[Surveys]
    #: By their keys in the deployment file, in the order in which they are created.
    parts: Mapping[str, Part]
    gas_rates: GasRates


VERSIONS = {
    1: Version(1, ENCODING_1, CIRCUIT_1, Surveys1, PARTS_1, GAS_RATES_1),
    2: Version(2, ENCODING_2, CIRCUIT_2, Surveys2, PARTS_2, GAS_RATES_2),
}
#: What is deployed when no key says otherwise.
NEWEST = VERSIONS[max(VERSIONS)]


def version_of(deployment: Deployment) -> Version:
    return VERSIONS[deployment.protocol]


def version_numbered(protocol: int) -> Version:
    if protocol not in VERSIONS:
        known = " and ".join(map(str, VERSIONS))
        raise VdpError("unknown-protocol", f"There is no protocol {protocol}, only {known}.")
    return VERSIONS[protocol]


def version_with(circuit: Circuit) -> Version:
    return next(version for version in VERSIONS.values() if version.circuit == circuit)
