"""Works out the publications that take the chain's status list to the issuer's own."""

from dataclasses import dataclass

from vdp_chain.crypto.status_list import StatusList

#: 90 KB of calldata: under the 128 KB that nodes relay, and far under the gas cap.
MAX_REVOCATIONS = 30_000


@dataclass(frozen=True)
class Step:
    after: StatusList
    revoked: tuple[int, ...]


def plan_publications(
    published: StatusList, wanted: StatusList, most: int = MAX_REVOCATIONS
) -> list[Step]:
    """Usually one step; more if there are too many revocations for one transaction.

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
