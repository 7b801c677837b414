"""Compares the index with the contract's own counters.

Calls name their block by hash. By number, a node that switched forks and back could confirm one
fork's events at the other's checkpoint.
"""

from collections.abc import Iterable

import sqlalchemy as sa

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.surveys import Surveys
from vdp_chain.chain.rpc.errors import NodeError
from vdp_chain.chain.rpc.logs import incomplete_logs
from vdp_chain.chain.rpc.node import Block
from vdp_chain.errors import VdpError
from vdp_chain.indexer.counts import histograms
from vdp_chain.indexer.rows import SURVEY_ROWS, state_of
from vdp_chain.indexer.tables import surveys


def event_count(contract: Surveys, at: Block) -> int:
    """Read the contract's count of events at a block. A node that pruned it raises NodeRefusedError."""
    try:
        return contract.event_count(at.hash)
    except VdpError as error:
        if error.code != "no-contract":
            raise
    # The deployment's first block is the registry's, a little before this contract's own. If the
    # contract isn't there now either, this raises.
    contract.count()
    return 0


def check_surveys(
    connection: sa.Connection, chain: Chain, changed: Iterable[int], at: Block
) -> None:
    """Raise unless each changed survey's indexed state and counts are the contract's at `at`."""
    for survey in changed:
        try:
            agrees = _agrees(connection, chain, survey, at)
        except VdpError as error:
            if isinstance(error, NodeError) or error.code not in {"unknown-survey", "reverted"}:
                raise
            agrees = False
        if not agrees:
            raise incomplete_logs(chain.node, f"the true events of survey {survey}")


def _agrees(connection: sa.Connection, chain: Chain, survey: int, at: Block) -> bool:
    row = connection.execute(SURVEY_ROWS.where(surveys.c.id == survey)).one()
    opening = chain.surveys.read_opening(survey, row.opening)
    state = state_of(row, opening, at.timestamp)
    if state != chain.surveys.state(survey, at.hash):
        return False
    if row.responses == 0:
        return True
    slots = chain.version.scheme.slots_on_chain(state)
    return histograms(connection, survey, slots) == chain.surveys.histograms(survey, slots, at.hash)
