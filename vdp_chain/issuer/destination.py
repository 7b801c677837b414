"""The survey that invitation links lead to."""

from collections.abc import Sequence

import sqlalchemy as sa

from vdp_chain.chain.connection import Chain
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.issuer import reservations
from vdp_chain.issuer.invitations import Invitation
from vdp_chain.protocol.identity.link import LinkedSurvey, is_link_number
from vdp_chain.protocol.values import parse_address
from vdp_chain.text import counted


class Destination:
    """Refuses links to a survey that their people could never answer.

    A survey that hasn't opened can't be checked. That is the usual case, for people must be on the
    list before it opens. Its links name the account that is to open it, which wallets check.
    """

    def __init__(
        self, chain: Chain, issuers: Sequence[int], survey: int, surveyor: str | None
    ) -> None:
        chain.version.check_writable("no link can lead to a survey on this deployment")
        self._frozen: StatusList | None = None
        if not is_link_number(str(survey)):
            raise VdpError("unknown-survey", f"{survey} is no survey's number.")
        surveyor = None if surveyor is None else parse_address(surveyor)
        if survey > chain.surveys.count():
            surveyor = surveyor or chain.registry.state(issuers[-1]).publisher
            self.survey = LinkedSurvey(survey, chain.surveys.address, surveyor)
            return
        live = chain.survey(survey)
        self.survey = LinkedSurvey(survey, chain.surveys.address, live.state.surveyor)
        if surveyor not in (None, self.survey.surveyor):
            raise VdpError(
                "wrong-surveyor",
                f"Survey {survey} was opened by {self.survey.surveyor}, not by {surveyor}.",
            )
        if (asked := live.survey.opening.terms.issuer) not in issuers:
            raise VdpError(
                "wrong-issuer", f"Survey {survey} is for the members of issuer {asked}, not yours."
            )
        live.state.check_open()
        self._frozen = chain.frozen_list(live.survey)

    def check_admits(self, connection: sa.Connection, invitations: Sequence[Invitation]) -> None:
        """Refuse invitations whose people have no unused serial in an open survey's list."""
        if self._frozen is None:
            return
        ids = (invitation.id for invitation in invitations)
        if left_out := reservations.left_out(connection, ids, self._frozen):
            raise VdpError(
                "credential-unpublished",
                f"Survey {self.survey.number} is open already, with no unused serial for "
                f"{counted(len(left_out), 'person', 'people')} whose link would lead to it. Nothing "
                "was changed. Invite with --reserve, publish, and only then open the survey.",
            )
