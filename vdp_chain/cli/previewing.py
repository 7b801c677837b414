"""vdp survey preview."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.commands import Commands
from vdp_chain.cli.invocation import Invocation
from vdp_chain.cli.settings import UsageError

commands = Commands()


@commands.command()
def preview(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="SURVEY_FILE")],
    schema: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The schema, to preview with no chain.")
    ] = None,
    issuer: Annotated[
        int | None,
        typer.Option(min=1, max=2**63 - 1, metavar="N", help="Take the schema from this issuer."),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="By default, any free one.")
    ] = 0,
) -> None:
    """Try a survey in the browser wallet's own screens. Nothing is sent or spent."""
    if (schema is None) == (issuer is None):
        raise UsageError("Give either --schema FILE or --issuer N.")
    cli = Invocation.of(context)
    loaded = vdp.SurveyFile.from_toml(file)
    if issuer is None:
        setting = vdp.PlanSetting(vdp.Schema.from_toml(schema or ""))
    else:
        setting = vdp.PlanSetting.on_chain(cli.chain, issuer, loaded)
    with contextlib.suppress(KeyboardInterrupt), vdp.previewing(loaded, setting, port) as server:
        cli.terminal.result(
            {"url": server.url}, f"Open {server.url} to try it. It is served until interrupted."
        )
        server.wait()
