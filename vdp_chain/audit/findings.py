"""What an audit found, and what no audit can."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from vdp_chain.errors import VdpError

_PROBLEMS_KEPT = 10


@dataclass(frozen=True)
class Check:
    name: str
    #: What holds, if there are no problems.
    claim: str
    problems: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def detail(self) -> str:
        return " ".join(self.problems) or self.claim


def check(name: str, claim: str, problems: Iterable[str]) -> Check:
    """Keeps the first few problems, and counts the rest: a million proofs may all be bad."""
    remaining = iter(problems)
    kept = [problem for _, problem in zip(range(_PROBLEMS_KEPT), remaining, strict=False)]
    if more := sum(1 for _ in remaining):
        kept.append(f"And {more:,} more.")
    return Check(name, claim, tuple(kept))


@dataclass(frozen=True)
class Audit:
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
        return all(each.ok for each in self.checks)

    @property
    def error(self) -> VdpError | None:
        failed = ", ".join(each.name for each in self.checks if not each.ok)
        if not failed:
            return None
        return VdpError("audit-failed", f"Survey {self.survey} fails the audit: {failed}.")

    def to_json(self) -> dict[str, Any]:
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
