"""The scope: a survey's challenge, opening day and eligibility, in one field element."""

from dataclasses import dataclass

from vdp_chain.crypto.field import pack, unpack
from vdp_chain.protocol.identity.attributes import MISSING

# restricted, attribute, lower, upper
_ELIGIBILITY_WIDTHS = (1, 4, 32, 32)
ELIGIBILITY_BITS = sum(_ELIGIBILITY_WIDTHS)
# eligibility, opening day, challenge
_SCOPE_WIDTHS = (ELIGIBILITY_BITS, 24, 160)


@dataclass(frozen=True)
class Eligibility:
    """A range of one attribute's codes, with both ends in it. Only holders within it may answer."""

    attribute: int
    lower: int
    upper: int

    def __post_init__(self) -> None:
        if not 0 <= self.lower <= self.upper < MISSING:
            raise ValueError(f"expected a range of real codes, got {self}")

    def admits(self, code: int) -> bool:
        """Tell whether a code lies in the range. A missing value never does."""
        return self.lower <= code <= self.upper


@dataclass(frozen=True)
class Scope:
    """A survey's unpredictable identifier, from which its noise and nullifiers are derived."""

    challenge: int
    opening_day: int
    eligibility: Eligibility | None


def pack_eligibility(eligibility: Eligibility | None) -> int:
    """Pack a range into its word, or give 0 for no restriction."""
    if eligibility is None:
        return 0
    fields = (1, eligibility.attribute, eligibility.lower, eligibility.upper)
    return pack(fields, _ELIGIBILITY_WIDTHS)


def unpack_eligibility(word: int) -> Eligibility | None:
    """Read a range's word, which is 0 for none. Raises ValueError for an invalid one."""
    restricted, attribute, lower, upper = unpack(word, _ELIGIBILITY_WIDTHS)
    if word and not restricted:
        raise ValueError("expected no bounds on an unrestricted survey")
    return Eligibility(attribute, lower, upper) if restricted else None


def pack_scope(scope: Scope) -> int:
    """Pack a scope into the field element that the contract and the circuit take."""
    fields = (pack_eligibility(scope.eligibility), scope.opening_day, scope.challenge)
    return pack(fields, _SCOPE_WIDTHS)


def unpack_scope(word: int) -> Scope:
    """Read a scope's field element. Raises ValueError for an invalid one."""
    eligibility, opening_day, challenge = unpack(word, _SCOPE_WIDTHS)
    return Scope(challenge, opening_day, unpack_eligibility(eligibility))
