"""vdp survey preview."""

from __future__ import annotations

import contextlib
from typing import Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.commands.survey.inputs import (
    SchemaIssuer,
    SchemaPath,
    SurveyPath,
    survey_and_setting,
)
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation

commands = Commands()


@commands.command()
def preview(
    cli: Invocation,
    file: SurveyPath,
    schema: SchemaPath = None,
    issuer: SchemaIssuer = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="By default, any free one.")
    ] = 0,
) -> None:
    """Try a survey in the browser wallet's own screens. Nothing is sent or spent."""
    loaded, setting = survey_and_setting(cli, file, schema, issuer)
    with contextlib.suppress(KeyboardInterrupt), vdp.previewing(loaded, setting, port) as server:
        cli.terminal.result(
            {"url": server.url}, f"Open {server.url} to try it. It is served until interrupted."
        )
        server.wait()
