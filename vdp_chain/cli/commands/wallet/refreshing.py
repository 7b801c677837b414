"""vdp wallet refresh."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import vdp_chain as vdp
from vdp_chain.cli.render.credential_lines import credential_json, credential_lines
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation
from vdp_chain.cli.runtime.terminal import table
from vdp_chain.errors import VdpError

if TYPE_CHECKING:
    from vdp_chain.wallet.membership.refreshing import Offer, Refreshed

commands = Commands()

_OUTCOMES = {
    "renewed": "The wallet has kept a new credential, and the old one for surveys that opened earlier.",
    "unchanged": "The issuer has no newer credential for you.",
    "by-invitation": "You enrolled by file or with an earlier release, so changed values come with a "
    "new invitation. For a longer schema, pass the issuer's --url or its --file.",
}


@commands.command()
def refresh(
    cli: Invocation,
    issuer: Annotated[
        int | None, typer.Option(min=1, max=2**63 - 1, metavar="N", help="Ask only this issuer.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(metavar="BASE", help="The issuer's server, if it isn't where you enrolled."),
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="Follow the issuer's succession file, and ask no server.")
    ] = None,
) -> None:
    """Fetch changed values, a renewal or a longer schema from your issuer."""
    chain, wallet = cli.chain, cli.wallet()
    if file is not None:
        followed = wallet.follow(chain, vdp.Successions.load(file))
        nothing = "The file has nothing new for this wallet's issuers."
        cli.terminal.result({"followed": followed}, *(_followed_lines(followed) or [nothing]))
        return
    outcomes = _refreshed(cli, wallet, issuer, url, only_if_ended=False)
    lines = [line for each in outcomes for line in _lines(each)]
    if failures := [each.failure for each in outcomes if each.failure]:
        raise VdpError(failures[0].code, "\n".join([*map(str, failures), *lines]))
    followed = [number for each in outcomes for number in each.followed]
    cli.terminal.result({"followed": followed, "credentials": list(map(_json, outcomes))}, *lines)


def refresh_for(cli: Invocation, wallet: vdp.Wallet, issuer: int) -> None:
    """Refresh a credential that is too old for the survey to be answered. A failure only warns."""
    for outcome in _refreshed(cli, wallet, issuer, None, only_if_ended=True):
        news = [_OUTCOMES["renewed"]] if outcome.outcome == "renewed" else []
        if lines := [*_followed_lines(outcome.followed), *news]:
            cli.terminal.note(*lines)
        if outcome.failure is not None:
            cli.terminal.warn([outcome.failure.message])


def _refreshed(
    cli: Invocation, wallet: vdp.Wallet, issuer: int | None, url: str | None, *, only_if_ended: bool
) -> list[Refreshed]:
    """Refresh credentials, asking about changed values. Those not confirmed count as a failure."""
    from vdp_chain.protocol.identity.attributes import value_text

    refusals = []

    def confirm(offer: Offer) -> bool:
        rows = [(name, value_text(old), "to", value_text(new)) for name, old, new in offer.changes]
        cli.terminal.confide(f"{offer.issuer_name} has changed your values:", *table(rows, "  "))
        names = ", ".join(change.attribute for change in offer.changes)
        try:
            cli.terminal.confirm(f"Are your new values for {names} right? If not, tell the issuer.")
        except VdpError as refusal:
            refusals.append(refusal)
            return False
        return True

    found = wallet.refresh(cli.chain, confirm, issuer=issuer, url=url, only_if_ended=only_if_ended)
    return [
        replace(each, failure=refusals.pop(0)) if each.outcome == "declined" else each
        for each in found
    ]


def _followed_lines(followed: Sequence[int]) -> list[str]:
    advice = "Back up again, so that a restored wallet finds them."
    return [f"Your credential and rewards carry on under issuer {n}. {advice}" for n in followed]


def _lines(outcome: Refreshed) -> Iterator[str]:
    if outcome.failure is not None:
        yield from _followed_lines(outcome.followed)
        return
    yield from credential_lines(outcome.credential)
    yield from _followed_lines(outcome.followed)
    yield _OUTCOMES[outcome.outcome]


def _json(outcome: Refreshed) -> dict[str, Any]:
    from vdp_chain.protocol.identity.attributes import value_json

    changes = [
        {"attribute": name, "before": value_json(old), "after": value_json(new)}
        for name, old, new in outcome.changes
    ]
    return credential_json(outcome.credential) | {"outcome": outcome.outcome, "changes": changes}
