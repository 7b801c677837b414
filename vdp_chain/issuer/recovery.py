"""Makes a restored database safe to sign with, and says whom that shuts out of open surveys."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from vdp_chain.chain.connection import Chain
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.issuer import members, reservations, serials
from vdp_chain.issuer.tables import Membership, credentials, people
from vdp_chain.protocol.survey.live_survey import LiveSurvey

#: The default headroom has this much room, beyond the roster, for people whom the backup never knew.
ROOM_FOR_NEWCOMERS = 10_000


@dataclass(frozen=True)
class LockedOut:
    """Those whom a recovery leaves unable to answer one open survey.

    Any of them who got their credential after the backup was made can still answer with it.
    """

    survey: int
    #: The ids of members whose place in the survey's list was reserved, and not yet signed.
    people: tuple[str, ...]
    #: How many further places in that list belong to people whom this database can't name.
    unknown: int


def recover(
    connection: sa.Connection, published: Sequence[StatusList], headroom: int | None, renew_by: int
) -> int:
    """Give up all that a lost copy of the database may have issued.

    It returns how many serials that was. `published` has the list of each entry in use.
    """
    # One sync can take a serial for everyone, so no smaller headroom is safe.
    is_listed = people.c.membership != Membership.LEFT
    roster = connection.execute(sa.select(sa.func.count()).where(is_listed)).scalar_one()
    headroom = roster + ROOM_FOR_NEWCOMERS if headroom is None else max(headroom, roster)
    together = StatusList(
        max(each.issued for each in published),
        frozenset[int]().union(*(each.revoked for each in published)),
    )
    return (
        serials.give_up_unknown(connection, together, headroom)
        + reservations.give_up_all(connection)
        + members.cancel_unused_codes(connection, renew_by)
    )


def open_lists(chain: Chain, entries: Container[int]) -> Iterator[tuple[int, StatusList]]:
    """Each open survey of these entries, with the list that it froze."""
    for live in chain.list_surveys():
        if not isinstance(live, LiveSurvey) or live.state.status != "open":
            continue
        if live.survey.opening.terms.issuer in entries:
            try:
                yield live.survey.id, chain.frozen_list(live.survey)
            except VdpError as error:
                # No wallet would answer a survey with a false root, so nobody loses it.
                if error.code != "wrong-status-root":
                    raise


def locked_out(connection: sa.Connection, lists: dict[int, StatusList]) -> list[LockedOut]:
    """Find whom a recovery would shut out of each survey, given the list that it froze."""
    unsigned = connection.execute(
        sa.select(people.c.id, credentials.c.serial)
        .join_from(people, credentials)
        .where(people.c.membership == Membership.MEMBER, credentials.c.expiry_day.is_(None))
        .order_by(people.c.id)
    ).all()
    is_known = credentials.c.person.is_not(None) | credentials.c.commitment_tag.is_not(None)
    known = connection.scalars(sa.select(credentials.c.serial).where(is_known)).all()
    found = (
        LockedOut(
            survey,
            people=tuple(id_ for id_, serial in unsigned if serial in frozen),
            unknown=len(frozen) - sum(serial in frozen for serial in known),
        )
        for survey, frozen in lists.items()
    )
    return [each for each in found if each.people or each.unknown]
