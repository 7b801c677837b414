"""Reaches other deployments through the node of one, with no deployment file at hand."""

from collections.abc import Iterable

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.deployment.deployment import Deployment
from vdp_chain.chain.rpc.errors import NodeError
from vdp_chain.chain.versions import VERSIONS
from vdp_chain.errors import VdpError


def with_others(chain: Chain, named: Iterable[Chain] = ()) -> list[Chain]:
    """Give this deployment, the `named` ones that share its registry, and its server's, once each."""
    sharing = (each for each in named if each.registry.address == chain.registry.address)
    found: dict[str, Chain] = {}
    for each in (chain, *sharing, *_served_beside(chain)):
        found.setdefault(each.surveys.address, each)
    return list(found.values())


def _served_beside(chain: Chain) -> list[Chain]:
    """Give the other deployments that this one's server follows. Each one's code is checked."""
    server = chain.history.server
    if server is None:
        return []
    others = [each for each in server.followed() if each != chain.surveys.address]
    chains = [
        _reading(chain, Deployment.fetch(server.url_of(each)), server.url_of(each))
        for each in others
    ]
    for each in chains:
        each.check_code()
    return chains


def chain_of_contract(beside: Chain, surveys: str, registry: str) -> Chain | None:
    """Give a view of a surveys contract that was checked earlier, or None if the chain lacks it.

    It is for reading from the node only. Its verifiers and creations aren't known, so `check_code`
    refuses it, and no response can be made through it.
    """
    own = beside.deployment
    # A deployment starts with its registry. For another registry, only the genesis is sure.
    first_block = own.first_block if registry == own.registry else 0
    place = {"surveys": surveys, "registry": registry, "first_block": first_block}
    # The newest protocol's verifying key is the longest, so an older one's can't be read as it.
    for protocol in sorted(VERSIONS, reverse=True):
        try:
            return _reading(beside, own.model_copy(update=place | {"protocol": protocol}), None)
        except VdpError as error:
            if isinstance(error, NodeError):
                raise
    return None


def _reading(beside: Chain, deployment: Deployment, server: str | None) -> Chain:
    """Open another deployment on the same node. Nothing is proved on it, so its key may be any."""
    history = beside.history
    return Chain(
        beside.node,
        deployment,
        allow_dev_key=True,
        server=server,
        home=history.home,
        progress=history.progress,
    )
