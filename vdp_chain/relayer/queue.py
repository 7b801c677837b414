"""The durable queue of responses. A response goes queued, sent, then confirmed or failed.

A queued response is held at first, for its mix or batch. Only one that has been released is sent.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import sqlalchemy as sa

from vdp_chain.chain.deployment.deployment import Deployment
from vdp_chain.chain.rpc.node import Block
from vdp_chain.errors import VdpError
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.survey.survey import SurveyState
from vdp_chain.relayer import arrivals
from vdp_chain.relayer.clock import CLOCK
from vdp_chain.relayer.tables import among, last_mixes, responses, source
from vdp_chain.storage.database import Database

Status = Literal["queued", "sent", "confirmed", "failed"]

#: Column values that clear a response's outcome, after a reorg or a return to the queue.
UNDECIDED: Mapping[str, None] = dict.fromkeys(("transaction", "reason", "block", "block_hash"))

#: A surveyor could otherwise close and extend after every response, and have each sent alone. Two
#: allow for one extension that comes too late, or one `close` that is taken back.
_MOST_SHORT_MIXES = 2


class Hold(NamedTuple):
    """How long a response may wait for its mix or batch."""

    #: The survey's `batch_wait` in seconds, if it has one and isn't mixed.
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
        """Give the ticket as the API shows it, without the fields that are unset."""
        optional = {"tx": self.transaction, "reason": self.reason, "send_by": self.send_by}
        present = {key: value for key, value in optional.items() if value is not None}
        return {"nullifier": str(self.nullifier), "status": self.status, **present}


@dataclass(frozen=True)
class Backlog:
    """One survey's queued responses, in summary."""

    survey: int
    scope: int
    #: How many there are, and how many of those are held.
    size: int
    held: int
    #: The earliest and the latest block at which they are known to have arrived.
    first_block: int
    last_block: int
    #: When the first of the held ones arrived, by `CLOCK`.
    oldest: float
    asked_wait: int | None
    #: The earliest time promised to any of them. None if all predate the `send_by` column.
    send_by: int | None


@dataclass(frozen=True)
class Waiting:
    """A released response that is ready for a batch."""

    response: Response
    #: How many mined batches with this response in them have reverted.
    failures: int


class Places(NamedTuple):
    """How many of a survey's places this queue's responses have, as of one block."""

    #: Those that the contract had counted by then.
    counted: int
    #: Those that they will still need.
    promised: int


class Queue:
    """One deployment's responses in the relayer's database. It refuses another's database."""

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
        """Give where a response stands, or None if it was never taken."""
        with self._database.reading() as connection:
            return _ticket(connection, nullifier)

    def add(
        self,
        offered: Sequence[Response],
        state: SurveyState,
        block: int,
        hold: Hold,
        counted: Collection[int] = (),
    ) -> dict[int, Ticket]:
        """Queue as many of `offered` as the survey can pay for, and give their tickets by nullifier.

        `state` is as of `block`. Responses that are queued, sent or confirmed after that block will
        use some of its room, so they are subtracted. `counted` names any sent ones that were mined
        by `block`, which mustn't be subtracted twice.
        """
        tickets, scope = {}, state.inputs.scope
        with self._database.writing() as connection:
            left = state.room - _promised(connection, scope, block, counted)
            # This is checked in the transaction, so that no response slips in behind the last mix.
            if left > 0:
                _check_a_mix_is_to_come(connection, state, block)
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

    def check_a_mix_is_to_come(self, state: SurveyState, block: int) -> None:
        """Raise what `add` would if the survey's last mix has left. `state` is as of `block`."""
        with self._database.reading() as connection:
            _check_a_mix_is_to_come(connection, state, block)

    def places(self, scope: int, block: int, counted: Collection[int]) -> Places:
        """Count the survey's places that this queue has used and promised. `counted` is as for `add`."""
        alive = sa.select(sa.func.count()).where(
            responses.c.status.in_(("queued", "sent", "confirmed")), responses.c.scope == str(scope)
        )
        with self._database.reading() as connection:
            promised = _promised(connection, scope, block, counted)
            return Places(connection.execute(alive).scalar_one() - promised, promised)

    def sent(self, scope: int) -> list[int]:
        """List the nullifiers of a survey's responses that are in unmined batches."""
        with self._database.reading() as connection:
            return _nullifiers(connection, scope, "sent")

    def queued(self, scope: int) -> list[int]:
        """List the nullifiers of a survey's responses that are in no batch, held or not."""
        with self._database.reading() as connection:
            return _nullifiers(connection, scope, "queued")

    def held(self, scope: int) -> list[int]:
        """List the nullifiers of a survey's held responses, the oldest first."""
        with self._database.reading() as connection:
            return _nullifiers(connection, scope, "queued", responses.c.is_held)

    def backlogs(self) -> list[Backlog]:
        """Summarise each survey's queued responses. The survey that has waited longest is first."""
        column, least, most = responses.c, sa.func.min, sa.func.max
        summary = (
            sa.func.count(),
            sa.func.count().filter(column.is_held),
            least(column.received_block),
            most(column.received_block),
            sa.func.coalesce(least(column.received_at).filter(column.is_held), 0),
            most(column.asked_wait),
            least(column.send_by),
        )
        query = (
            sa.select(column.survey, column.scope, *summary)
            .where(column.status == "queued")
            .group_by(column.survey, column.scope)
            .order_by(least(column.received_at))
        )
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        return [Backlog(survey, int(scope), *rest) for survey, scope, *rest in rows]

    def reschedule(self, scope: int, send_by: int) -> None:
        """Change the time on the tickets of a survey's held responses."""
        held = (*_with_status(scope, "queued"), responses.c.is_held)
        with self._database.writing() as connection:
            connection.execute(responses.update().where(*held).values(send_by=send_by))

    def release(self, nullifiers: Collection[int], *, purge: bool) -> None:
        """End the hold on these responses. `purge` is for holds long enough to have hidden anything."""
        with self._database.writing() as connection:
            arrivals.release(connection, nullifiers)
            if purge:
                arrivals.request_purge(connection)

    def release_last_mix(self, state: SurveyState, head: Block, least_mix: int) -> None:
        """Let all of a survey's responses be sent, and take no more."""
        scope = state.inputs.scope
        with self._database.writing() as connection:
            held = _nullifiers(connection, scope, "queued", responses.c.is_held)
            earlier = connection.execute(_LAST_MIX, {"scope": str(scope)}).first()
            short_mixes = (earlier.short_mixes if earlier else 0) + (0 < len(held) < least_mix)
            arrivals.release(connection, held)
            arrivals.request_purge(connection)
            connection.execute(last_mixes.delete().where(last_mixes.c.scope == str(scope)))
            record = (str(scope), head.number, state.closes_at, state.max_responses, short_mixes)
            connection.execute(last_mixes.insert().values(record))

    def next_released(self, scope: int, limit: int) -> list[Waiting]:
        """Give the next responses to send, by nullifier, which says nothing of their arrival.

        Any from a batch that reverted go after the others.
        """
        query = (
            responses.select()
            .where(*_with_status(scope, "queued"), ~responses.c.is_held)
            .order_by(responses.c.failures, responses.c.nullifier)
            .limit(limit)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        return [Waiting(Response.from_bytes(row.body), row.failures) for row in rows]

    def confirm(self, transactions: Mapping[int, str | None], seen_at: Block) -> None:
        """Mark queued responses that someone else submitted, each with its transaction if known."""
        outcomes = {each: {"transaction": sent} for each, sent in transactions.items()}
        self._decide("confirmed", outcomes, seen_at)

    def fail(self, nullifiers: Collection[int], reason: str, seen_at: Block) -> None:
        """Mark queued responses as failed. A reorg of `seen_at` queues them again."""
        self._decide("failed", {each: {"reason": reason} for each in nullifiers}, seen_at)

    def totals(self) -> dict[str, int]:
        """Count the responses of each status, over all surveys."""
        query = sa.select(responses.c.status, sa.func.count()).group_by(responses.c.status)
        with self._database.reading() as connection:
            found = {row[0]: row[1] for row in connection.execute(query)}
        return {status: found.get(status, 0) for status in get_args(Status)}

    def _decide(
        self, status: Status, details: Mapping[int, Mapping[str, str | None]], seen_at: Block
    ) -> None:
        """Give queued responses their outcome, each with its further columns, and erase their arrival."""
        decided = {"status": status, "block": seen_at.number, "block_hash": seen_at.hash}
        with self._database.writing() as connection:
            arrivals.release(connection, details)
            arrivals.request_purge(connection)
            for nullifier in sorted(details):
                queued = responses.update().where(
                    among([nullifier]), responses.c.status == "queued"
                )
                connection.execute(queued.values(**decided, **details[nullifier]))


def _with_status(scope: int, status: Status) -> tuple[sa.ColumnElement[bool], ...]:
    return responses.c.status == status, responses.c.scope == str(scope)


def _nullifiers(
    connection: sa.Connection, scope: int, status: Status, *further: sa.ColumnElement[bool]
) -> list[int]:
    wanted = (*_with_status(scope, status), *further)
    query = sa.select(responses.c.nullifier).where(*wanted).order_by(responses.c.received_at)
    return list(map(int, connection.scalars(query)))


def _promised(connection: sa.Connection, scope: int, block: int, counted: Collection[int]) -> int:
    place = {"scope": str(scope), "block": block, "counted": list(map(str, counted))}
    return sum(connection.execute(count, place).scalar_one() for count in _PLACES_PROMISED)


def _check_a_mix_is_to_come(connection: sa.Connection, state: SurveyState, block: int) -> None:
    """Raise if the survey's last mix has left, unless an extension since makes room for another."""
    then = connection.execute(_LAST_MIX, {"scope": str(state.inputs.scope)}).first()
    if then is None:
        return
    if then.short_mixes >= _MOST_SHORT_MIXES:
        raise VdpError(
            "too-late-to-mix",
            f"Survey {state.id} has been ended {then.short_mixes} times with a mix that was too "
            "small to hide its people, so no more responses are taken.",
        )
    is_extended = state.closes_at > then.closes_at or state.max_responses > then.max_responses
    if not (is_extended and block > then.block):
        raise VdpError(
            "too-late-to-mix",
            f"Survey {state.id}'s last mix has left. A later response would have no others to "
            "hide among, so none is taken.",
        )


def _new_row(response: Response, scope: int, block: int) -> dict[str, Any]:
    return {
        "nullifier": str(response.nullifier),
        "survey": response.survey,
        "scope": str(scope),
        "body": response.to_bytes(),
        "received_at": CLOCK.now(),
        "received_block": block,
        "status": "queued",
        "is_held": True,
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
_LAST_MIX = last_mixes.select().where(last_mixes.c.scope == sa.bindparam("scope"))
_TICKET = sa.select(
    responses.c.status, responses.c.transaction, responses.c.reason, responses.c.send_by
).where(responses.c.nullifier == sa.bindparam("nullifier"))


def _ticket(connection: sa.Connection, nullifier: int) -> Ticket | None:
    row = connection.execute(_TICKET, {"nullifier": str(nullifier)}).first()
    if row is None:
        return None
    return Ticket(nullifier, row.status, row.transaction, row.reason, row.send_by)
