"""Whether a survey has ended beyond the reach of a reorg."""

import contextlib

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.rpc.errors import NodeRefusedError
from vdp_chain.chain.rpc.node import Block
from vdp_chain.errors import VdpError
from vdp_chain.results.model.report import is_final
from vdp_chain.text import moment

#: anvil calls a block finalized once 64 more follow it. One more block takes in the deadline.
_LOCAL_BLOCKS_TO_FINALITY = 65


def block_after_final_end(chain: Chain, survey: int) -> Block:
    """Give the node's head, provided that the survey ended in a block that is finalized by then.

    Otherwise it raises `survey-open` or `not-final`. A local chain makes no blocks while idle, so
    it is asked to make those that an ended survey still needs.
    """
    node, state = chain.node, chain.surveys.state(survey)
    if state.status == "open":
        raise VdpError(
            "survey-open",
            f"Survey {survey} is open until {moment(state.closes_at)}. A trustee shares only once "
            "it has ended.",
        )
    head = _head_if_final(chain, survey)
    if head is None and node.is_local:
        with contextlib.suppress(NodeRefusedError):
            node.request("hardhat_mine", hex(_LOCAL_BLOCKS_TO_FINALITY))
        head = _head_if_final(chain, survey)
    if head is not None:
        return head
    cause, remedy = (
        (f"the node at {node.name} doesn't say which blocks are finalized", "with another node")
        if node.finalized() is None
        else ("not yet in a finalized block, so its responses could still change", "later")
    )
    raise VdpError("not-final", f"Survey {survey} has ended, but {cause}. Try again {remedy}.")


def _head_if_final(chain: Chain, survey: int) -> Block | None:
    # In this order, so that the state is no older than the finalized block. An older one could
    # lack the last responses, or an extension.
    finalized, head = chain.node.finalized(), chain.node.block()
    if finalized is None or finalized.number > head.number:
        return None
    # At the head, since a node may have pruned the state at the finalized block.
    state, last_block = chain.surveys.state(survey, head.hash), 0
    if state.status == "full":
        last = range(state.responses - 1, state.responses)
        last_block = chain.surveys.accepted_at(survey, last)[0][1].block
    return head if is_final(state, last_block, finalized.number, finalized.timestamp) else None
