"""The link that invites a person: SERVER/wallet#issuer=N&code=CODE, and perhaps a survey.

The code is in the fragment, which a browser doesn't send to the server.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from vdp_chain.errors import VdpError
from vdp_chain.protocol.identity.credential import normalised_code

_PAGE = "/wallet"
_NUMBER = re.compile(r"[1-9][0-9]{0,17}")


@dataclass(frozen=True)
class Link:
    server: str
    issuer: int
    code: str = field(repr=False)
    #: Where to go after enrolling. Nobody vouches for it, and it may not have opened yet.
    survey: int | None = None
    #: The address of that survey's contract, as written. Without it, the server's first.
    deployment: str | None = None
    #: The account that is to have opened it, as written. Without it, the issuer's publisher.
    surveyor: str | None = None

    def is_for(self, contract: str) -> bool:
        return self.deployment is None or self.deployment.lower() == contract.lower()

    def is_own_survey(self, opened_by: str, publisher: str) -> bool:
        """Anyone can open a survey, so a stranger may have taken the link's number."""
        return opened_by.lower() == (self.surveyor or publisher).lower()


def is_encrypted_or_local(server: str) -> bool:
    parts = urlsplit(server)
    return parts.scheme == "https" or parts.hostname in {"localhost", "127.0.0.1", "::1"}


def server_url(text: str) -> str:
    server = text.strip().rstrip("/").removesuffix(_PAGE)
    if not (re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", server) and server.isprintable()):
        raise VdpError("invalid-url", "The server's URL must look like https://vdp.example.org.")
    return server


def encrypted_server_url(text: str) -> str:
    """The address of an issuer's server, to which people will send their codes and tokens."""
    if not is_encrypted_or_local(server := server_url(text)):
        raise VdpError(
            "invalid-url",
            "The issuer's server must be https, or others on the way could read people's values.",
        )
    return server


class LinkedSurvey(NamedTuple):
    number: int
    #: A server may follow several deployments, and each numbers its surveys from 1.
    contract: str
    #: The account that has opened it, or is to.
    surveyor: str


def invitation_link(server: str, issuer: int, code: str, survey: LinkedSurvey | None = None) -> str:
    link = f"{server}{_PAGE}#issuer={issuer}&code={code}"
    if survey is None:
        return link
    return f"{link}&survey={survey.number}&surveyor={survey.surveyor}&deployment={survey.contract}"


def deployment_path(contract: str) -> str:
    """Where a server has each deployment that it follows, by the address of its surveys."""
    return f"/deployments/{contract}"


def is_link_number(text: str) -> bool:
    """Whether a link can carry it as an issuer's or a survey's number."""
    return _NUMBER.fullmatch(text) is not None


def parse_link(text: str) -> Link:
    """As it comes out of a mail program. It holds a code, so no message repeats it."""
    address, _, fragment = text.strip().strip("<>\"'.\ufeff").partition("#")
    fields = parse_qs(unquote(fragment).replace("&amp;", "&"))
    # A damaged survey number is no reason to turn away a good invitation.
    named = fields.get("survey", [])
    survey = int(named[0]) if len(named) == 1 and is_link_number(named[0]) else None
    deployment, surveyor = (fields.get(name, [None])[0] for name in ("deployment", "surveyor"))
    try:
        urlsplit(address)
        (issuer,), (code,) = fields["issuer"], fields["code"]
        if not is_link_number(issuer):
            raise ValueError
        server, code = server_url(address), normalised_code(code)
        return Link(server, int(issuer), code, survey, deployment, surveyor)
    except (KeyError, ValueError, VdpError):
        raise VdpError(
            "invalid-link",
            "That isn't a whole invitation link, which ends in /wallet#issuer=N&code=CODE. "
            "In a shell, put quotes round it.",
        ) from None
