"""What a provider's error means. Providers share no error codes, so this goes by their words.

tests/data/provider_errors.json holds this and the browser's provider_errors.ts to the same readings.
"""

import re
from typing import Any, NamedTuple

_TOO_MANY_REQUESTS = 429

_RATE_LIMITED = re.compile(
    r"rate.?limit|too many requests|request (rate|count|limit)|(per |/)second|compute units"
    r"|throughput",
    re.IGNORECASE,
)
_REVERT_DATA = re.compile(r"(?:Reverted )?0x((?:[0-9a-fA-F]{2})*)")
_PRUNED = re.compile(r"\bprun(ed|ing)\b", re.IGNORECASE)
_READS_HISTORY = re.compile(r"eth_get(Logs|Block|TransactionBy|TransactionReceipt)")
_TOO_MANY_LOGS = re.compile(
    r"more than|too (large|big|many)|size|max(imum)? results", re.IGNORECASE
)
_OUT_OF_GAS = re.compile(r"out.?of.?gas|exceeds allowance|gas.?limit", re.IGNORECASE)
_EXECUTION_FAILED = re.compile(
    r"evm|execution|gas|opcode|instruction|stack|jump|out of bounds|write protection|revert|memory|depth",
    re.IGNORECASE,
)
_STATED_LIMIT = re.compile(
    r"(?:range.{0,30}limit of|up to a|limited to a|max(?:imum)?(?: block)? range:?(?: is)?) "
    r"(\d[\d,]{0,14})(k?)",
    re.IGNORECASE,
)
_SUGGESTED_RANGE = re.compile(r"\[(0x[0-9a-f]{1,16}), ?(0x[0-9a-f]{1,16})\]", re.IGNORECASE)


class Failure(NamedTuple):
    """A node's error, in its own words and as far as it is understood."""

    reason: str
    #: What the contract reverted with, if that was the cause.
    revert: bytes | None = None
    is_rate_limit: bool = False


def failure_in(status: int, reply: Any) -> Failure | None:
    """Give the failure that a reply reports, if any. `reply` is the body as JSON, or else as text."""
    error = reply.get("error") if isinstance(reply, dict) else None
    if isinstance(error, dict):
        reason, revert = str(error.get("message")), _revert_data(error)
    elif isinstance(error, str):
        reason, revert = error, None
    elif status >= 400:
        reason, revert = str(reply), None
    else:
        return None
    # A contract chooses the words that it reverts with, so they never count as a rate limit.
    is_rate_limit = revert is None and (
        status == _TOO_MANY_REQUESTS or _RATE_LIMITED.search(reason) is not None
    )
    return Failure(f"HTTP {status} {reason}" if status >= 400 else reason, revert, is_rate_limit)


def stated_span(reason: str) -> int | None:
    """The most blocks that the provider says it ever gives logs for at once."""
    stated = _STATED_LIMIT.search(reason)
    return int(stated[1].replace(",", "")) * (1000 if stated[2] else 1) if stated else None


def suggested_span(reason: str) -> int | None:
    """How many blocks the provider suggests for this one query."""
    suggested = _SUGGESTED_RANGE.search(reason)
    return int(suggested[2], 16) - int(suggested[1], 16) + 1 if suggested else None


def means_too_many_logs(reason: str) -> bool:
    """Whether a refusal says that the reply would be too large."""
    return _TOO_MANY_LOGS.search(reason) is not None


def means_missing_history(method: str, reason: str) -> bool:
    """Whether a refusal says that old blocks, transactions or logs were pruned.

    Old state isn't meant: only an archive node keeps that.
    """
    return _READS_HISTORY.match(method) is not None and _PRUNED.search(reason) is not None


def means_out_of_gas(reason: str) -> bool:
    """Whether a refusal says that a simulation needed more gas than it was allowed."""
    return _OUT_OF_GAS.search(reason) is not None


def means_execution_failed(reason: str) -> bool:
    """Whether the called contract failed, in any way, and not the node."""
    return _EXECUTION_FAILED.search(reason) is not None


def _revert_data(error: dict[str, Any]) -> bytes | None:
    data = error.get("data")
    if isinstance(data, dict):
        data = data.get("data")
    if isinstance(data, str) and (found := _REVERT_DATA.fullmatch(data)):
        return bytes.fromhex(found[1])
    return b"" if "revert" in str(error.get("message")).lower() else None
