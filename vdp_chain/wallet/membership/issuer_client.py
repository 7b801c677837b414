"""Requests to an issuer's server. The caller checks the signatures on what comes back."""

import contextlib
import json
from typing import Any, TypeVar

from vdp_chain.chain.service import RefusedError, Service
from vdp_chain.errors import VdpError
from vdp_chain.protocol.identity.credential import Credential, CredentialRequest
from vdp_chain.protocol.identity.refresh import RefreshRequest, refresh_hash
from vdp_chain.protocol.identity.succession import Successions
from vdp_chain.storage.documents import Document

_Reply = TypeVar("_Reply", bound=Document)


class IssuerClient:
    """A client for an issuer's enrolment routes."""

    def __init__(self, url: str) -> None:
        self._server = Service(url, "issuer")

    def enrol(
        self, request: CredentialRequest, later: RefreshRequest, *, may_send_token: bool
    ) -> Credential:
        """Exchange an invitation for a credential, and register the hash of the refresh token.

        With `may_send_token`, a code that is refused as unknown is followed by a refresh.
        """
        route = f"/enrol?refresh_hash={refresh_hash(later.token)}"
        try:
            return self._credential(route, request)
        except RefusedError as refusal:
            if refusal.reason == "unknown-code" and may_send_token:
                # An earlier reply may have been lost, and its credential replaced since.
                with contextlib.suppress(RefusedError):
                    return self.refresh(later)
            raise

    def refresh(self, request: RefreshRequest) -> Credential:
        """Fetch the member's current credential. The request shows the issuer who is asking."""
        return self._credential("/refresh", request)

    def successions(self) -> Successions:
        """Fetch the issuer's successions, or give none if the server refuses."""
        try:
            reply = self._server.request("/successions")
        except RefusedError:
            return Successions(steps=())
        return self._read(Successions, reply)

    def _credential(self, route: str, request: CredentialRequest | RefreshRequest) -> Credential:
        credential = self._read(Credential, self._server.request(route, request.to_json()))
        if credential.commitment != request.commitment:
            raise self._server.refusal("sent a credential for another request.")
        return credential

    def _read(self, kind: type[_Reply], reply: dict[str, Any]) -> _Reply:
        try:
            return kind.from_bytes(json.dumps(reply).encode())
        except VdpError:
            raise self._server.refusal(f"sent something that is no {kind.KIND}.") from None
