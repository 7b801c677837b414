"""Enrolment in one step, with an issuer's server."""

from vdp_chain.chain.connection import Chain
from vdp_chain.protocol.link import parse_link
from vdp_chain.wallet.issuer_client import IssuerClient
from vdp_chain.wallet.status import CredentialStatus
from vdp_chain.wallet.wallet import Wallet


def enrol(wallet: Wallet, chain: Chain, link: str) -> CredentialStatus:
    """Get and keep the credential that an invitation link stands for.

    The wallet stores its secret first, so if the reply is lost, calling again gets the same one.
    """
    invitation = parse_link(link)
    server = IssuerClient(invitation.server)
    # The token fetches later credentials, and a link could name anyone's server.
    may_send_token = wallet.may_send_token(invitation.code, invitation.server)
    request = wallet.request(chain, invitation.issuer, invitation.code)
    later = wallet.refresh_request_for(request)
    credential = server.enrol(request, later, may_send_token=may_send_token)
    # Changed values, and another server for them, are taken only by a refresh.
    if (held := wallet.credential_for(chain, request)) is not None:
        return held
    # The link may be older than the schema by which the credential was signed.
    wallet.follow(chain, server.successions())
    refreshes_at = invitation.server if server.may_refresh else None
    return wallet.import_credential(chain, credential, server=refreshes_at)
