"""The scope: a survey's challenge, opening day and eligibility."""

from dataclasses import dataclass

from vdp_chain.protocol.attributes import MISSING


@dataclass(frozen=True)
class Eligibility:
    """Only holders whose attribute has a code from `lower` to `upper` may answer."""

    attribute: int
    lower: int
    upper: int

    def __post_init__(self) -> None:
        if not 0 <= self.lower <= self.upper < MISSING:
            raise ValueError(f"expected a range of real codes, got {self}")

    def admits(self, code: int) -> bool:
        return self.lower <= code <= self.upper


@dataclass(frozen=True)
class Scope:
    challenge: int
    opening_day: int
    eligibility: Eligibility | None
