"""Proves sealed responses with no wallet, for holders of the issuer in tools/statements.py."""

import vdp_chain as vdp
from tools.statements import KEY, Holder, address_named
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import ProvedPart
from vdp_chain.protocol.encoding.v3.encoding import ENCODING_3
from vdp_chain.protocol.values import ZERO_ADDRESS


def proved_response(
    chain: vdp.Chain, prover: vdp.Prover, survey: int, who: Holder, status: StatusList
) -> vdp.Response:
    """Prove a holder's response, in which every self-reported slot has its middle value."""
    inputs, serial = chain.surveys.state(survey).inputs, who.credential.serial
    payees = Payees(address_named(serial), ZERO_ADDRESS)
    statements = ENCODING_3.statements(
        inputs,
        payees,
        issuer_key=KEY.public_key,
        secret=who.secret,
        credential=who.credential,
        status_path=status.path(serial),
        values=[slot.middle for slot in ENCODING_3.unpack(inputs).reported],
    )
    first, *further = (
        ProvedPart(
            proof=prover.prove(chain.version.circuit, each), publicSignals=each.public_signals()
        )
        for each in statements
    )
    return ENCODING_3.response(survey, payees, first.proof, first.public_signals, *further)
