"""What an audit found, and what no audit can."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from vdp_chain.errors import VdpError

_PROBLEMS_KEPT = 10


@dataclass(frozen=True)
class Check:
    """The outcome of one of an audit's checks."""

    name: str
    #: What holds, if there are no problems.
    claim: str
    problems: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether it found no problem."""
        return not self.problems

    @property
    def detail(self) -> str:
        """The problems that it found, or else what it established."""
        return " ".join(self.problems) or self.claim


def check(name: str, claim: str, problems: Iterable[str]) -> Check:
    """Make a `Check` with the first few problems, and a count of the rest: there may be a million."""
    remaining = iter(problems)
    kept = list(itertools.islice(remaining, _PROBLEMS_KEPT))
    if more := sum(1 for _ in remaining):
        kept.append(f"And {more:,} more.")
    return Check(name, claim, tuple(kept))


@dataclass(frozen=True)
class Audit:
    """The outcome of every check on one survey, at one block."""

    chain_id: int
    contract: str
    block: int
    survey: int
    responses: int
    checks: tuple[Check, ...]
    #: What the chain can't show, however many checks pass.
    not_established: tuple[str, ...]

    @property
    def ok(self) -> bool:
        """Whether every check passed."""
        return all(each.ok for each in self.checks)

    @property
    def error(self) -> VdpError | None:
        """An error that names the failed checks, or None if all passed."""
        failed = ", ".join(each.name for each in self.checks if not each.ok)
        if not failed:
            return None
        return VdpError("audit-failed", f"Survey {self.survey} fails the audit: {failed}.")

    def to_json(self) -> dict[str, Any]:
        """Give the audit as `vdp audit --json` prints it."""
        return {
            "version": 1,
            "chain_id": self.chain_id,
            "contract": self.contract,
            "block": self.block,
            "survey": self.survey,
            "responses": self.responses,
            "ok": self.ok,
            "checks": [
                {"name": each.name, "ok": each.ok, "detail": each.detail} for each in self.checks
            ],
            "not_established": list(self.not_established),
        } | (self.error.to_json() if self.error else {})
