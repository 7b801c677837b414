"""Moves an issuer to a new entry in the registry, for a longer schema or another publisher."""

import time
from dataclasses import dataclass

import sqlalchemy as sa

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.sending.payer import Payer
from vdp_chain.errors import VdpError
from vdp_chain.issuer.keys import IssuerKeys
from vdp_chain.issuer.publishing import Publication
from vdp_chain.issuer.registration import register_once
from vdp_chain.issuer.tables import identity, successions
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.identity.succession import (
    MAX_SUCCESSIONS,
    Succession,
    Successions,
    abandoned_entries,
    alterations,
)
from vdp_chain.storage.database import Database

_MOST_NAMED = 10
_FINALITY_POLL_SECONDS = 12
#: Half an hour in all. Ethereum takes some 13 minutes, and a rollup a little longer.
_FINALITY_POLLS = 150


@dataclass(frozen=True)
class Extension:
    """An issuer's move from one id to the next, and the publication that followed it."""

    predecessor: int
    #: The id under which new surveys should open.
    issuer: int
    publication: Publication


def stored_successions(connection: sa.Connection) -> Successions:
    """Give every succession that the issuer has signed, oldest first."""
    documents = connection.scalars(sa.select(successions.c.document).order_by("successor"))
    steps = (Successions.from_bytes(each, "A stored succession").steps for each in documents)
    return Successions(steps=sum(steps, ()))


def stored_schema(connection: sa.Connection) -> Schema:
    """Give the newest entry's schema, with its keys for reading a roster."""
    stored = connection.execute(sa.select(identity.c.schema)).scalar_one()
    return Schema.from_bytes(stored, "The issuer's stored schema")


def entries(connection: sa.Connection) -> list[int]:
    """The issuer's ids in the registry, oldest first."""
    earlier = [step.predecessor.id for step in stored_successions(connection).steps]
    return [*earlier, connection.execute(sa.select(identity.c.issuer)).scalar_one()]


def live_entries(connection: sa.Connection) -> list[int]:
    """The ids that still get the issuer's lists, oldest first."""
    abandoned = abandoned_entries(stored_successions(connection).steps)
    return [each for each in entries(connection) if each not in {ref.id for ref in abandoned}]


def extend(
    database: Database, chain: Chain, keys: IssuerKeys, payer: Payer, longer: Schema
) -> None:
    """Succeed to an entry with a longer schema, unless the last succession did just that."""
    current, steps = _newest_entry(database)
    before = chain.registry.registration(current)
    if longer.published() == before.published_schema:
        if not steps or steps[-1].replaces_publisher:
            raise VdpError("nothing-to-extend", "This is the registered schema: it adds nothing.")
        return
    _check_extends(before.schema, longer)
    if (publisher := chain.registry.state(current).publisher) != payer.address:
        raise VdpError(
            "not-publisher",
            f"Pay from the publisher's account, {publisher}: one account must publish to both entries.",
        )
    _succeed(database, chain, keys, payer, longer)


def replace_publisher(database: Database, chain: Chain, keys: IssuerKeys, payer: Payer) -> None:
    """Succeed to an entry that the payer publishes, unless the last succession did just that."""
    current, steps = _newest_entry(database)
    if chain.registry.state(current).publisher != payer.address:
        with database.reading() as connection:
            schema = stored_schema(connection)
        _succeed(database, chain, keys, payer, schema)
    elif not (steps and steps[-1].replaces_publisher):
        raise VdpError(
            "already-publisher",
            f"{payer.address} is the publisher already. Pay from the account that is to replace it.",
        )


def _newest_entry(database: Database) -> tuple[int, tuple[Succession, ...]]:
    """Give the newest id, and the steps that led to it."""
    with database.reading() as connection:
        return entries(connection)[-1], stored_successions(connection).steps


def _succeed(
    database: Database, chain: Chain, keys: IssuerKeys, payer: Payer, schema: Schema
) -> None:
    """Registers the schema with the payer as its publisher, and signs that entry as the successor."""
    current, steps = _newest_entry(database)
    if len(steps) >= MAX_SUCCESSIONS:
        raise VdpError(
            "too-many-extensions",
            f"An issuer can move to a new number {MAX_SUCCESSIONS} times at most.",
        )
    registry = chain.registry
    before = registry.registration(current)
    successor = register_once(chain, payer, before.key, schema, current + 1)
    # A reorg could give that id to an impostor's entry, and a signature can't be taken back.
    _wait_until_final(chain, successor)
    after = registry.registration(successor)
    is_own = after.key == before.key and registry.state(successor).publisher == payer.address
    if not is_own or after.published_schema != schema.published():
        raise VdpError("extension-undone", "A reorg moved the new entry. Run the command again.")

    step = Succession.signed(
        keys.signing, registry.ref(current), before.schema_hash, successor, after.schema_hash
    )
    with database.writing() as connection:
        moved = identity.update().where(identity.c.issuer == current)
        if not connection.execute(
            moved.values(issuer=successor, schema=schema.to_bytes())
        ).rowcount:
            raise VdpError(
                "finished-elsewhere", "Another run signed a succession while this one waited."
            )
        document = Successions(steps=(step,)).to_bytes()
        connection.execute(successions.insert().values(successor=successor, document=document))


def _check_extends(shorter: Schema, longer: Schema) -> None:
    if found := list(alterations(shorter, longer)):
        raise VdpError(
            "schema-changed",
            " ".join(
                [
                    "That would change what existing credentials say, so nothing was changed.",
                    *found[:_MOST_NAMED],
                    "Put new options and attributes at the end.",
                ]
            ),
        )


def _wait_until_final(chain: Chain, issuer: int) -> None:
    if chain.node.is_local:
        # It makes no blocks while idle.
        return
    has_said = False
    for _ in range(_FINALITY_POLLS):
        if (finalized := chain.node.finalized()) is not None:
            if chain.registry.was_registered_by(issuer, finalized.number):
                return
            has_said = True
        time.sleep(_FINALITY_POLL_SECONDS)
    cause, remedy = (
        ("the chain hasn't finalized that yet", "later")
        if has_said
        else ("the node doesn't say which blocks are final", "with another node")
    )
    raise VdpError(
        "not-final",
        f"The new entry is registered as issuer {issuer}, but {cause}. Run the same command "
        f"{remedy} to finish. It won't register again.",
    )
