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

#: Column values that clear a response's outcome, after a reorg or a return to the queue.
UNDECIDED: Mapping[str, None] = dict.fromkeys(("transaction", "reason", "block", "block_hash"))
#: Column values for a response that leaves the queue. Its nullifier may now be public, so anyone
#: could fetch its ticket and work out from `send_by` when it arrived. A `send_by` of 0 is left out
#: of tickets, and makes the response due at once if it is ever queued again.
NO_LONGER_HELD: Mapping[str, int] = {"send_by": 0}


class Hold(NamedTuple):
    """How long a response may wait for a fuller batch."""

    #: The survey's `batch_wait` in seconds, if it has one.
    asked_wait: int | None
    #: The block timestamp by which the relayer promises to send it.
    send_by: int


@dataclass(frozen=True)
class Ticket:
    """Where a response stands with the relayer. A wallet checks the chain before it believes this."""

    nullifier: int
    status: Status
    transaction: str | None = None
    reason: str | None = None
    #: While the response is held, the block timestamp by which it will be sent. It may go sooner.
    send_by: int | None = None

    def to_json(self) -> dict[str, Any]:
        optional = {"tx": self.transaction, "reason": self.reason, "send_by": self.send_by}
        present = {key: value for key, value in optional.items() if value is not None}
        return {"nullifier": str(self.nullifier), "status": self.status, **present}


@dataclass(frozen=True)
class Backlog:
    """One survey's queued responses, in summary."""

    survey: int
    scope: int
    size: int
    #: When the first of them arrived, by `CLOCK`.
    oldest: float
    asked_wait: int | None
    #: The earliest time promised to any of them. None if all predate the `send_by` column.
    send_by: int | None


@dataclass(frozen=True)
class Waiting:
    response: Response
    #: How many mined batches with this response in them have reverted.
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
        """Queue as many of `offered` as the survey can pay for, and give their tickets by nullifier.

        `room` is the places that the contract had left at `block`. Responses that are queued, sent
        or confirmed after that block will use some of those, so they are subtracted. `counted`
        names any sent ones that were mined by `block`, which mustn't be subtracted twice.
        """
        tickets = {}
        with self._database.writing() as connection:
            place = {"scope": str(scope), "block": block, "counted": list(map(str, counted))}
            left = room - sum(
                connection.execute(count, place).scalar_one() for count in _PLACES_PROMISED
            )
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
        """One for each survey with queued responses. The survey that has waited longest is first."""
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
        """Mark queued responses that someone else submitted, each with its transaction if known."""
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


# These statements run for every response that arrives, so they are built only once.
_INSERT = responses.insert()
_PLACES_PROMISED = [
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
