"""Counts an issuer's people and serials."""

from dataclasses import dataclass

import sqlalchemy as sa

from vdp_chain.chain.contracts.registry import IssuerState
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.issuer import members, reservations
from vdp_chain.issuer.tables import Membership, people


@dataclass(frozen=True)
class IssuerStatus:
    """Counts of an issuer's people and serials, and of what it hasn't published yet."""

    issuer: int
    publisher: str
    #: Members: those invited, less those who left or were revoked.
    people: int
    #: Invitations that haven't been used.
    waiting: int
    #: Serials that have been taken, reserved ones included.
    issued: int
    revoked: int
    publications: int
    #: Valid serials in the last publication: those that can answer a survey opened now.
    crowd: int
    unpublished_credentials: int
    unpublished_revocations: int
    #: Those of `waiting` who have a serial already.
    reserved: int
    #: Members who have enrolled, and have a credential or can fetch one.
    joined: int
    #: Those of `joined` whose wallets have a new credential to fetch.
    refreshing: int


def status_of(
    connection: sa.Connection, state: IssuerState, published: StatusList, wanted: StatusList
) -> IssuerStatus:
    """Count the members, and compare the published list with the database's."""

    def count(*conditions: sa.ColumnElement[bool]) -> int:
        query = sa.select(sa.func.count()).where(people.c.membership == Membership.MEMBER)
        return connection.execute(query.where(*conditions)).scalar_one()

    return IssuerStatus(
        issuer=state.id,
        publisher=state.publisher,
        people=count(),
        waiting=count(members.has_unused_code()),
        issued=wanted.issued,
        revoked=len(wanted.revoked),
        publications=state.publications,
        crowd=len(published),
        unpublished_credentials=wanted.issued - published.issued,
        unpublished_revocations=len(wanted.revoked - published.revoked),
        reserved=reservations.count(connection, for_refresh=False),
        joined=count(members.has_joined()),
        refreshing=reservations.count(connection, for_refresh=True),
    )
