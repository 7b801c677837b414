"""vdp index, vdp results."""

from __future__ import annotations

import contextlib
import dataclasses
import logging
import threading
from pathlib import Path
from typing import Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli import audit
from vdp_chain.cli.commands import Commands
from vdp_chain.cli.invocation import Invocation, SurveyId
from vdp_chain.cli.settings import UsageError
from vdp_chain.storage.files import replacing
from vdp_chain.text import counted

commands = Commands()
commands.add_typer(audit.commands)

Confirmations = Annotated[
    int, typer.Option(min=0, max=2**32, metavar="N", help="Stay this many blocks behind the head.")
]


@commands.command()
def index(
    context: typer.Context,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep up with the chain until interrupted.")
    ] = False,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Empty the index first.")] = False,
    confirmations: Confirmations = 0,
) -> None:
    """Catch the index up with the chain."""
    cli = Invocation.of(context)
    opened = cli.index(rebuild=rebuild)
    if follow:
        start_logging()
        with contextlib.suppress(KeyboardInterrupt):
            cli.terminal.note("Following the chain until interrupted.")
            opened.follow(threading.Event(), confirmations=confirmations)
    else:
        _catch_up(cli, opened, confirmations)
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
    by: Annotated[
        str | None,
        typer.Option(
            metavar="QUESTION", help="Add cross-tables of the other questions by this one."
        ),
    ] = None,
    on_chain: Annotated[
        bool, typer.Option("--on-chain", help="Read the contract's counts, with no index.")
    ] = False,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the table here.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a self-contained report here.")
    ] = None,
) -> None:
    """Show a survey's debiased estimates, with 95% intervals."""
    from vdp_chain.cli.results_lines import breakdown_lines, results_lines
    from vdp_chain.indexer.on_chain import on_chain_report
    from vdp_chain.results.pages import report_html
    from vdp_chain.results.spreadsheet import results_csv

    if on_chain and by is not None:
        raise UsageError(
            "The contract counts each question alone, so --by can't go with --on-chain."
        )
    cli = Invocation.of(context)
    with contextlib.ExitStack() as files:
        csv_file, html_file = (
            path and files.enter_context(replacing(path)) for path in (csv, html)
        )
        if on_chain:
            report = on_chain_report(cli.chain, survey)
        else:
            opened = cli.index()
            _catch_up(cli, opened)
            report = opened.report(survey, by=by)
        if csv_file:
            csv_file.write(results_csv(report))
        if html_file:
            html_file.write(report_html(report).encode())
    tables = () if report.breakdown is None else breakdown_lines(report.breakdown)
    cli.terminal.result(report.to_json(), *results_lines(report.results), *tables)
    for path in filter(None, (csv, html)):
        cli.terminal.note(f"Wrote {path}.")


def start_logging() -> None:
    """For a command that runs until it is interrupted."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("vdp_chain").setLevel(logging.INFO)


def _catch_up(cli: Invocation, opened: vdp.Index, confirmations: int = 0) -> None:
    def show(reached: int, target: int) -> None:
        if reached < target:
            cli.terminal.note(f"Indexed up to block {max(reached, 0):,} of {target:,}.")

    opened.catch_up(confirmations=confirmations, on_step=show)
