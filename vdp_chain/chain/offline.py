"""A deployment whose node is out of reach."""

from collections.abc import Sequence
from typing import Any, NoReturn

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.deployment.deployment import Deployment
from vdp_chain.chain.history.history import History
from vdp_chain.chain.rpc.errors import NodeError
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.rpc.transport import Transport


class OfflineChain(Chain):
    """Enough of a `Chain` to open an index and serve what it holds.

    It makes none of a `Chain`'s checks, so it has no node: all that would ask one is refused.
    """

    def __init__(self, deployment: Deployment, *, allow_dev_key: bool = False) -> None:
        node = Node(_NoTransport())
        node.chain_id = deployment.chain_id
        self._bind(node, deployment, History(node, deployment))
        self._allow_dev_key = allow_dev_key

    @property
    def has_development_key(self) -> bool:
        """Whether the file names the development key, or such a key was allowed.

        Only the chain can tell a key made from the development key's powers, so one that was
        allowed is assumed.
        """
        packaged = self.version.circuit.development_key_hash
        return self._allow_dev_key or self.deployment.key_hash == packaged

    def __getattr__(self, name: str) -> NoReturn:
        """Refuse the attributes that a `Chain` reads from its node on creation."""
        raise AttributeError(name) if name.startswith("_") else no_node()


class _NoTransport(Transport):
    def __init__(self) -> None:
        self.name = "no address"

    def request(self, method: str, params: list[Any]) -> NoReturn:
        raise no_node()

    def try_batch(self, method: str, calls: Sequence[list[Any]]) -> None:
        return None


def no_node() -> NodeError:
    """Make the error for anything that needs the node before it has been reached."""
    return NodeError("node-unreachable", "The node hasn't been reached yet.")
