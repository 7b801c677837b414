"""Starts a server whether or not its node answers."""

from __future__ import annotations

import contextlib
import logging
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import vdp_chain as vdp
from vdp_chain.chain.rpc.errors import MissingHistoryError, NodeError
from vdp_chain.cli.runtime.invocation import Invocation

if TYPE_CHECKING:
    from vdp_chain.web.server import Server

_log = logging.getLogger(__name__)

_PAUSE_SECONDS = 2


def attempt(cli: Invocation, build: Callable[[], vdp.Services]) -> vdp.Services | NodeError:
    """Build the services, or return the node's failure if it is one that may pass."""
    with contextlib.ExitStack() as opened:
        lasting, cli.cleanup = cli.cleanup, opened
        try:
            services = build()
        except MissingHistoryError:
            raise
        except NodeError as error:
            return error
        finally:
            cli.cleanup = lasting
        lasting.push(opened.pop_all())
        return services


def offline_services(cli: Invocation, cause: NodeError, rate_limit: float) -> vdp.Services:
    """Serve only what the indexes hold. If that is nothing, raise the node's failure."""
    if not all(Path(path).exists() for path in cli.settings.deployments):
        raise cause
    served = []
    for path in cli.settings.deployments:
        deployment = vdp.Deployment.load(path)
        chain = vdp.OfflineChain(deployment, allow_dev_key=cli.settings.allow_dev_key)
        served.append(
            vdp.Served(chain, cli.stored("index", chain, partial(vdp.Index, chain=chain)))
        )
    if all(each.index.status().block is None for each in served):
        raise cause
    _log.warning("Serving only what is indexed, until the node answers: %s", cause)
    first, *further = served
    return vdp.Services(first.chain, first.index, further=further, rate_limit=rate_limit)


def wait_for_the_node(cli: Invocation, build: Callable[[], vdp.Services], server: Server) -> None:
    """Try to build the services until the node answers, and then give them to the server."""
    while isinstance(outcome := attempt(cli, build), NodeError):
        time.sleep(_PAUSE_SECONDS)
        _log.debug("Still waiting for the node: %s", outcome)
    server.replace(outcome)
    _log.info("The node answers, and everything is served.")
