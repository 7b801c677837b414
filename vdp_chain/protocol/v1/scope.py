"""The scope and its one eligibility range, in one field element."""

from vdp_chain.crypto.field import pack, unpack
from vdp_chain.protocol.scope import Eligibility, Scope

# restricted, attribute, lower, upper
_ELIGIBILITY_WIDTHS = (1, 4, 32, 32)
ELIGIBILITY_BITS = sum(_ELIGIBILITY_WIDTHS)
# eligibility, opening day, challenge
_SCOPE_WIDTHS = (ELIGIBILITY_BITS, 24, 160)


def pack_eligibility(eligibility: Eligibility | None) -> int:
    if eligibility is None:
        return 0
    fields = (1, eligibility.attribute, eligibility.lower, eligibility.upper)
    return pack(fields, _ELIGIBILITY_WIDTHS)


def unpack_eligibility(word: int) -> Eligibility | None:
    restricted, attribute, lower, upper = unpack(word, _ELIGIBILITY_WIDTHS)
    if word and not restricted:
        raise ValueError("expected no bounds on an unrestricted survey")
    return Eligibility(attribute, lower, upper) if restricted else None


def pack_scope(scope: Scope) -> int:
    fields = (pack_eligibility(scope.eligibility), scope.opening_day, scope.challenge)
    return pack(fields, _SCOPE_WIDTHS)


def unpack_scope(word: int) -> Scope:
    eligibility, opening_day, challenge = unpack(word, _SCOPE_WIDTHS)
    return Scope(challenge, opening_day, unpack_eligibility(eligibility))
