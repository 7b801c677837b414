"""vdp survey ..."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.commands.survey import importing, planning, previewing, revealing
from vdp_chain.cli.commands.survey.inputs import SurveyPath
from vdp_chain.cli.render.survey_lines import question_lines, survey_lines
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation, IssuerId, SurveyId
from vdp_chain.cli.runtime.settings import UsageError, is_url
from vdp_chain.cli.runtime.terminal import table
from vdp_chain.text import counted, moment, quoted

commands = Commands("Plan, open, inspect, extend and close surveys.")
commands.add_typer(importing.commands)
commands.add_typer(planning.commands)
commands.add_typer(previewing.commands)
commands.add_typer(revealing.commands)


@commands.command()
def propose(
    cli: Invocation,
    file: SurveyPath,
    issuer: IssuerId,
    out: Annotated[Path, typer.Option(metavar="PROPOSAL", help="The file for both trustees.")],
    trustee: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CARD",
            help="A trustee's card file or site, twice. By default, the file's [sealed] trustees.",
        ),
    ] = None,
) -> None:
    """Ask two trustees to seal a survey. It sends nothing to the chain."""
    loaded = vdp.SurveyFile.from_toml(file)
    places = trustee or (loaded.sealed and loaded.sealed.trustees) or ()
    if loaded.sealed and len(places) != 2:
        raise UsageError("Give --trustee twice, or list two sites as `trustees` under [sealed].")
    cards = [vdp.fetch_card(each) if is_url(each) else vdp.Card.load(each) for each in places]
    proposal = vdp.Surveyor(cli.chain, cli.account).propose(loaded, issuer, cards)
    proposal.save(out)
    warnings = [
        f"The card of {quoted(card.name)} names no site, so wallets can't confirm it."
        for card in cards
        if card.url is None
    ]
    cli.terminal.warn(warnings)
    cli.terminal.result(
        {"surveyor": proposal.surveyor, "issuer": issuer, "trustees": list(map(dict, cards))}
        | {"warnings": warnings, "out": str(out)},
        f"Wrote the proposal to {out}. Send it to both trustees:",
        *table([(card.name, card.address, card.url or "") for card in cards], "  "),
        f"With their acceptances, and from the same account, {proposal.surveyor}:",
        f"  vdp survey create {file} --issuer {issuer} --acceptance FILE --acceptance FILE",
    )


@commands.command()
def create(
    cli: Invocation,
    file: SurveyPath,
    issuer: IssuerId,
    acceptance: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="For a sealed survey, each trustee's acceptance."),
    ] = None,
) -> None:
    """Escrow the rewards and open a survey."""
    loaded = vdp.SurveyFile.from_toml(file)
    acceptances = list(map(vdp.Acceptance.load, acceptance or ()))
    cli.chain.check_fit_for_escrow()
    surveyor = vdp.Surveyor(cli.chain, cli.payer)
    draft = surveyor.draft(loaded, issuer, acceptances=acceptances, beside=cli.other_chains)
    escrow = draft.currency.format(draft.terms.escrow)
    trustees = " and ".join(each.trustee.name for each in acceptances)
    cli.terminal.note(
        draft.wording.title,
        *question_lines(draft.questions),
        f"Only the {counted(draft.crowd, 'credential')} that issuer {issuer} has published so far "
        "can answer. Anyone published later is left out.",
        f"The answers are sealed to {trustees}." if trustees else draft.naming.sentence,
    )
    cli.terminal.warn(draft.warnings)
    cli.terminal.confirm(
        f"Escrow {escrow} from {cli.account.address} until {moment(draft.terms.closes_at)}?"
    )
    opened = surveyor.open(draft)
    then = (
        f"once it has ended each trustee `vdp trustee share {opened.survey} --out FILE`"
        if trustees
        else f"you `vdp results {opened.survey}`"
    )
    cli.terminal.result(
        dataclasses.asdict(opened)
        | {"escrow": str(draft.terms.escrow), "crowd": draft.crowd, "warnings": draft.warnings}
        | {"best_guess": draft.naming.best_guess},
        f"Opened survey {opened.survey}, with {escrow} in escrow until {moment(opened.closes_at)}.",
        f"Next, holders run `vdp wallet answer {opened.survey}`, and {then}."
        if opened.closes_at == draft.terms.closes_at
        else "An earlier run opened it, so nothing more was paid. See `vdp survey list`.",
    )


@commands.command("list")
def list_(cli: Invocation) -> None:
    """List every survey."""
    surveys = cli.chain.list_surveys()
    rows = [("Survey", "Status", "Issuer", "Responses", "Reward", "Title")]
    for found in surveys:
        if isinstance(found, vdp.LiveSurvey):
            survey, state = found.survey, found.state
            filled = f"{state.responses:,} of {state.max_responses:,}"
            issuer, reward = str(survey.opening.terms.issuer), found.currency.format(state.reward)
            status = state.status if found.kind == "public" else f"{state.status}, {found.kind}"
            rows.append((str(survey.id), status, issuer, filled, reward, survey.title[:80]))
        else:
            rows.append((str(found.id), "unreadable", "", "", "", ""))
    lines = table(rows) if surveys else ["There are no surveys yet."]
    cli.terminal.result({"surveys": [found.to_json() for found in surveys]}, *lines)


@commands.command()
def show(cli: Invocation, survey: SurveyId) -> None:
    """Show a survey's terms, and what it really asks."""
    live = cli.chain.survey(survey)
    cli.terminal.result(live.to_json(), *survey_lines(live))


@commands.command()
def extend(
    cli: Invocation,
    survey: SurveyId,
    closes: Annotated[
        str | None,
        typer.Option(
            metavar="WHEN", help='A later deadline: a date, or a time from now such as "14d".'
        ),
    ] = None,
    max_responses: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The new number of places, in all.")
    ] = None,
) -> None:
    """Give an open survey more time or more places. Responses on their way stay valid."""
    if closes is None and max_responses is None:
        raise UsageError("Give --closes, --max-responses or both.")
    cli.chain.check_takes_surveys()
    surveyor = vdp.Surveyor(cli.chain, cli.payer)
    draft = surveyor.draft_extension(survey, closes=closes, max_responses=max_responses)
    if draft.escrow:
        cli.chain.check_fit_for_escrow()
        escrow = draft.currency.format(draft.escrow)
        cli.terminal.confirm(f"Escrow {escrow} more from {cli.account.address}?")
    else:
        cli.confirm_gas(f"Extend survey {survey}")
    done = surveyor.extend(draft)
    cli.terminal.result(
        dataclasses.asdict(done) | {"escrow": str(draft.escrow)},
        f"Survey {survey} now has {counted(done.max_responses, 'place')}, and closes on "
        f"{moment(done.closes_at)}.",
    )


@commands.command()
def close(cli: Invocation, survey: SurveyId) -> None:
    """Bring the deadline forward to an hour from now. A mixed survey takes no more answers."""
    surveyor = vdp.Surveyor(cli.chain, cli.payer)
    cli.confirm_gas(f"Close survey {survey}")
    closing = surveyor.close(survey)
    cli.terminal.result(
        {"survey": survey} | dataclasses.asdict(closing),
        f"Survey {survey} now closes on {moment(closing.closes_at)}, after an hour's notice.",
        f"Then: vdp survey refund {survey}",
    )


@commands.command()
def refund(cli: Invocation, survey: SurveyId) -> None:
    """Return what is left of a closed survey's escrow to its surveyor."""
    surveyor, state = vdp.Surveyor(cli.chain, cli.payer), cli.chain.surveys.state(survey)
    # Now, so that nothing can fail between the refund and the report of it.
    currency = cli.chain.currency(state.token)
    cli.confirm_gas(f"Refund survey {survey}")
    done = surveyor.refund(survey)
    amount = currency.format(done.amount)
    cli.terminal.result(
        {"survey": survey} | dataclasses.asdict(done) | {"amount": str(done.amount)},
        f"{state.surveyor} refused {amount}, which waits as a credit. See `vdp withdraw`."
        if done.credited
        else f"Refunded {amount} to {state.surveyor}.",
    )
