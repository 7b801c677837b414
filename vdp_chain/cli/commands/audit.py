"""vdp audit."""

from pathlib import Path
from typing import Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation, SharePaths, SurveyId
from vdp_chain.cli.runtime.terminal import table
from vdp_chain.text import counted

commands = Commands()


@commands.command()
def audit(
    cli: Invocation,
    survey: SurveyId,
    against: Annotated[
        Path | None,
        typer.Option(metavar="RESULTS.json", help="Published results, to compare with the chain."),
    ] = None,
    share: SharePaths = None,
) -> None:
    """Check a survey's code, wording, proofs, counts and money, with only a node.

    A sealed survey's totals and rows are checked after its reveal, or with both trustees' shares.
    """
    shares, chain = list(map(vdp.Share.load, share or ())), cli.chain
    with cli.terminal.progress() as progress:
        found = vdp.audit_survey(
            chain,
            survey,
            against=against,
            shares=shares,
            home=cli.settings.home,
            progress=lambda done, total: progress("Verifying", done, total),
        )
    rows = []
    for check in found.checks:
        first, *more = check.problems or (check.claim,)
        rows.append(("ok" if check.ok else "FAILED", check.name, first))
        rows += [("", "", problem) for problem in more]
    cli.terminal.result(
        found.to_json(),
        f"Survey {survey}, with {counted(found.responses, 'response')}, at block {found.block:,}:",
        *table(rows, "  "),
        "",
        "An audit can't establish:",
        *(f"  - {limit}" for limit in found.not_established),
        "",
        found.error.message if found.error else f"Survey {survey} passes every check.",
    )
    if not found.ok:
        raise typer.Exit(1)
