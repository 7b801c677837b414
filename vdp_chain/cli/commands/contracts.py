"""vdp export-contracts."""

from pathlib import Path
from typing import Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation
from vdp_chain.errors import VdpError

commands = Commands()


@commands.command("export-contracts")
def export_contracts(
    cli: Invocation,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Such as contracts/vdp.")],
) -> None:
    """Write Solidity interfaces, ABIs, and an example that acts on a survey."""
    try:
        written = vdp.export_contracts(folder)
    except VdpError as error:
        if error.code != "file-exists":
            raise
        cli.terminal.confirm(f"{error.message} Go on?")
        written = vdp.export_contracts(folder, replace=True)
    cli.terminal.result(
        {"folder": str(folder), "files": list(map(str, written))},
        f"Wrote interfaces, examples and abi in {folder}.",
        "Start with examples/SurveyGate.sol, which says what a contract must trust.",
    )
