"""The durable queue of responses. A response goes queued, sent, then confirmed or failed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from vdp_chain.chain.deployment import Deployment
from vdp_chain.chain.rpc.node import Block
from vdp_chain.errors import VdpError
from vdp_chain.protocol.response import Response
from vdp_chain.relayer.clock import CLOCK
from vdp_chain.relayer.tables import responses, source
from vdp_chain.storage.database import Database

Status = Literal["queued", "sent", "confirmed", "failed"]

#: The columns of a response that has no outcome, or has lost it.
UNDECIDED: Mapping[str, None] = dict.fromkeys(("transaction", "reason", "block", "block_hash"))
#: Those of one whose nullifier may be public. Anyone could then ask for its ticket, and the time
#: promised would tell them when it arrived. Nor should it be held a second time.
NO_LONGER_HELD: Mapping[str, int] = {"send_by": 0}


class Hold(NamedTuple):
    #: The survey's `batch_wait`.
    asked_wait: int | None
    #: By the chain's time.
    send_by: int


@dataclass(frozen=True)
class Ticket:
    """Where a response stands with the relayer. Only the chain's word on it counts."""

    nullifier: int
    status: Status
    transaction: str | None = None
    reason: str | None = None
    #: While it is held, the chain's time by which it will be sent. It may go sooner.
    send_by: int | None = None

    def to_json(self) -> dict[str, Any]:
        optional = {"tx": self.transaction, "reason": self.reason, "send_by": self.send_by}
        present = {key: value for key, value in optional.items() if value is not None}
        return {"nullifier": str(self.nullifier), "status": self.status, **present}


@dataclass(frozen=True)
class Backlog:
    survey: int
    scope: int
    size: int
    oldest: float
    asked_wait: int | None
    #: The earliest of its responses'. None if they were all queued by a release that gave none.
    send_by: int | None


@dataclass(frozen=True)
class Waiting:
    response: Response
    failures: int
    received_block: int


class Queue:
    def __init__(self, database: Database, deployment: Deployment) -> None:
        self._database = database
        mine = (deployment.chain_id, deployment.surveys)
        with database.writing() as connection:
            found = connection.execute(source.select()).first()
            if found is None:
                connection.execute(source.insert().values(mine))
            elif (found.chain_id, found.contract) != mine:
                raise VdpError(
                    "foreign-queue",
                    f"The relayer's queue at {database.name} is for the contract at "
                    f"{found.contract} on chain {found.chain_id}. Use another database.",
                )

    def ticket(self, nullifier: int) -> Ticket | None:
        with self._database.reading() as connection:
            return _ticket(connection, nullifier)

    def add(
        self,
        offered: Sequence[Response],
        scope: int,
        block: int,
        room: int,
        hold: Hold,
        counted: Collection[int] = (),
    ) -> dict[int, Ticket]:
        """Store as many as fit the survey's `room` at `block`, beside those promised it already.

        `counted` are responses still marked as sent, that `room` already allows for. The result
        has a ticket for each nullifier, except those that didn't fit.
        """
        tickets = {}
        with self._database.writing() as connection:
            place = {"scope": str(scope), "block": block, "counted": list(map(str, counted))}
            left = room - sum(connection.execute(count, place).scalar_one() for count in _PROMISED)
            for response in offered:
                nullifier = response.nullifier
                known = _ticket(connection, nullifier)
                if known is not None and known.status != "failed":
                    tickets[nullifier] = known
                elif left > 0:
                    if known is not None:
                        connection.execute(responses.delete().where(among([nullifier])))
                    connection.execute(_INSERT, _new_row(response, scope, block) | hold._asdict())
                    tickets[nullifier] = Ticket(nullifier, "queued", send_by=hold.send_by)
                    left -= 1
        return tickets

    def sent(self, scope: int) -> list[int]:
        wanted = (responses.c.status == "sent", responses.c.scope == str(scope))
        with self._database.reading() as connection:
            return list(
                map(int, connection.scalars(sa.select(responses.c.nullifier).where(*wanted)))
            )

    def backlogs(self) -> list[Backlog]:
        """For each survey with queued responses, starting with the one that has waited longest."""
        oldest = sa.func.min(responses.c.received_at)
        hold = (sa.func.max(responses.c.asked_wait), sa.func.min(responses.c.send_by))
        query = (
            sa.select(responses.c.survey, responses.c.scope, sa.func.count(), oldest, *hold)
            .where(responses.c.status == "queued")
            .group_by(responses.c.survey, responses.c.scope)
            .order_by(oldest)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        return [Backlog(survey, int(scope), *rest) for survey, scope, *rest in rows]

    def next_waiting(self, scope: int, limit: int) -> list[Waiting]:
        """The oldest first, except that any from a batch that reverted go after the others."""
        query = (
            responses.select()
            .where(responses.c.status == "queued", responses.c.scope == str(scope))
            .order_by(responses.c.failures, responses.c.received_at)
            .limit(limit)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        return [
            Waiting(Response.from_bytes(row.body), row.failures, row.received_block) for row in rows
        ]

    def confirm(self, transactions: Mapping[int, str | None], seen_at: Block) -> None:
        """For queued responses that someone else got counted."""
        with self._database.writing() as connection:
            for nullifier, transaction in transactions.items():
                _decide(
                    connection, [nullifier], seen_at, status="confirmed", transaction=transaction
                )

    def fail(self, nullifiers: Collection[int], reason: str, seen_at: Block) -> None:
        with self._database.writing() as connection:
            _decide(connection, nullifiers, seen_at, status="failed", reason=reason)

    def totals(self) -> dict[str, int]:
        query = sa.select(responses.c.status, sa.func.count()).group_by(responses.c.status)
        with self._database.reading() as connection:
            found = {row[0]: row[1] for row in connection.execute(query)}
        return {
            status: found.get(status, 0) for status in ("queued", "sent", "confirmed", "failed")
        }


def among(nullifiers: Collection[int]) -> sa.ColumnElement[bool]:
    return responses.c.nullifier.in_(list(map(str, nullifiers)))


def _decide(
    connection: sa.Connection, nullifiers: Collection[int], seen_at: Block, **outcome: str | None
) -> None:
    queued = responses.update().where(among(nullifiers), responses.c.status == "queued")
    place = {"block": seen_at.number, "block_hash": seen_at.hash}
    connection.execute(queued.values(**place, **NO_LONGER_HELD, **outcome))


def _new_row(response: Response, scope: int, block: int) -> dict[str, Any]:
    return {
        "nullifier": str(response.nullifier),
        "survey": response.survey,
        "scope": str(scope),
        "body": response.to_bytes(),
        "received_at": CLOCK.now(),
        "received_block": block,
        "status": "queued",
        "failures": 0,
    }


# Built once, because each response that arrives runs them.
_INSERT = responses.insert()
_PROMISED = [
    sa.select(sa.func.count()).where(
        responses.c.scope == sa.bindparam("scope"),
        responses.c.nullifier.not_in(sa.bindparam("counted", expanding=True)),
        which,
    )
    for which in (
        responses.c.status.in_(("queued", "sent")),
        (responses.c.status == "confirmed") & (responses.c.block > sa.bindparam("block")),
    )
]
_TICKET = sa.select(
    responses.c.status, responses.c.transaction, responses.c.reason, responses.c.send_by
).where(responses.c.nullifier == sa.bindparam("nullifier"))


def _ticket(connection: sa.Connection, nullifier: int) -> Ticket | None:
    row = connection.execute(_TICKET, {"nullifier": str(nullifier)}).first()
    if row is None:
        return None
    return Ticket(nullifier, row.status, row.transaction, row.reason, row.send_by or None)
