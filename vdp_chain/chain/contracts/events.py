"""What a surveys contract reports, in any protocol."""

from typing import NamedTuple

from vdp_chain.protocol.survey.survey import Opening


class Accepted(NamedTuple):
    """A response was counted. Its fields stay bytes, because millions may pass through."""

    survey: int
    position: int
    proof: bytes
    nullifier: bytes
    #: One for each slot, used or not.
    answers: bytes
    recipient: bytes
    relayer: bytes
    #: A sealed response has every part's proof and words here, and no `proof` or `answers`.
    parts: bytes = b""


class Rescheduled(NamedTuple):
    """A surveyor brought a survey's deadline forward."""

    survey: int
    closes_at: int


class Extended(NamedTuple):
    """A survey got a later deadline or more places. The fields are its new terms."""

    survey: int
    closes_at: int
    max_responses: int


class Refunded(NamedTuple):
    """A survey's unspent escrow went back to its surveyor."""

    survey: int
    amount: int


class Revealed(NamedTuple):
    """A sealed survey's overall totals were checked by the contract, and are now public."""

    survey: int
    #: For each part, its words of counters and its blinding.
    totals: tuple[tuple[tuple[int, ...], int], ...]


class Posted(NamedTuple):
    """Someone logged what they say is a piece of a revealed survey's tables."""

    survey: int
    position: int
    poster: str
    piece: bytes


class Owed(NamedTuple):
    """A payment was refused, and became a credit."""

    token: str
    owner: str
    amount: int


class Collected(NamedTuple):
    """A credit was paid to its owner."""

    token: str
    owner: str
    amount: int


#: The events that change a survey. The contract counts them, so a reader can tell if it lacks one.
SurveyEvent = Opening | Accepted | Rescheduled | Extended | Refunded | Revealed
Event = SurveyEvent | Posted | Owed | Collected
