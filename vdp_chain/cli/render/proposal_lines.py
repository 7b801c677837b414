"""A proposal, in lines for the trustee who is asked to accept it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from vdp_chain.cli.render.survey_lines import question_lines
from vdp_chain.cli.runtime.terminal import table
from vdp_chain.text import counted, first_few

if TYPE_CHECKING:
    from vdp_chain.trustee.review import ProposalReview

_GROUPS_SHOWN = 12


def proposal_lines(review: ProposalReview) -> Iterator[str]:
    """Show who asks what of whom, what will be opened, and what the trustee will see and must do."""
    proposal, other, issuer = review.proposal, review.other_trustee, review.issuer
    yield f"Proposal: {review.wording.title}"
    if review.wording.description:
        yield f"  {review.wording.description}"
    audience = "for everyone" if review.sealing.public_results else "for the surveyor"
    rows = [
        ("Surveyor", proposal.surveyor),
        (
            "Issuer",
            f"{issuer.id}, {issuer.schema.name}, with {counted(issuer.crowd, 'credential')}",
        ),
        ("Only for", f"people whose {review.eligibility}" if review.eligibility else "any holder"),
        ("Other trustee", f"{other.name}, {other.address}, {other.url or 'with no site'}"),
        ("Results", f"{audience}, holders are told. Whoever has both shares can publish them"),
        ("Contract", f"{proposal.contract} on chain {proposal.chain_id}"),
    ]
    yield from table(rows, "  ")
    yield from question_lines(review.questions)

    yield "Your share and the other trustee's will together open the totals of all responses" + (
        ", and of these tables:" if review.tables else "."
    )
    yield from table(
        [(each.id, first_few(each.groups, _GROUPS_SHOWN)) for each in review.tables], "  "
    )
    yield (
        "No row, and no sum or difference of rows, will cover fewer than "
        f"{review.sealing.min_group:,} responses."
    )
    if review.seen:
        seen = ", ".join(f"{name} (one of {values:,} values)" for name, values in review.seen)
        yield f"Each trustee's key reads every response's {seen}. That may show who took part."
    yield "Your key alone reads no answer. With the other trustee's key, it would read them all."
    yield "If you lose the key or withhold your share, there will be no results."
    yield "Names are only claims, so confirm both addresses with their owners."
    yield "The surveyor can still choose the reward, the number of places and the deadline."
