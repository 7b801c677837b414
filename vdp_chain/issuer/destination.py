"""The survey that invitation links lead to."""

from collections.abc import Container, Sequence

import sqlalchemy as sa

from vdp_chain.chain.connection import Chain
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.issuer import reservations
from vdp_chain.issuer.invitations import Invitation
from vdp_chain.protocol.link import LinkedSurvey, is_link_number
from vdp_chain.text import counted


class Destination:
    """Refuses links to a survey that their people could never answer.

    A survey that hasn't opened can't be checked. That is the usual case, for people must be on the
    list before it opens.
    """

    def __init__(self, chain: Chain, issuers: Container[int], survey: int) -> None:
        self.survey = LinkedSurvey(survey, chain.surveys.address)
        self._frozen: StatusList | None = None
        if not is_link_number(str(survey)):
            raise VdpError("unknown-survey", f"{survey} is no survey's number.")
        if survey > chain.surveys.count():
            return
        live = chain.survey(survey)
        if (asked := live.survey.opening.terms.issuer) not in issuers:
            raise VdpError(
                "wrong-issuer", f"Survey {survey} is for the members of issuer {asked}, not yours."
            )
        live.state.check_open()
        self._frozen = chain.frozen_list(live.survey)

    def check_admits(self, connection: sa.Connection, invitations: Sequence[Invitation]) -> None:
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
