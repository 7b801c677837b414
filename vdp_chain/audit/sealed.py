"""The checks that only a sealed survey has: its acceptances, commitments, totals and rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from vdp_chain.audit.findings import Check, check
from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.events import Revealed
from vdp_chain.chain.opened_rows import PostingReader, rows_from_shares
from vdp_chain.chain.rpc.node import Block
from vdp_chain.chain.sealed_surveys import check_ended, sealed_contract
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.commitment import commit
from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.counters import histograms_of_parts
from vdp_chain.protocol.sealing.share import CountedRow, Ended, Share, in_places
from vdp_chain.protocol.survey.survey import Survey, SurveyState
from vdp_chain.text import counted

_TRUSTEES = (
    "That the trustees are who the survey says, that either kept its key to itself, or that they "
    "opened nothing else. Together they can read every response."
)
_STILL_SEALED = (
    "Any total, or any group's row, because the survey is still sealed. Run it again with both "
    "trustees' --share files, or after a reveal."
)
_NO_POSTING = (
    "Any group's row, because no tables that both trustees signed have been posted. Run it again "
    "with their --share files."
)
_GROUPS = (
    "That a group's row holds that group's responses, or that the rule for folding small groups "
    "was followed. Only the trustees see the groups, so both follow if either is honest."
)


@dataclass(frozen=True)
class SealEvidence:
    """All that an audit has read of a survey's seal, and of whatever has opened it."""

    #: The contract's sum for each part.
    commitments: tuple[Point, ...]
    checks: tuple[Check, ...]
    #: What couldn't be checked, or can't ever be.
    limits: tuple[str, ...]
    #: The overall counts that the contract gives after a reveal.
    histograms: Mapping[int, tuple[int, ...]] | None = None
    #: The checked rows, that of all the responses first.
    rows: Sequence[CountedRow] | None = None
    #: Why a survey that has been revealed has none.
    why_no_rows: VdpError | None = None


def examine_seal(
    chain: Chain, survey: Survey | VdpError, state: SurveyState, at: Block, shares: Sequence[Share]
) -> SealEvidence:
    """Check the acceptances, and any totals and rows against the contract's sums of commitments.

    `check_commitments` then ties those sums to the responses. Shares that aren't this survey's two
    are refused, since they say nothing of it.
    """
    contract, chain_id = sealed_contract(chain), chain.deployment.chain_id
    parts = chain.version.encoding.unpack(state.inputs).parts
    commitments = contract.commitments(state.id, len(parts), at.hash)
    if isinstance(survey, VdpError):
        unread = check("acceptances", "", ["A survey that can't be read names no trustees."])
        return SealEvidence(commitments, (unread,), (_TRUSTEES,))
    checks = [_check_acceptances(survey, chain_id, contract.address)]
    if not (shares or state.revealed):
        return SealEvidence(commitments, tuple(checks), (_STILL_SEALED, _TRUSTEES))

    check_ended(state)
    ended = Ended(chain_id, contract.address, survey, state.responses, commitments)
    histograms, posted, why_no_rows = None, None, None
    if state.revealed:
        histograms = contract.histograms(state.id, survey.slots, at.hash)
        checks.append(_check_totals(ended, contract.revealed_totals(state.id, at), histograms))
    if state.revealed and survey.tables:
        reader = PostingReader(chain, ended)
        if posting := reader.read(at):
            posted = posting.rows
        elif not shares:
            why_no_rows = reader.absence()
    rows, problems = _opened(ended, shares, posted) if shares else (posted, [])
    if rows or problems:
        source = "The shares" if shares else "The posted tables"
        claim = (
            f"{source} open the contract's commitments, and {counted(len(rows or ()), 'row')} that "
            "both trustees signed. Each table adds up, and no row is below min_group."
        )
        checks.append(check("rows", claim, problems))
    limits = [_NO_POSTING if why_no_rows else _GROUPS] if survey.tables else []
    return SealEvidence(
        commitments, tuple(checks), (*limits, _TRUSTEES), histograms, rows, why_no_rows
    )


def check_commitments(logged: Sequence[Point], stored: Sequence[Point]) -> Check:
    """Check that the contract's sum for each part is that of the responses with valid proofs."""
    return check(
        "commitments",
        "The contract's sums of commitments are those of the responses, so only their true totals "
        "can be revealed.",
        (
            f"The contract's sum of commitments for part {number} isn't that of the valid responses."
            for number, (ours, theirs) in enumerate(zip(logged, stored, strict=True), 1)
            if ours != theirs
        ),
    )


def _check_acceptances(survey: Survey, chain_id: int, contract: str) -> Check:
    problems = []
    try:
        survey.check_seal(chain_id, contract)
    except VdpError as error:
        problems.append(error.message)
    claim = "Both named trustees accepted this very survey, each with a sound key of its own."
    return check("acceptances", claim, problems)


def _check_totals(
    ended: Ended, revealed: Revealed, histograms: Mapping[int, tuple[int, ...]]
) -> Check:
    def problems() -> Iterator[str]:
        sealing, words = ended.survey.sealing, [words for words, _ in revealed.totals]
        if sealing and ended.responses < sealing.min_group:
            yield (
                f"It was opened with {counted(ended.responses, 'response')}, though it promised "
                f"to open nothing for fewer than {sealing.min_group:,}."
            )
        try:
            ours = histograms_of_parts(ended.survey.asked.parts, words, ended.responses)
        except ValueError:
            yield "The revealed totals can't be counts of its answers."
            return
        if tuple(commit(*each) for each in revealed.totals) != ended.commitments:
            yield "The revealed totals don't open the contract's sums of commitments."
        for slot in (slot for slot in ours if ours[slot] != histograms[slot]):
            yield f"The contract's counts for slot {slot} aren't the revealed ones."

    claim = "The revealed totals open the commitments, and are the counts that the contract gives."
    return check("totals", claim, problems())


def _opened(
    ended: Ended, shares: Sequence[Share], posted: Sequence[CountedRow] | None
) -> tuple[Sequence[CountedRow] | None, list[str]]:
    """Give the rows that the shares open, and any problems with them."""
    in_places(ended, shares)
    try:
        rows = rows_from_shares(ended, shares)
    except VdpError as error:
        return None, [error.message]
    if posted and posted != rows:
        return rows, ["The trustees signed two different sets of rows: these, and the posted ones."]
    return rows, []
