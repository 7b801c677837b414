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
    # The token fetches later credentials and a link could name anyone's server, so only a retry,
    # whose first reply may have been lost, sends it.
    is_retry = wallet.has_tried(invitation.code)
    request = wallet.request(chain, invitation.issuer, invitation.code)
    held = wallet.credential_for(chain, request)
    if held is not None and wallet.server_for(request) != invitation.server:
        # A false server could pass the request on to the real one, and read the credential.
        return held
    credential = server.enrol(request, wallet.refresh_request_for(request), may_send_token=is_retry)
    if held is not None:
        # The server had its chance to refuse a revoked member. Only a refresh takes new values.
        return held
    # The link may be older than the schema by which the credential was signed.
    wallet.follow(chain, server.successions())
    refreshes_at = invitation.server if server.may_refresh else None
    return wallet.import_credential(chain, credential, server=refreshes_at)
