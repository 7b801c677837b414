"""Failures that are the node's, and so say nothing about a survey or an issuer."""

from vdp_chain.errors import VdpError


class NodeError(VdpError):
    """The node couldn't be reached, or didn't give what was asked."""


class NodeRefusedError(NodeError):
    """The node answered with an error, or took too long. A smaller request might succeed."""

    def __init__(self, code: str, message: str, reason: str, revert: bytes | None = None) -> None:
        super().__init__(code, message)
        self.reason = reason
        #: What the contract reverted with, if that was the cause.
        self.revert = revert


class RateLimitedError(NodeError):
    """The provider wants fewer requests."""

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__("node-rate-limit", message)
        #: The seconds that the node asked for, or 0.
        self.retry_after = retry_after


class MissingHistoryError(NodeError):
    """The node has pruned old transactions or logs, or was synced without them."""

    def __init__(self, node: str, missing: str) -> None:
        super().__init__(
            "missing-history",
            f"The node at {node} doesn't have {missing}. This node lacks the history; use another.",
        )


def is_outage(error: VdpError) -> bool:
    """Whether the node is failing as a whole, rather than refusing this one request."""
    return isinstance(error, NodeError) and not isinstance(error, NodeRefusedError)


def chain_moved() -> NodeError:
    """Make the error for a reorg in the middle of a reading."""
    return NodeError("chain-moved", "The chain was reorganised while it was being read. Try again.")
