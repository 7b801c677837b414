"""vdp index, vdp results."""

import contextlib
import dataclasses
import time
from typing import Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.invocation import Commands, Invocation, SurveyId
from vdp_chain.errors import VdpError
from vdp_chain.text import counted

commands = Commands()

_FOLLOW_SECONDS = 2


@commands.command()
def index(
    context: typer.Context,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep up with the chain until interrupted.")
    ] = False,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Empty the index first.")] = False,
    confirmations: Annotated[
        int, typer.Option(min=0, metavar="N", help="Stay this many blocks behind.")
    ] = 0,
) -> None:
    """Catch the index up with the chain."""
    cli = Invocation.of(context)
    opened = cli.index(rebuild=rebuild)
    opened.catch_up(confirmations=confirmations)
    with contextlib.suppress(KeyboardInterrupt):
        while follow:
            time.sleep(_FOLLOW_SECONDS)
            try:
                opened.catch_up(confirmations=confirmations)
            except VdpError as error:
                cli.terminal.warn([error.message])
    status = opened.status()
    cli.terminal.result(
        dataclasses.asdict(status),
        f"Indexed {counted(status.surveys, 'survey')} and {counted(status.responses, 'response')}"
        + ("." if status.block is None else f", up to block {status.block:,}."),
    )


@commands.command()
def results(
    context: typer.Context,
    survey: SurveyId,
    on_chain: Annotated[
        bool, typer.Option("--on-chain", help="Ask the contract's views, with no index.")
    ] = False,
) -> None:
    """Show a survey's debiased estimates, with 95% intervals."""
    from vdp_chain.cli.results_lines import results_lines

    cli = Invocation.of(context)
    if on_chain:
        found = vdp.on_chain_results(cli.chain, survey)
    else:
        opened = cli.index()
        opened.catch_up()
        found = opened.results(survey)
    cli.terminal.result(found.to_json(), *results_lines(found))
