"""The publications that take the chain's status list to the issuer's own."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.registry import IssuerState
from vdp_chain.chain.contracts.reverts import stale_publication
from vdp_chain.chain.sending.job import Job
from vdp_chain.chain.sending.payer import Account, Payer
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.issuer import serials
from vdp_chain.protocol.values import parse_address
from vdp_chain.storage.database import Database

#: 90 KB of calldata: under the 128 KB that nodes relay, and far under the gas cap.
MAX_REVOCATIONS = 30_000


@dataclass(frozen=True)
class Step:
    """One publication: the list after it, and the serials that it newly revokes."""

    after: StatusList
    revoked: tuple[int, ...]


@dataclass(frozen=True)
class Publication:
    """What `publish` changed. With nothing to publish, it has no transactions."""

    added: int
    revoked: int
    crowd: int
    gas_used: int
    transactions: tuple[str, ...]


def published_list(chain: Chain, entry: int) -> tuple[IssuerState, StatusList]:
    """Read an entry's state from the registry, with the list that it last published."""
    state = chain.registry.state(entry)
    return state, chain.registry.status_list(entry, state.publications)


def lists_of(
    chain: Chain, database: Database, entry: int
) -> tuple[IssuerState, StatusList, StatusList]:
    """An entry's state, its list on chain, and the list as the database says that it should be."""
    state, published = published_list(chain, entry)
    with database.reading() as connection:
        wanted = serials.own_list(connection)
    serials.check_not_behind(wanted.issued, published.issued)
    return state, published, wanted


def publish_to_each(
    chain: Chain, database: Database, payer: Payer, entries: Iterable[int]
) -> Publication:
    """Publish to each entry. Give the last one's counts, with the gas and transactions of all.

    `entries` are oldest first. A backup may know only the oldest, so that must never be behind.
    """
    done = []
    for entry in entries:
        with payer.job(chain.node, "publish", chain.registry.address, entry) as job:
            done.append(publish(chain, job, *lists_of(chain, database, entry)))
    return replace(
        done[-1],
        gas_used=sum(each.gas_used for each in done),
        transactions=sum((each.transactions for each in done), ()),
    )


def publish(
    chain: Chain, job: Job, state: IssuerState, published: StatusList, wanted: StatusList
) -> Publication:
    """Send what takes one entry's list from `published` to `wanted`, if they differ."""
    registry, receipts = chain.registry, job.earlier
    before = published
    if receipts:
        # The result counts what an earlier run published and never reported.
        before = registry.status_list(state.id, registry.published_in(receipts[0])[0] - 1)
    steps = plan_publications(published, wanted, MAX_REVOCATIONS)
    is_current = (steps[-1].after.root, wanted.issued) == (state.status_root, state.issued)
    if not is_current and (wanted.issued or state.publications):
        for step in steps:
            receipts.append(job.send(registry.publish(state, step.after, step.revoked)))
            state = replace(state, publications=state.publications + 1, status_root=step.after.root)
            if registry.published_in(receipts[-1]) != (state.publications, state.status_root):
                raise stale_publication()
    return Publication(
        added=wanted.issued - before.issued,
        revoked=len(wanted.revoked - before.revoked),
        crowd=len(steps[-1].after),
        gas_used=sum(receipt.gas_used for receipt in receipts),
        transactions=tuple(receipt.transaction for receipt in receipts),
    )


def nominate_publisher(chain: Chain, account: Account, issuer: int, nominee: str) -> None:
    """As the publisher, name the account that may take over. Until it accepts, nothing changes."""
    registry, nominee = chain.registry, parse_address(nominee)
    with Payer.of(account).job(chain.node, "nominate", registry.address, issuer, nominee) as job:
        # A later nomination may have undone an earlier run's.
        if not (job.earlier and registry.state(issuer).nominee == nominee):
            job.send(registry.nominate(issuer, nominee))


def accept_publisher(chain: Chain, account: Account, issuer: int) -> None:
    """As the nominated account, take over publishing for an issuer."""
    registry = chain.registry
    with Payer.of(account).job(chain.node, "accept", registry.address, issuer) as job:
        if not (job.earlier and registry.state(issuer).publisher == account.address):
            job.send(registry.accept_nomination(issuer))


def plan_publications(published: StatusList, wanted: StatusList, most: int) -> list[Step]:
    """Plan the steps to the wanted list: one, unless it has over `most` new revocations.

    A step lists new serials only up to the first revocation still to come. A replacement has a
    higher serial than what it replaces, so no step lists both.
    """
    pending = sorted(wanted.revoked - published.revoked)
    steps, revoked = [], published.revoked
    while True:
        now, pending = tuple(pending[:most]), pending[most:]
        revoked = revoked.union(now)
        issued = max(published.issued, pending[0]) if pending else wanted.issued
        steps.append(Step(StatusList(issued, revoked), now))
        if not pending:
            return steps
