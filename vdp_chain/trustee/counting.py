"""Works out a trustee's share from a survey's logged responses. It remembers nothing."""

import contextlib
from collections.abc import Callable

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.listing import NO_DIGEST, folded
from vdp_chain.chain.finality import block_after_final_end
from vdp_chain.chain.history.feeds import TAG_BYTES
from vdp_chain.chain.logged_proofs import checked_responses
from vdp_chain.chain.sealed_surveys import ended_survey
from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.share import Ended, Share
from vdp_chain.protocol.sealing.summing import Cell, KeyHolder, merged
from vdp_chain.protocol.survey.survey import SurveyState
from vdp_chain.trustee.state import SurveyKey

#: Hears how many responses are done, and how many there are.
Progress = Callable[[int, int], None]

_RESPONSES_A_REPORT = 64


def work_out_share(
    chain: Chain, survey: int, key: SurveyKey, signing_key: bytes, progress: Progress
) -> Share:
    """Check the chain, the survey and every response, and then sum and sign the rows.

    It gives the same share for the same finalized responses. The caller must see to it that a key
    gives no other.
    """
    if not chain.node.is_canonical(*key.anchor):
        raise VdpError(
            "wrong-chain",
            f"The node at {chain.node.name} has the right chain id, but not block "
            f"{key.anchor[0]:,} of the chain on which the survey was accepted. Use another node.",
        )
    chain.check_trusted()
    chain.history.scan.expects_responses = True
    head = block_after_final_end(chain, survey)
    # All of the state comes first: a node keeps it only for recent blocks, and proofs take long.
    state = chain.surveys.state(survey, head.hash)
    digest = chain.surveys.progress([survey], head)[survey].digest
    ended = ended_survey(chain, survey, head.hash)
    _check_accepted(ended, state, key)

    holder = KeyHolder(state.inputs, key.place, key.private_key().scalar)
    cells, found_digest = _read_responses(chain, state, holder, progress)
    # The contract takes each nullifier once, and adds it to its digest. So a response that was
    # left out, added or repeated shows here, and a changed one in the sum of the commitments.
    if found_digest != digest:
        raise VdpError(
            "incomplete-responses",
            f"The nullifiers that the node logged aren't those that survey {survey} spent, so "
            "nothing was shared. Use another node.",
        )
    return holder.share(ended, cells, signing_key)


def _check_accepted(ended: Ended, state: SurveyState, key: SurveyKey) -> None:
    """Raise unless the survey's opening is the proposal for which the key was drawn."""
    survey = ended.survey
    if (
        survey.opening.inputs != state.inputs
        or survey.proposal(ended.chain_id, ended.contract).identifier().hex() != key.proposal
        or state.inputs.trustee_keys[key.place] != key.public_key
    ):
        raise VdpError(
            "not-accepted",
            f"Survey {survey.id} has this trustee's key, but isn't the survey that it accepted. "
            "Nothing was shared.",
        )


def _read_responses(
    chain: Chain, state: SurveyState, holder: KeyHolder, progress: Progress
) -> tuple[dict[bytes, Cell], bytes]:
    """Sum the responses by their labels, and give the digest of their nullifiers."""
    cells, digest = dict[bytes, Cell](), NO_DIGEST
    progress(0, state.responses)
    with contextlib.closing(checked_responses(chain, state)) as responses:
        for done, (event, _, is_valid, parts) in enumerate(responses, 1):
            # The key must never touch a point that no proof vouches for.
            if not is_valid:
                raise VdpError(
                    "invalid-proof",
                    f"The proof of response {event.position}, as the node logged it, is invalid, "
                    "so nothing was shared. Use another node.",
                )
            labels, cell = holder.read(int.from_bytes(event.nullifier), parts)
            cells[labels] = merged([cells[labels], cell]) if labels in cells else cell
            digest = folded(digest, [event.nullifier[-TAG_BYTES:]])
            if done % _RESPONSES_A_REPORT == 0 or done == state.responses:
                progress(done, state.responses)
    return cells, digest
