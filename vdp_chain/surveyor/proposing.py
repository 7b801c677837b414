"""Asks two trustees to seal a survey, and takes their acceptances."""

import json
from collections.abc import Sequence
from datetime import date

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.service import Service
from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.acceptance import Acceptance, Proposal, Proposed, TrusteeKey
from vdp_chain.protocol.sealing.card import CARD_PATH, Card
from vdp_chain.protocol.sealing.spec import NamedTrustee
from vdp_chain.protocol.survey.read_back import read_questions
from vdp_chain.protocol.survey.survey_file import SurveyFile
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.text import quoted


def fetch_card(site: str) -> Card:
    """Download the card that a trustee publishes at its site."""
    site = site.rstrip("/").removesuffix(CARD_PATH)
    reply = Service(site, "trustee", Card.SIZE_LIMIT).request_at(CARD_PATH)
    card = Card.from_bytes(json.dumps(reply).encode(), f"The card at {quoted(site)}")
    if card.url is not None and card.url.rstrip("/").lower() != site.lower():
        raise VdpError(
            "invalid-card",
            f"The card at {quoted(site)} is that of another site, {quoted(card.url)}. If that is "
            "the trustee's, name it instead.",
        )
    return card


def proposal_for(
    chain: Chain,
    surveyor: str,
    file: SurveyFile,
    issuer: int,
    trustees: Sequence[NamedTrustee],
    today: date,
) -> Proposal:
    """Spell out all that the two trustees are asked to accept."""
    encoding = chain.check_takes_surveys()
    if file.sealed is None:
        raise VdpError("not-sealed", "The survey is public, so it has no trustees. Add [sealed].")
    if len(trustees) != 2 or trustees[0].address == trustees[1].address:
        raise VdpError("invalid-proposal", "A sealed survey needs two different trustees.")
    first, second = (NamedTrustee(**dict(each)) for each in trustees)
    wording = file.wording(today, (first, second))
    asked, _ = read_questions(wording, chain.registry.registration(issuer).schema)
    where = (chain.node.chain_id, chain.surveys.address, surveyor, issuer)
    return Proposal.of(*where, encoding.pack(asked), wording.published())


def accepted_wording(
    chain: Chain, surveyor: str, file: SurveyFile, issuer: int, acceptances: Sequence[Acceptance]
) -> tuple[Wording, tuple[TrusteeKey, ...]]:
    """Give the wording that both trustees accepted, and their keys in their places.

    It raises `invalid-acceptance` unless that is this file's, for this account, issuer and contract.
    """
    if sorted(each.place for each in acceptances) != [0, 1]:
        raise VdpError(
            "invalid-acceptance",
            "A sealed survey opens with two acceptances, one from each trustee. Ask for them with "
            "`vdp survey propose`.",
        )
    first, second = sorted(acceptances, key=lambda each: each.place)
    if first.proposal != second.proposal:
        raise VdpError("invalid-acceptance", "The two acceptances are of different proposals.")
    accepted, wording = first.proposal, first.proposal.read_wording()
    # Ages are counted on the day of the proposal, unless the file gives another.
    day = wording.as_of or date.min
    _check_same(accepted, proposal_for(chain, surveyor, file, issuer, accepted.trustees(), day))
    keys = (first.trustee_key, second.trustee_key)
    accepted.check_keys(keys)
    return wording, keys


def _check_same(accepted: Proposed, wanted: Proposed) -> None:
    names = {"chain_id": "chain", "contract": "contract", "surveyor": "account", "issuer": "issuer"}
    for key, name in names.items():
        if (theirs := getattr(accepted, key)) != (ours := getattr(wanted, key)):
            raise VdpError(
                "invalid-acceptance",
                f"The trustees accepted the survey for {name} {theirs}, and not for {ours}.",
            )
    if accepted.identifier() != wanted.identifier():
        raise VdpError(
            "invalid-acceptance",
            f"The survey's file isn't what the trustees accepted as "
            f"{quoted(accepted.read_wording().title)}. Only its reward, fee, places and deadline "
            "may change. Undo the rest, or propose it again.",
        )
