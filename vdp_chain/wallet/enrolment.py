"""Enrolment in one step, with an issuer's server."""

import json

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.service import Service
from vdp_chain.errors import VdpError
from vdp_chain.protocol.credential import Credential
from vdp_chain.protocol.link import parse_link
from vdp_chain.wallet.status import CredentialStatus
from vdp_chain.wallet.wallet import Wallet


def enrol(wallet: Wallet, chain: Chain, link: str) -> CredentialStatus:
    """Get and keep the credential that an invitation link stands for.

    The wallet stores its secret first, so if the reply is lost, calling again gets the same one.
    """
    invitation = parse_link(link)
    server = Service(invitation.server, "issuer")
    request = wallet.request(chain, invitation.issuer, invitation.code)
    reply = server.request("/enrol", request.to_json())
    try:
        credential = Credential.from_bytes(json.dumps(reply).encode())
    except VdpError:
        raise server.refusal("sent something that is no credential.") from None
    if credential.commitment != request.commitment:
        raise server.refusal("sent a credential for another request.")
    return wallet.import_credential(chain, credential)
